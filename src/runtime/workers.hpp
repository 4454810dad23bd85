#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/threads.hpp"

namespace dc::runtime {

/// Work for the host's threads, in units that may run in any order.
class Job {
 public:
  virtual ~Job() = default;

  /// Runs in the default floating-point mode.
  virtual void run(std::uint64_t begin, std::uint64_t end) noexcept = 0;

  std::uint64_t units = 1;
  std::uint64_t grain = 1;            ///< The fewest units that are worth taking at once.
  std::array<const void*, 2> data{};  ///< What else `run` reads first, to be fetched early.
  bool is_lone = false;               ///< It has one unit and is waited for at once, so no worker need hear of it.
  bool tiny = false;                  ///< Running it takes less time than handing it over.

 private:
  friend class Workers;
  std::shared_ptr<Job> next_;
};

/// Runs jobs one after another, each on all threads. A thread that waits takes part, so there is one worker fewer than
/// threads; with one thread, jobs run only inside `wait`. Workers spin briefly before they sleep, and never end.
class Workers {
 public:
  explicit Workers(std::size_t threads);

  /// One call at a time. It runs a tiny job itself if nothing is ahead of it.
  Progress submit(const std::shared_ptr<Job>& job);

  /// The number of jobs that have been queued, which is what `done` and `wait` take.
  [[nodiscard]] std::uint64_t submitted() const { return submitted_.load(std::memory_order_acquire); }
  [[nodiscard]] bool done(std::uint64_t count) const { return completed_.load(std::memory_order_acquire) >= count; }
  void wait(std::uint64_t count);

 private:
  static constexpr std::size_t cache_line_bytes = 64;

  /// Each thread starts on its own share of a job, which keeps data in one core's cache from launch to launch, and
  /// then takes from the others'.
  struct alignas(cache_line_bytes) Share {
    std::atomic<std::uint64_t> next{0};
    std::uint64_t end = 0;
  };

  enum class Help : std::uint8_t { none, own_share, all };

  void start_workers();
  void open_front();
  void work(std::size_t home, std::uint64_t count);
  Help help(std::size_t home, std::uint64_t count, std::uint64_t& last_joined);
  void drain(Job& job, Share& share) const;
  [[nodiscard]] bool spin(std::uint32_t epoch, std::chrono::nanoseconds time) const;
  void idle(std::uint32_t epoch);
  void announce();
  void signal();

  std::vector<Share> shares_;
  bool started_ = false;
  std::size_t worker_count_ = 0;

  // A thread that is told of a job needs only this cache line to join it.
  alignas(cache_line_bytes) SpinLock lock_;
  std::atomic<bool> open_{false};  ///< Whether the front job may have units left to take.
  bool waiter_joined_ = false;
  std::uint16_t helpers_ = 0;
  std::uint16_t owners_ = 0;  ///< The threads that have started on their own share of the front job.
  std::shared_ptr<Job> front_;
  /// The job that ended last, while another core has its count of references. The next `submit` lets go of it.
  std::shared_ptr<Job> ended_;
  Job* back_ = nullptr;

  // Idle threads spin on this line, so it is written only to tell them something.
  alignas(cache_line_bytes) std::atomic<std::uint32_t> epoch_{0};  ///< Changes whenever a job opens or completes.
  std::atomic<std::uint64_t> completed_{0};
  std::array<std::atomic<const void*>, 3> front_data_{};  ///< The front job, or null, and its `data`.

  alignas(cache_line_bytes) std::atomic<std::uint64_t> submitted_{0};
};

}  // namespace dc::runtime
