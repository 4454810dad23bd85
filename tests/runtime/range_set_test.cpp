#include "runtime/range_set.hpp"

#include <gtest/gtest.h>

#include <random>

namespace {

using dc::runtime::Range;

/// The longest runs of `value` within `range`.
std::vector<Range> runs(const std::vector<bool>& model, Range range, bool value) {
  std::vector<Range> found;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (model[i] != value) continue;
    if (found.empty() || found.back().end != i) found.push_back({i, i});
    ++found.back().end;
  }
  return found;
}

TEST(RangeSet, AgreesWithASetOfBits) {
  std::mt19937 random(7);
  const auto draw = [&](std::size_t longest) {
    const std::size_t begin = random() % 40;
    return Range{begin, begin + 1 + random() % longest};
  };
  dc::runtime::RangeSet set;
  std::vector<bool> model(64);
  for (int step = 0; step < 5000; ++step) {
    const Range change = draw(8);
    const bool adds = random() % 2 == 0;
    adds ? set.add(change) : set.remove(change);
    for (std::size_t i = change.begin; i < change.end; ++i) model[i] = adds;

    const Range query = draw(20);
    ASSERT_EQ(set.within(query), runs(model, query, true)) << "step " << step;
    ASSERT_EQ(set.gaps(query), runs(model, query, false)) << "step " << step;
    ASSERT_EQ(set.contains(query), runs(model, query, false).empty()) << "step " << step;
  }
}

}  // namespace
