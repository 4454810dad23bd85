#include "runtime/workers.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>

#include "runtime/float_mode.hpp"
#include "runtime/host_memory.hpp"

namespace dc::runtime {
namespace {

/// Waking a thread takes tens of microseconds, so one stays awake for a few times that in case more work comes.
constexpr std::chrono::microseconds spin_time{200};
constexpr int spins_between_checks = 64;

/// A thread takes this fraction of what is left in a share, so pieces shrink and all threads end together.
constexpr std::uint64_t piece_divisor = 4;

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

}  // namespace

void Workers::SpinLock::lock() {
  for (int spins = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);) {
    if (++spins % spins_between_checks == 0) std::this_thread::yield();
    relax();
  }
}

Workers::Workers(std::size_t threads) : shares_(threads) {}

void Workers::start_workers() {
  started_ = true;
  // Workers inherit this mask, which leaves the program's signals to its own threads.
  sigset_t blocked;
  sigset_t original;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &original);
  for (std::size_t home = 1; home < shares_.size(); ++home) {
    try {
      std::thread worker([this, home] { work(home, UINT64_MAX); });
      pthread_setname_np(worker.native_handle(), "dotcompute");
      worker.detach();
      ++worker_count_;
    } catch (const std::system_error&) {
      break;  // The threads that there are take the other shares.
    }
  }
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
}

Progress Workers::submit(const std::shared_ptr<Job>& job) {
  if (job->tiny && done(submitted())) {
    const DefaultFloatMode mode;
    job->run(0, job->units);
    return Progress::done;
  }
  if (!started_) start_workers();
  {
    const std::lock_guard lock(lock_);
    submitted_.store(submitted() + 1, std::memory_order_release);
    (front_ ? back_->next_ : front_) = job;
    back_ = job.get();
    if (front_ == job) open_front();
  }
  signal();
  return worker_count_ != 0 ? Progress::queued : Progress::deferred;
}

void Workers::open_front() {
  const std::uint64_t share_units = std::max(divide_up(front_->units, shares_.size()), front_->grain);
  std::uint64_t begin = 0;
  for (Share& share : shares_) {
    share.next.store(begin, std::memory_order_relaxed);
    begin = share.end = std::min(begin + share_units, front_->units);
  }
  open_.store(true, std::memory_order_relaxed);
}

void Workers::wait(std::uint64_t count) { work(0, count); }

void Workers::work(std::size_t home, std::uint64_t count) {
  for (;;) {
    const std::uint32_t epoch = epoch_.load(std::memory_order_acquire);
    if (done(count)) return;
    if (!help(home, count)) idle(epoch);
  }
}

/// Joins the front job if it is among the first `count`. The last thread to leave a job completes it.
bool Workers::help(std::size_t home, std::uint64_t count) {
  if (!open_.load(std::memory_order_relaxed)) return false;
  std::unique_lock lock(lock_);
  if (!open_.load(std::memory_order_relaxed) || done(count)) return false;
  Job& job = *front_;
  ++helpers_;
  lock.unlock();
  {
    const DefaultFloatMode mode;
    for (std::size_t i = 0; i < shares_.size(); ++i) drain(job, shares_[(home + i) % shares_.size()]);
  }
  lock.lock();
  open_.store(false, std::memory_order_relaxed);
  if (--helpers_ != 0) return true;
  front_ = std::move(job.next_);
  if (front_) open_front();
  completed_.store(completed_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  lock.unlock();
  signal();
  return true;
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

void Workers::idle(std::uint32_t epoch) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int spins = 0; spins < spins_between_checks; ++spins) {
      if (epoch_.load(std::memory_order_relaxed) != epoch) return;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  epoch_.wait(epoch);
}

void Workers::signal() {
  ++epoch_;
  epoch_.notify_all();  // It makes a system call only if a thread sleeps.
}

}  // namespace dc::runtime
