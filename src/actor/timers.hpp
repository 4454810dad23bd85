#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "actor/time.hpp"

namespace dc::actor {

/// Actions that wait for a time. Any thread may add and cancel them; the system's step fires them.
class Timers {
 public:
  /// A periodic one goes on until it returns false.
  using Action = std::function<bool()>;

  /// Returns an id that is not 0.
  std::uint64_t add(Time due, Action action, Duration period = {});
  /// If the action is running on another thread, this waits for it.
  void cancel(std::uint64_t id);
  void clear();

  /// Runs those that are due, earliest first and then in the order that they were added.
  void fire(Time now);
  [[nodiscard]] Time next() const { return next_; }

 private:
  struct Entry {
    Time due;
    Duration period;
    Action action;
  };

  void update_next() { next_ = order_.empty() ? never : order_.begin()->first; }

  std::recursive_mutex mutex_;  ///< An action may add or cancel others.
  std::unordered_map<std::uint64_t, Entry> entries_;
  std::set<std::pair<Time, std::uint64_t>> order_;
  std::uint64_t last_id_ = 0;
  std::atomic<Time> next_{never};
};

}  // namespace dc::actor
