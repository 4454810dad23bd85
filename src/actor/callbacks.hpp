#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "actor/time.hpp"

namespace dc::actor {

/// Runs users' callbacks in order on a thread of their own, so that one may wait for the system.
class Callbacks {
 public:
  void post(std::function<void()> callback);

  /// How many have ended.
  [[nodiscard]] std::uint64_t ended() const;
  /// Waits for those that were posted before. A callback that calls this does not wait. False at the deadline.
  [[nodiscard]] bool wait(Time deadline) const;

  /// Runs the rest, and ends the thread. A callback may call it.
  void close();

 private:
  /// The thread shares it, since a callback may destroy the system.
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> queue;
    std::uint64_t posted = 0;
    std::uint64_t ended = 0;
    bool closed = false;
    std::thread::id thread;
  };

  static void run(State& state);

  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::thread thread_;
};

}  // namespace dc::actor
