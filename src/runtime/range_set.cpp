#include "runtime/range_set.hpp"

#include <algorithm>

namespace dc::runtime {
namespace {

/// The first range that ends after `position`.
template <class Ranges>
auto first_after(Ranges& ranges, std::size_t position) {
  return std::partition_point(ranges.begin(), ranges.end(), [=](Range range) { return range.end <= position; });
}

}  // namespace

void RangeSet::add(Range range) {
  const auto first = first_after(ranges_, range.begin == 0 ? 0 : range.begin - 1);
  auto last = first;
  for (; last != ranges_.end() && last->begin <= range.end; ++last) {
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

void RangeSet::remove(Range range) {
  const auto first = first_after(ranges_, range.begin);
  const auto last = std::find_if(first, ranges_.end(), [=](Range other) { return other.begin >= range.end; });
  if (first == last) return;
  const Range before{first->begin, range.begin};
  const Range after{range.end, (last - 1)->end};
  auto place = ranges_.erase(first, last);
  if (after.begin < after.end) place = ranges_.insert(place, after);
  if (before.begin < before.end) ranges_.insert(place, before);
}

bool RangeSet::contains(Range range) const {
  const auto found = first_after(ranges_, range.begin);
  return found != ranges_.end() && found->contains(range);
}

std::vector<Range> RangeSet::within(Range range) const {
  std::vector<Range> parts;
  for (auto it = first_after(ranges_, range.begin); it != ranges_.end() && it->begin < range.end; ++it) {
    parts.push_back({std::max(it->begin, range.begin), std::min(it->end, range.end)});
  }
  return parts;
}

std::vector<Range> RangeSet::gaps(Range range) const {
  std::vector<Range> parts;
  std::size_t position = range.begin;
  for (const Range part : within(range)) {
    if (position < part.begin) parts.push_back({position, part.begin});
    position = part.end;
  }
  if (position < range.end) parts.push_back({position, range.end});
  return parts;
}

}  // namespace dc::runtime
