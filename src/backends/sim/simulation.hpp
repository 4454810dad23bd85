#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/sim/fiber.hpp"
#include "dotcompute/detail/builtins.hpp"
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

  /// Each live item offers a value. Returns all of them in item order, and sets `rank` to this item's place there.
  const std::vector<std::uint64_t>& exchange(std::uint64_t value, std::size_t& rank);

  [[noreturn]] void fault(std::string reason, std::string file = {}, std::uint64_t line = 0);

 private:
  /// A fiber runs items until one waits, and is used again once they have all returned.
  struct Runner {
    explicit Runner(std::size_t stack_bytes) : fiber(run_items, stack_bytes) {}

    Fiber fiber;
    std::uint64_t item = 0;
  };

  [[noreturn]] static void run_items();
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

  std::map<const void*, runtime::AlignedBytes> group_memory_;
  std::vector<std::uint64_t> offered_;
  std::vector<std::uint64_t> exchanged_;
  std::optional<runtime::Fault> fault_;
};

}  // namespace dc::sim
