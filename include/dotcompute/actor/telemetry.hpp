#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dc {

/// A family's exact counts, as of its last turn. `sent == handled + failed + dropped + queued`.
struct ActorStats {
  std::uint64_t sent = 0;  ///< To this family, from anywhere.
  std::uint64_t handled = 0;
  std::uint64_t failed = 0;   ///< In a handler, for the last time.
  std::uint64_t dropped = 0;  ///< Never handled: by flow control, or for an actor that had stopped.
  std::uint64_t queued = 0;
  std::size_t mailbox = 0;  ///< Its size now.
  /// When a handler last ended; the clock's epoch if none has.
  std::chrono::steady_clock::time_point last_activity{};
};

/// The times from a host's send until the host knew that it was handled, for the messages that were sampled.
class Latency {
 public:
  struct Bucket {
    std::chrono::nanoseconds up_to;  ///< `dc::forever` in the last.
    std::uint64_t count = 0;         ///< Of the samples above the bucket before.
  };

  explicit Latency(const std::vector<std::chrono::nanoseconds>& bounds);
  void add(std::chrono::nanoseconds sample);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] const std::vector<Bucket>& buckets() const { return buckets_; }

  // These are 0 without samples.
  [[nodiscard]] std::chrono::nanoseconds mean() const;
  [[nodiscard]] std::chrono::nanoseconds max() const { return max_; }
  /// `percent` is from 0 to 100. The result is at most a sixteenth too high, whatever the buckets.
  [[nodiscard]] std::chrono::nanoseconds percentile(double percent) const;

 private:
  std::vector<Bucket> buckets_;
  std::vector<std::uint64_t> fine_;
  std::uint64_t count_ = 0;
  double total_ns_ = 0;
  std::chrono::nanoseconds max_{};
};

/// What a family left behind when it stopped.
struct StopReport {
  struct Leak {
    std::size_t actor;
    std::size_t blocks;
  };

  std::string family;
  std::uint64_t unhandled = 0;   ///< Messages that this stop made dead letters.
  std::vector<Leak> unreturned;  ///< By actor.
};

}  // namespace dc
