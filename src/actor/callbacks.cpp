#include "actor/callbacks.hpp"

#include <cstdio>
#include <exception>
#include <utility>

#include "runtime/threads.hpp"

namespace dc::actor {
namespace {

void call(std::function<void()> callback) {  // NOLINT(performance-unnecessary-value-param): it ends here.
  try {
    callback();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotcompute: a future's callback threw: %s\n", error.what());
  }
}

}  // namespace

void Callbacks::post(std::function<void()> callback) {
  std::unique_lock lock(state_->mutex);
  if (state_->closed) return lock.unlock(), call(std::move(callback));
  if (!thread_.joinable()) {
    thread_ = runtime::start_thread([state = state_] { run(*state); });
    state_->thread = thread_.get_id();
  }
  state_->queue.push_back(std::move(callback));
  ++state_->posted;
  state_->changed.notify_all();
}

void Callbacks::run(State& state) {
  std::unique_lock lock(state.mutex);
  for (;;) {
    state.changed.wait(lock, [&] { return state.closed || !state.queue.empty(); });
    if (state.queue.empty()) return;
    std::deque<std::function<void()>> batch = std::exchange(state.queue, {});
    lock.unlock();
    for (std::function<void()>& callback : batch) call(std::move(callback));
    lock.lock();
    state.ended += batch.size();
    state.changed.notify_all();
  }
}

std::uint64_t Callbacks::ended() const {
  const std::lock_guard lock(state_->mutex);
  return state_->ended;
}

bool Callbacks::wait(Time deadline) const {
  std::unique_lock lock(state_->mutex);
  const auto done = [&, posted = state_->posted] { return state_->ended >= posted; };
  if (state_->thread == std::this_thread::get_id()) return true;
  if (deadline != never) return state_->changed.wait_until(lock, deadline, done);
  state_->changed.wait(lock, done);
  return true;
}

void Callbacks::close() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->closed = true;
    state_->changed.notify_all();
  }
  if (!thread_.joinable()) return;
  thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
}

}  // namespace dc::actor
