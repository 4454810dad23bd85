#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "actor/time.hpp"

namespace dc::actor {

/// Has a system's steps taken, one at a time: by a thread of its own, which sleeps when there is nothing to do, or by a
/// thread that is waiting for their outcome anyway, which spares it two hand-overs.
class Engine {
 public:
  /// `step` returns when the next one is due, which may be in the past. It does not throw.
  explicit Engine(std::function<Time()> step) : step_(std::move(step)) {}

  void start();
  /// No step runs once this returns.
  void halt();

  /// Asks for a step.
  void signal();
  /// Says that someone is waiting for that step.
  void hurry() { hurried_ = true; }
  /// Says that what a thread waits for may have happened.
  void announce();

  /// Returns false at the deadline. A step can take long, so only a thread without one takes any.
  bool wait(const std::function<bool()>& done, Time deadline);

  /// Keeps steps from running while it lives.
  class Between {
   public:
    explicit Between(Engine& engine);
    Between(const Between&) = delete;
    Between& operator=(const Between&) = delete;
    ~Between();

   private:
    Engine& engine_;
  };

 private:
  void run();
  void sleep();
  [[nodiscard]] bool has_work(Time now) const { return signalled_.load() || due_.load() <= now; }
  bool try_step();
  bool spin(const std::function<bool()>& done, Time deadline);
  void wake_if_needed();
  void throw_if_in_step() const;

  std::function<Time()> step_;
  std::thread thread_;
  std::mutex stepping_;
  std::atomic<int> wanted_{0};  ///< By threads that wait to be `Between`.
  std::atomic<int> helpers_{0};
  std::atomic<bool> halted_{false};

  alignas(64) std::atomic<bool> hurried_{false};
  alignas(64) std::atomic<bool> signalled_{false};
  std::atomic<Time> due_{never};

  std::mutex sleeping_;
  std::condition_variable work_came_;
  std::atomic<bool> asleep_{false};
  std::atomic<Time> asleep_until_{never};

  std::mutex waiting_;
  std::condition_variable announced_;
  std::atomic<int> waiters_{0};
};

}  // namespace dc::actor
