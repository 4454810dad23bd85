#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "dotcompute/detail/entry.hpp"
#include "runtime/backend.hpp"
#include "runtime/flow.hpp"
#include "runtime/process.hpp"
#include "runtime/range_set.hpp"

namespace dc::runtime {

struct DeviceState;
class Timeline;

/// Each piece of work on a timeline takes the next ticket, from 1.
struct Point {
  Timeline* timeline;
  std::uint64_t ticket;

  /// Whether the work up to here is known to be done. It asks no driver.
  [[nodiscard]] bool reached() const;
};

/// A backend's queue, and the launches on it that have not been collected. Every member needs the runtime's lock.
/// A timeline is never destroyed.
class Timeline {
 public:
  explicit Timeline(DeviceState& device);

  [[nodiscard]] DeviceState& device() const { return device_; }
  [[nodiscard]] const DeviceInfo& device_info() const;
  [[nodiscard]] Point now() { return {this, issued_}; }
  [[nodiscard]] bool full() const { return launches_.size() == slot_count && free_slots_.empty(); }

  /// It must not be `full`. Fills in `request.slot`, and takes the next ticket. Follow it with `settle`.
  Progress launch(Request& request, std::span<const Access> accesses, std::shared_ptr<const Flow> flow = nullptr);
  /// The same for a batch. `memory` is that of each access.
  Progress launch(std::shared_ptr<Replay> replay, std::span<const Memory> memory, std::span<const Access> accesses,
                  std::shared_ptr<const Flow> flow);
  /// Needs no lock.
  [[nodiscard]] std::unique_ptr<Replay> prepare(Batch batch);
  /// Collects the last launch if it is done, and runs it if it was deferred.
  void settle(Lock& lock, Progress progress);

  Point zero(MemoryRange target);
  std::unique_ptr<Marker> mark(Timing timing);

  /// Orders later work after `point`, on another timeline of this device. `marker` is there, or null.
  void wait_for(Point point, Marker* marker = nullptr);

  /// Blocks until `ticket` is done, and collects up to it.
  void finish(Lock& lock, std::uint64_t ticket);
  void finish(Lock& lock) { finish(lock, issued_); }

  /// Collects up to `ticket`, which is known to be done.
  void retire(std::uint64_t ticket);

 private:
  friend struct Point;

  struct Launch {
    std::uint64_t ticket = 0;
    std::uint64_t thread = 0;
    const abi::KernelImage* image = nullptr;
    std::vector<Access> accesses;
    std::shared_ptr<Replay> replay;
    std::shared_ptr<const Flow> flow;
  };

  /// The work from `ticket` on comes after `other`.
  struct Dependency {
    std::uint64_t ticket;
    Point other;
  };

  void throw_if_unusable() const;
  /// A free slot, which stays free until `issue` takes it.
  std::uint32_t next_slot(std::span<const Access> accesses);
  Launch& issue(std::shared_ptr<const Flow> flow);
  void collect(std::uint32_t slot);

  DeviceState& device_;
  std::unique_ptr<Queue> queue_;
  std::uint64_t issued_ = 0;
  std::uint64_t retired_ = 0;
  /// Once a wait has failed, nothing tells which work ran, so every later use fails too.
  std::exception_ptr failure_;

  std::vector<Launch> launches_;  ///< By slot.
  std::vector<std::uint32_t> free_slots_;
  /// A ring of the slots in flight, oldest first.
  std::array<std::uint16_t, slot_count> in_flight_{};
  std::uint64_t first_in_flight_ = 0;
  std::uint64_t end_in_flight_ = 0;
  std::deque<Dependency> dependencies_;
};

inline bool Point::reached() const { return ticket <= timeline->retired_; }

}  // namespace dc::runtime
