#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/sim/fiber.hpp"
#include "dotcompute/detail/builtins.hpp"
#include "ir/fragments.hpp"
#include "runtime/backend.hpp"
#include "runtime/host_memory.hpp"

namespace dc::sim {

using Triple = std::array<std::uint64_t, 3>;

/// One launch, run as host code on the calling thread, an item at a time and in order. An item moves to a fiber of its
/// own only when it has to wait for others.
class Simulation {
 public:
  /// `launch.arguments` has machine addresses in it.
  Simulation(const abi::KernelImage& image, void (*entry)(const void*), const abi::Launch& launch);

  /// Runs `count` groups from number `first` on, with x varying fastest.
  std::optional<runtime::Fault> run(std::uint64_t first, std::uint64_t count);

  /// The one that this thread is running, or null.
  static Simulation* current();

  // The rest is for the running item.

  [[nodiscard]] const abi::Launch& launch() const { return launch_; }
  [[nodiscard]] const Triple& group() const { return group_; }
  [[nodiscard]] Triple local() const;
  [[nodiscard]] Triple global() const;

  void* group_memory(const void* key, std::size_t element_bytes, abi::Sizing sizing);

  /// Waits until every other item of the group has done the same or returned.
  void barrier();
  void grid_barrier();

  /// The fault of an item that waits for others who cannot come.
  struct Stuck {
    std::function<std::string()> reason;
    const char* file;
    std::uint32_t line;
  };

  /// Counts the item at a named barrier. If it `waits`, it does so until its run of `items` arrivals is complete.
  void named_barrier(std::uint32_t id, std::uint32_t items, bool waits, const Stuck& stuck);

  /// Waits for the item's warp, and returns its share of the product.
  std::array<float, 4> multiply(ir::Type input, const ir::Fragments& own, const Stuck& stuck);

  /// Each live item offers a value. Returns all of them in item order, and sets `rank` to this item's place there.
  const std::vector<std::uint64_t>& exchange(std::uint64_t value, std::size_t& rank);

  [[noreturn]] void fault(std::string reason, std::string file = {}, std::uint64_t line = 0);

 private:
  /// A fiber runs items until one waits, and is used again once they have all returned.
  struct Runner {
    explicit Runner(std::size_t stack_bytes) : fiber(run_items, stack_bytes) {}

    Fiber fiber;
    std::uint64_t item = 0;
    std::uint64_t offered = 0;
    std::size_t rank = 0;  ///< Among the items at the last barrier.
  };

  /// An item that waits until a count has reached a target.
  struct Blocked {
    Runner* runner;
    const std::uint64_t* count;
    std::uint64_t target;
  };

  struct Warp {
    std::uint64_t arrivals = 0;
    std::uint32_t line = 0;  ///< Of the call that its items wait in.
    ir::WarpFragments offered{};
    ir::WarpFragments product{};
  };

  [[noreturn]] static void run_items();
  /// Waits until `arrivals`, which counts this item already, is a multiple of `items`.
  void wait_for_run(const std::uint64_t& arrivals, std::uint64_t items, const Stuck& stuck);
  void run_blocked();
  void run_item();
  void run_group();
  void resume(Runner& runner);

  const abi::KernelImage& image_;
  void (*entry_)(const void*);
  abi::Launch launch_;
  std::uint64_t group_items_;

  Triple group_{};
  std::uint64_t next_item_ = 0;
  std::deque<Runner> runners_;
  Runner* running_ = nullptr;
  std::vector<Runner*> waiting_;
  bool waits_for_other_groups_ = false;
  std::deque<Blocked> blocked_;
  std::array<std::uint64_t, abi::last_barrier_id + 1> arrivals_{};
  std::map<std::uint64_t, Warp> warps_;

  std::map<const void*, runtime::AlignedBytes> group_memory_;
  std::vector<std::uint64_t> exchanged_;
  std::optional<runtime::Fault> fault_;
};

}  // namespace dc::sim
