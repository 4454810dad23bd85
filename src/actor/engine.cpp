#include "actor/engine.hpp"

#include <algorithm>
#include <utility>

#include "dotcompute/error.hpp"
#include "runtime/process.hpp"
#include "runtime/threads.hpp"

namespace dc::actor {
namespace {

/// A waiting thread spins this long without a step of its own before it sleeps.
constexpr std::chrono::microseconds waiter_spin_time{50};
/// Between looks for new mail, the engine's thread pauses: so that an asker can take the step itself, and for longer
/// under a stream of mail, since each look takes cache lines from the sender.
constexpr Duration least_pause = std::chrono::microseconds(2);
constexpr Duration most_pause = std::chrono::microseconds(32);

thread_local const Engine* in_step = nullptr;

template <class Done>
bool wait_on(std::condition_variable& condition, std::unique_lock<std::mutex>& lock, Time deadline, const Done& done) {
  if (deadline != never) return condition.wait_until(lock, deadline, done);
  condition.wait(lock, done);
  return true;
}

}  // namespace

void Engine::start() {
  if (!thread_.joinable()) thread_ = runtime::start_thread([this] { run(); });
}

void Engine::halt() {
  {
    const std::lock_guard lock(sleeping_);
    if (halted_.exchange(true)) return;
  }
  work_came_.notify_one();
  if (thread_.joinable()) thread_.join();
  const std::lock_guard last_step(stepping_);
}

void Engine::run() {
  Duration pause = least_pause;
  for (Time busy = Clock::now(); !halted_;) {
    Time now = Clock::now();
    if (helpers_ == 0 && has_work(now) && try_step()) {
      busy = now = Clock::now();
      if (due_.load() <= now) continue;
      pause = std::min(2 * pause, most_pause);
    } else if (now - busy > runtime::spin_time) {
      sleep();
      busy = Clock::now();
      continue;
    } else {
      pause = least_pause;
    }
    while (!hurried_ && Clock::now() - now < pause) runtime::relax();
    if (hurried_) hurried_ = false;
  }
}

void Engine::sleep() {
  std::unique_lock lock(sleeping_);
  // A thread that is taking steps, or is between them, wakes this one when it leaves.
  const auto is_needed = [&] { return helpers_ == 0 && (signalled_ || due_.load() < asleep_until_.load()); };
  asleep_until_ = helpers_ == 0 ? due_.load() : never;
  asleep_ = true;
  wait_on(work_came_, lock, asleep_until_, [&] { return halted_ || is_needed(); });
  asleep_ = false;
}

void Engine::wake_if_needed() {
  if (!asleep_ || helpers_ != 0 || !(signalled_ || due_.load() < asleep_until_.load())) return;
  {
    const std::lock_guard lock(sleeping_);
  }
  work_came_.notify_one();
}

void Engine::signal() {
  signalled_ = true;
  wake_if_needed();
}

void Engine::announce() {
  if (waiters_.fetch_add(0) == 0) return;  // As an update, it comes after whatever is being announced.
  {
    const std::lock_guard lock(waiting_);
  }
  announced_.notify_all();
}

bool Engine::try_step() {
  if (wanted_ != 0 || !stepping_.try_lock()) return false;
  const std::lock_guard held(stepping_, std::adopt_lock);
  if (halted_) return false;
  signalled_.exchange(false);
  const Engine* const outer = std::exchange(in_step, this);
  due_ = step_();
  in_step = outer;
  return true;
}

void Engine::throw_if_in_step() const {
  runtime::throw_if_forked();
  if (in_step != this) return;
  throw Error(
      ErrorKind::invalid_argument,
      "a supervisor's decide function cannot wait for its own actor system, which stands still until it returns");
}

bool Engine::spin(const std::function<bool()>& done, Time deadline) {
  const bool helps = deadline == never;
  helps ? void(++helpers_) : hurry();
  // The first step needs no clock, and is often the only one.
  bool is_done = helps && signalled_ && try_step() && done();
  for (Time busy{}; !is_done; is_done = done()) {
    const Time now = Clock::now();
    if (busy == Time{}) busy = now;
    if (helps && has_work(now) && try_step()) {
      busy = {};
    } else if (now >= deadline || now - busy > waiter_spin_time) {
      break;
    }
    runtime::relax();
  }
  if (helps) --helpers_, wake_if_needed();
  return is_done;
}

bool Engine::wait(const std::function<bool()>& done, Time deadline) {
  if (done()) return true;
  throw_if_in_step();
  if (spin(done, deadline)) return true;
  std::unique_lock lock(waiting_);
  ++waiters_;
  const bool is_done = wait_on(announced_, lock, deadline, done);
  --waiters_;
  return is_done;
}

Engine::Between::Between(Engine& engine) : engine_(engine) {
  engine.throw_if_in_step();
  ++engine.helpers_;
  ++engine.wanted_;
  engine.stepping_.lock();
  --engine.wanted_;
}

Engine::Between::~Between() {
  engine_.stepping_.unlock();
  --engine_.helpers_;
  engine_.signal();
  engine_.announce();
}

}  // namespace dc::actor
