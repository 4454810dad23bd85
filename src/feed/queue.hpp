#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace dc::feed {

using Bytes = std::span<const std::byte>;

/// Values in order, each with a time. Its owner bounds it and locks it.
class Queue {
 public:
  explicit Queue(std::size_t value_bytes) : value_bytes_(value_bytes) {}

  [[nodiscard]] std::size_t size() const { return (bytes_.size() - dropped_bytes_) / value_bytes_; }

  void append(std::int64_t time, Bytes values);
  void drop_oldest(std::size_t count);
  void clear();

  /// Calls `visit(time, values)` for each run of values that have one time.
  void each(const auto& visit) const {
    Bytes rest = Bytes(bytes_).subspan(dropped_bytes_);
    for (const Run& run : runs_) {
      visit(run.time, rest.first(run.bytes));
      rest = rest.subspan(run.bytes);
    }
  }

 private:
  struct Run {
    std::int64_t time;
    std::size_t bytes;
  };

  std::size_t value_bytes_;
  std::vector<std::byte> bytes_;
  std::size_t dropped_bytes_ = 0;
  std::deque<Run> runs_;
};

}  // namespace dc::feed
