#include "feed/state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "dotcompute/error.hpp"
#include "feed/checks.hpp"
#include "runtime/threads.hpp"

namespace dc::feed {

namespace {

/// The feed whose thread this is.
thread_local const State* running = nullptr;

/// A wait for much longer than this could overflow the clock.
constexpr std::chrono::nanoseconds longest_wait = std::chrono::years(100);

void print(const std::exception_ptr& unseen) {
  try {
    if (unseen) std::rethrow_exception(unseen);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotcompute: a feed's query or subscriber threw: %s\n", error.what());
  } catch (...) {
    std::fputs("dotcompute: a feed's query or subscriber threw\n", stderr);
  }
}

/// Output `position` of the SplitMix64 generator, in [0, 1).
double uniform(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t x = seed + ((position + 1) * 0x9e37'79b9'7f4a'7c15);
  x = (x ^ (x >> 30U)) * 0xbf58'476d'1ce4'e5b9;
  x = (x ^ (x >> 27U)) * 0x94d0'49bb'1331'11eb;
  return static_cast<double>((x ^ (x >> 31U)) >> 11U) * 0x1p-53;
}

}  // namespace

std::shared_ptr<State> State::start(std::size_t value_bytes, FeedOptions options, TimeOf time_of) {
  check_options(options, time_of != nullptr);
  auto state = std::make_shared<State>(value_bytes, std::move(options), std::move(time_of));
  state->thread_ = runtime::start_thread([state] { state->run(); });
  return state;
}

State::State(std::size_t value_bytes, FeedOptions options, TimeOf time_of)
    : value_bytes_(value_bytes),
      options_(std::move(options)),
      time_of_(std::move(time_of)),
      cutter_(make_cutter(options_, time_of_ != nullptr, value_bytes,
                          [this](Bytes values, BatchInfo batch) { deliver(values, batch); })),
      queue_(value_bytes) {}

std::int64_t State::now() const { return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count(); }

bool State::is_own_thread() const { return running == this; }

void State::guarded(const auto& work) {
  std::exception_ptr error;
  try {
    return work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    if (options_.on_error) options_.on_error(std::exchange(error, nullptr));
  } catch (...) {
    error = std::current_exception();
  }
  const Lock lock(mutex_);
  ++stats_.errors;
  if (!unseen_error_) unseen_error_ = error;
}

void State::throw_unseen_error() {
  if (unseen_error_) std::rethrow_exception(std::exchange(unseen_error_, nullptr));
}

// Pushing.

bool State::samples(std::uint64_t position) const {
  const Sampling& sample = options_.sample;
  return position % sample.every == 0 && (sample.fraction == 1 || uniform(sample.seed, position) < sample.fraction);
}

std::size_t State::make_room(Lock& lock, std::size_t count, std::size_t unpushed, Timespan timeout) {
  const auto room = [&] { return options_.capacity - std::min(queue_.size(), options_.capacity); };
  if (options_.overflow == Overflow::block && room() == 0 && !is_own_thread()) {
    const auto can_go = [&] { return room() != 0 || phase_ != Phase::open; };
    if (!room_came_.wait_for(lock, std::clamp<std::chrono::nanoseconds>(timeout, {}, longest_wait), can_go)) {
      throw Error(ErrorKind::timeout,
                  fmt::format("a feed's queue of {} values had no room for {:g} s, so {} were not pushed; raise its "
                              "capacity or push_timeout, or let it drop",
                              options_.capacity, std::chrono::duration<double>(timeout).count(), unpushed));
    }
  }
  if (phase_ >= Phase::closed)
    throw Error(ErrorKind::stopped, fmt::format("a feed is closed, so {} values were not pushed", unpushed));
  if (options_.overflow == Overflow::block && (is_own_thread() || phase_ == Phase::closing)) return count;
  return std::min(count, options_.overflow == Overflow::drop_oldest ? options_.capacity : room());
}

void State::push(Bytes values, Timespan timeout) {
  const std::size_t count = values.size() / value_bytes_;
  std::vector<std::int64_t> times;
  for (std::size_t at = 0; time_of_ && at < count; ++at)
    times.push_back(checked_event_time(time_of_(&values[at * value_bytes_])));
  const bool one_by_one = time_of_ || options_.sample.every != 1 || options_.sample.fraction != 1;

  Lock lock(mutex_);
  for (std::size_t at = 0; at < count;) {
    // A value's position is known only after the wait, in which others may push.
    const std::size_t offered = one_by_one ? 1 : count - at;
    const std::size_t fitting = make_room(lock, offered, count - at, timeout);
    const std::size_t step = fitting != 0 ? fitting : offered;
    if (!samples(stats_.pushed)) {
      stats_.skipped += step;
    } else if (fitting == 0) {
      stats_.dropped += step;
    } else {
      queue_.append(time_of_ ? times[at] : now(), values.subspan(at * value_bytes_, step * value_bytes_));
      if (options_.overflow == Overflow::drop_oldest && queue_.size() > options_.capacity) {
        stats_.dropped += queue_.size() - options_.capacity;
        queue_.drop_oldest(queue_.size() - options_.capacity);
      }
      if (queue_.size() >= wake_size_) work_came_.notify_one();
    }
    stats_.pushed += step;
    at += step;
  }
}

void State::push_from_inbox(Bytes values) {
  // With event times they go one at a time, so that a value whose time is refused does not take others with it.
  const std::size_t step = time_of_ ? value_bytes_ : values.size();
  for (std::size_t at = 0; at < values.size(); at += step) {
    try {
      push(values.subspan(at, step), forever);
    } catch (...) {
      const Lock lock(mutex_);
      inbox_errors_.push_back(std::current_exception());
      work_came_.notify_one();
    }
  }
}

// The feed's thread.

void State::sleep(Lock& lock) {
  const Wake wake = cutter_->wake();
  // At half of the capacity, pushes need not wait or drop while the thread wakes.
  wake_size_ = std::min(wake.values, (options_.capacity / 2) + 1);
  work_came_.wait_until(lock, start_ + std::min(std::chrono::nanoseconds(wake.time), longest_wait), [&] {
    return queue_.size() >= wake_size_ || flushes_asked_ != flushes_done_ || phase_ == Phase::closed ||
           !inbox_errors_.empty();
  });
  wake_size_ = SIZE_MAX;
}

void State::run() {
  running = this;
  Queue taken(value_bytes_);
  Lock lock(mutex_);
  for (bool is_last = false; !is_last;) {
    sleep(lock);
    std::swap(taken, queue_);
    stats_.taken += taken.size();
    const std::int64_t time = now();  // Under the lock, so that no later push has an earlier time.
    const std::uint64_t asked = flushes_asked_;
    is_last = phase_ == Phase::closed;
    const bool flushes = is_last || asked != flushes_done_;
    const std::vector<std::exception_ptr> errors = std::exchange(inbox_errors_, {});
    lock.unlock();
    room_came_.notify_all();

    for (const std::exception_ptr& error : errors) guarded([&] { std::rethrow_exception(error); });
    std::size_t late = 0;
    taken.each([&](std::int64_t at, Bytes values) {
      guarded([&] { late += cutter_->add(at, values) ? 0 : values.size() / value_bytes_; });
    });
    taken.clear();
    guarded([&] { cutter_->advance(time); });
    if (flushes) guarded([&] { cutter_->flush(); });
    if (is_last) subscribers_.close();

    lock.lock();
    stats_.late += late;
    flushes_done_ = asked;
    if (flushes) work_ended_.notify_all();
  }
  phase_ = Phase::ended;
  if (is_abandoned_) print(std::exchange(unseen_error_, nullptr));
}

void State::deliver(Bytes values, BatchInfo batch) {
  {
    const Lock lock(mutex_);
    batch.index = stats_.batches++;
  }
  guarded([&] {
    const Buffer<std::byte> buffer(values);
    subscribers_.each([&](const Subscriber& subscriber) { guarded([&] { subscriber(buffer, batch); }); });
  });
}

// Ending batches.

void State::flush() {
  if (is_own_thread())
    throw Error(ErrorKind::invalid_argument, "a feed's subscriber cannot flush it, since it would wait for itself");
  Lock lock(mutex_);
  const std::vector<std::shared_ptr<Pump>> pumps = pumps_;
  lock.unlock();
  for (const auto& pump : pumps) pump->drain();
  lock.lock();
  const std::uint64_t ticket = ++flushes_asked_;
  work_came_.notify_one();
  work_ended_.wait(lock, [&] { return flushes_done_ >= ticket || phase_ == Phase::ended; });
  throw_unseen_error();
}

void State::close() {
  Lock lock(mutex_);
  if (phase_ == Phase::open) {
    phase_ = Phase::closing;
    lock.unlock();
    room_came_.notify_all();
    for (const auto& pump : pumps_) pump->stop();  // `connect` adds none from now on.
    lock.lock();
    phase_ = Phase::closed;
    work_came_.notify_one();
  }
  if (is_own_thread()) return;
  work_ended_.wait(lock, [&] { return phase_ == Phase::ended; });
  throw_unseen_error();
}

void State::abandon() {
  try {
    close();
  } catch (...) {
    print(std::current_exception());
  }
  if (!is_own_thread()) return thread_.join();
  const Lock lock(mutex_);
  is_abandoned_ = true;
  thread_.detach();
}

FeedStats State::stats() const {
  const Lock lock(mutex_);
  FeedStats stats = stats_;
  stats.queued = queue_.size();
  return stats;
}

void State::unsubscribe(std::uint64_t id) {
  subscribers_.remove(id);
  if (!is_own_thread()) subscribers_.wait_for(id);
}

void State::connect(std::shared_ptr<actor::InboxState> inbox) {
  const Lock lock(mutex_);
  if (phase_ != Phase::open) throw Error(ErrorKind::stopped, "cannot connect actors to a feed that is closed");
  pumps_.push_back(std::make_shared<Pump>(std::move(inbox), [this](Bytes values) { push_from_inbox(values); }));
}

}  // namespace dc::feed
