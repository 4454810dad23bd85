#include "runtime/workers.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/float_mode.hpp"
#include "runtime/host_memory.hpp"

namespace dc::runtime {
namespace {

/// Taking from a share whose owner is at work moves its data between caches, now and again on the next launch. That
/// pays only if the owner has more than this left to do.
constexpr std::chrono::microseconds grace_time{2};
/// About the size of a job, or of its arguments.
constexpr std::size_t job_lines = 5;

/// A thread takes this fraction of what is left in a share, so pieces shrink and all threads end together.
constexpr std::uint64_t piece_divisor = 4;

/// `__builtin_prefetch` asks only to read unless the whole file is built for a newer processor.
void fetch_to_write(const void* line) {
#ifdef __x86_64__
  asm volatile("prefetchw (%0)" : : "r"(line));
#else
  __builtin_prefetch(line, 1);
#endif
}

}  // namespace

Workers::Workers(std::size_t threads) : shares_(threads) {}

void Workers::start_workers() {
  started_ = true;
  for (std::size_t home = 1; home < shares_.size(); ++home) {
    try {
      start_thread([this, home] { work(home, UINT64_MAX); }).detach();
      ++worker_count_;
    } catch (const std::system_error&) {
      break;  // The threads that there are take the other shares.
    }
  }
}

Progress Workers::submit(const std::shared_ptr<Job>& job) {
  if (job->tiny && done(submitted())) {
    const DefaultFloatMode mode;
    job->run(0, job->units);
    return Progress::done;
  }
  if (!started_) start_workers();
  // Other cores read all of these last, and this way the misses overlap.
  fetch_to_write(&lock_);
  fetch_to_write(&epoch_);
  for (const Share& share : shares_) fetch_to_write(&share);
  std::shared_ptr<Job> queued = job;
  std::unique_lock lock(lock_);
  const std::shared_ptr<Job> ended = std::move(ended_);
  submitted_.store(submitted() + 1, std::memory_order_release);
  const bool opens = !front_;
  (opens ? front_ : back_->next_) = std::move(queued);
  back_ = job.get();
  if (opens) {
    open_front();
    announce();
  }
  lock.unlock();
  if (opens && !job->is_lone) signal();
  return worker_count_ != 0 && !job->is_lone ? Progress::queued : Progress::deferred;
}

void Workers::open_front() {
  const std::uint64_t share_units = std::max(divide_up(front_->units, shares_.size()), front_->grain);
  std::uint64_t begin = 0;
  for (Share& share : shares_) {
    share.next.store(begin, std::memory_order_relaxed);
    begin = share.end = std::min(begin + share_units, front_->units);
  }
  owners_ = 0;
  waiter_joined_ = false;

  open_.store(true, std::memory_order_relaxed);
}

void Workers::announce() {
  front_data_[0].store(front_.get(), std::memory_order_relaxed);
  for (std::size_t i = 0; front_ && i < front_->data.size(); ++i)
    front_data_[i + 1].store(front_->data[i], std::memory_order_relaxed);
}

void Workers::wait(std::uint64_t count) { work(0, count); }

void Workers::work(std::size_t home, std::uint64_t count) {
  std::uint64_t last_joined = UINT64_MAX;
  for (;;) {
    const std::uint32_t epoch = epoch_.load(std::memory_order_acquire);
    if (done(count)) return;
    switch (help(home, count, last_joined)) {
      case Help::none: idle(epoch); break;
      case Help::own_share: std::ignore = spin(epoch, grace_time); break;
      case Help::all: break;
    }
  }
}

/// Joins the front job if it is among the first `count`. The last thread to leave a job completes it.
Workers::Help Workers::help(std::size_t home, std::uint64_t count, std::uint64_t& last_joined) {
  if (front_data_[0].load(std::memory_order_relaxed) == nullptr) return Help::none;
  fetch_to_write(&lock_);
  fetch_to_write(&shares_[home]);
  for (const std::atomic<const void*>& data : front_data_) {
    const auto* bytes = static_cast<const std::byte*>(data.load(std::memory_order_relaxed));
    for (std::size_t line = 0; line < job_lines && bytes != nullptr; ++line)
      __builtin_prefetch(bytes + (line * cache_line_bytes));
  }

  std::unique_lock lock(lock_);
  if (!open_.load(std::memory_order_relaxed) || done(count)) return Help::none;
  Job& job = *front_;
  const std::uint64_t number = completed_.load(std::memory_order_relaxed);
  // Several threads may wait at once, and the first of them owns share 0.
  const bool is_owner = home == 0 ? !std::exchange(waiter_joined_, true) : std::exchange(last_joined, number) != number;
  owners_ += is_owner ? 1 : 0;
  ++helpers_;
  const auto drain_shares = [&](std::size_t first, std::size_t end) {
    lock.unlock();
    const DefaultFloatMode mode;
    for (std::size_t i = first; i < end; ++i) drain(job, shares_[(home + i) % shares_.size()]);
    lock.lock();
  };
  if (is_owner) drain_shares(0, 1);
  const bool leaves_the_rest = is_owner && owners_ == shares_.size();
  if (!leaves_the_rest) {
    drain_shares(0, shares_.size());
    open_.store(false, std::memory_order_relaxed);
  }
  if (--helpers_ != 0) return leaves_the_rest ? Help::own_share : Help::all;
  open_.store(false, std::memory_order_relaxed);
  ended_ = std::exchange(front_, job.next_ ? std::move(job.next_) : nullptr);
  if (front_) open_front();
  completed_.store(number + 1, std::memory_order_release);
  announce();
  lock.unlock();
  signal();
  return Help::all;
}

void Workers::drain(Job& job, Share& share) const {
  const std::uint64_t divisor = shares_.size() == 1 ? 1 : piece_divisor;
  for (std::uint64_t begin = share.next.load(std::memory_order_relaxed); begin < share.end;) {
    const std::uint64_t end = std::min(share.end, begin + std::max(job.grain, (share.end - begin) / divisor));
    if (share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
      job.run(begin, end);
      begin = share.next.load(std::memory_order_relaxed);
    }
  }
}

/// Says whether the epoch changed in that time.
bool Workers::spin(std::uint32_t epoch, std::chrono::nanoseconds time) const {
  const auto deadline = std::chrono::steady_clock::now() + time;
  do {
    for (int spins = 0; spins < spins_between_checks; ++spins) {
      if (epoch_.load(std::memory_order_relaxed) != epoch) return true;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

void Workers::idle(std::uint32_t epoch) {
  if (!spin(epoch, spin_time)) epoch_.wait(epoch);
}

void Workers::signal() {
  ++epoch_;
  epoch_.notify_all();  // It makes a system call only if a thread sleeps.
}

}  // namespace dc::runtime
