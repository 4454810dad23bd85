#pragma once

#include <cstddef>
#include <vector>

namespace dc::runtime {

/// The bytes from `begin` up to `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  friend bool operator==(const Range&, const Range&) = default;
};

/// A set of bytes. The ranges that its members take are not empty.
class RangeSet {
 public:
  void add(Range range);
  void remove(Range range);

  [[nodiscard]] bool contains(Range range) const;
  /// The parts of `range` that are in the set, and those that are not, in order.
  [[nodiscard]] std::vector<Range> within(Range range) const;
  [[nodiscard]] std::vector<Range> gaps(Range range) const;

  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }

 private:
  /// Sorted, and no two touch.
  std::vector<Range> ranges_;
};

}  // namespace dc::runtime
