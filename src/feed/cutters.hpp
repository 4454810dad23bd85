// Where batches begin and end. A cutter has no clock and no lock: times are given to it, in nanoseconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "dotcompute/feed/options.hpp"
#include "feed/queue.hpp"

namespace dc::feed {

/// Takes a batch that is not empty, and has all but its index.
using Emit = std::function<void(Bytes values, BatchInfo batch)>;

/// When a cutter next has work: once this many more values have come, or at this time.
struct Wake {
  std::size_t values;
  std::int64_t time = INT64_MAX;
};

class Cutter {
 public:
  virtual ~Cutter() = default;

  /// False if the values are late, and so left out.
  virtual bool add(std::int64_t time, Bytes values) = 0;
  /// Says that every value that was pushed before `now` has been added.
  virtual void advance(std::int64_t now) = 0;
  virtual void flush() = 0;
  [[nodiscard]] virtual Wake wake() const = 0;
};

/// Expects checked options.
std::unique_ptr<Cutter> make_cutter(const FeedOptions& options, bool has_event_time, std::size_t value_bytes,
                                    Emit emit);

}  // namespace dc::feed
