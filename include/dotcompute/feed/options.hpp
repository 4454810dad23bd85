#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <variant>

#include "dotcompute/overflow.hpp"
#include "dotcompute/timespan.hpp"

namespace dc {

/// A batch ends when it has `count` values, or `delay` after its first was pushed.
struct Batches {
  std::size_t count = 65'536;
  Timespan delay = std::chrono::milliseconds(10);
};

/// A window of `size` values starts at each multiple of `step`.
struct CountWindows {
  std::size_t size = 0;
  std::size_t step = 0;  ///< At most `size`. 0 is `size`, so that windows tumble.
};

/// A window of `size` starts at each multiple of `step`. Time is a value's own if the feed has a lambda for that, and
/// otherwise that of its push, since the feed was made.
struct TimeWindows {
  Timespan size{};
  Timespan step{};  ///< At most `size`. 0 is `size`, so that windows tumble.
  /// How far a value's own time may be behind the latest so far. Windows wait that long, and an older value is dropped.
  Timespan lateness{};
};

/// A value has to pass both tests.
struct Sampling {
  std::uint64_t every = 1;  ///< Keeps the first value, and each `every`th after it.
  double fraction = 1;      ///< Keeps a value with this chance, by its position and the seed alone.
  std::uint64_t seed = 0;
};

struct FeedOptions {
  std::variant<Batches, CountWindows, TimeWindows> window{};
  Sampling sample{};

  /// The values that may wait for the feed's thread. Those in open windows do not count.
  std::size_t capacity = 1U << 20U;
  Overflow overflow = Overflow::block;
  Timespan push_timeout = std::chrono::seconds(60);

  /// Gets what a query or a subscriber throws, on the feed's thread. Without it, the next `flush` or `close` throws the
  /// first such exception.
  std::function<void(std::exception_ptr)> on_error{};
};

/// Which values a result is of.
struct BatchInfo {
  std::uint64_t index = 0;  ///< Counts the feed's batches from 0.
  std::size_t size = 0;
  /// From `begin` up to but without `end`: nanoseconds for `TimeWindows`, and otherwise positions among taken values.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool is_flushed = false;  ///< `flush` or `close` ended it early.
};

/// At any time, `pushed == skipped + dropped + queued + taken`.
struct FeedStats {
  std::uint64_t pushed = 0;
  std::uint64_t skipped = 0;  ///< By sampling.
  std::uint64_t dropped = 0;  ///< By a full queue.
  std::uint64_t queued = 0;
  std::uint64_t taken = 0;  ///< From the queue, by the feed's thread.
  std::uint64_t late = 0;   ///< Of those taken.
  std::uint64_t batches = 0;
  std::uint64_t errors = 0;
};

}  // namespace dc
