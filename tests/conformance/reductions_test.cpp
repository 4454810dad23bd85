// Atomics that all items aim at one place, which a GPU combines before they go to memory.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance.hpp"

namespace dc::test {
namespace {

TEST_P(Conformance, AllItemsUpdateOnePlace) {
  std::vector<std::size_t> sizes = edge_sizes;
  sizes.push_back(is_slow() ? 2051 : 1'000'003);  // Enough for a thread to run several items.
  for (const std::size_t n : sizes) {
    const std::vector<int> values = random_ints(n, -7, 7);
    const Buffer<int> x(values);
    const Buffer<int> ints(std::vector{5, 3, -3});
    const Buffer<std::uint64_t> wide(1);
    const Buffer<float> reals(std::vector{0.0F, NAN});
    device().for_each(n, [=](std::size_t i) {
      const int v = x[i];
      atomic_add(ints[0], v);
      atomic_min(ints[1], v);
      atomic_max(ints[2], v);
      atomic_max(wide[0], std::uint64_t{i} << 30U);
      atomic_add(reals[0], static_cast<float>(v));
      atomic_min(reals[1], static_cast<float>(v));
    });
    const int sum = std::accumulate(values.begin(), values.end(), 0);
    const int least = n == 0 ? 99 : std::ranges::min(values);
    const int most = n == 0 ? -99 : std::ranges::max(values);
    EXPECT_THAT(ints.to_vector(), testing::ElementsAre(5 + sum, std::min(least, 3), std::max(most, -3))) << n;
    EXPECT_EQ(wide.to_vector()[0], (std::max<std::uint64_t>(n, 1) - 1) << 30U);
    EXPECT_EQ(reals.to_vector()[0], sum);
    EXPECT_THAT(reals.to_vector()[1], testing::NanSensitiveFloatEq(n == 0 ? NAN : static_cast<float>(least)));
  }
}

TEST_P(Conformance, EachGroupUpdatesItsOwnPlaceFromLoopsAndBeforeReturning) {
  const Buffer<int> sums(3);
  const Buffer<float> most(3);
  device().launch({.groups = {3}, .group_size = {5, 9}}, [=](Item item) {
    for (std::size_t k = 0; k < item.local.x; ++k) atomic_add(sums[item.group.x], 1);
    if (item.local.x == 4) return;
    item.barrier();
    atomic_max(most[item.group.x], static_cast<float>(item.global.x * item.local.y));
  });
  EXPECT_THAT(sums.to_vector(), testing::Each(90));
  EXPECT_THAT(most.to_vector(), testing::ElementsAre(24, 64, 104));
}

TEST_P(Conformance, APlaceThatNoItemUpdatesIsNotTouched) {
  const Buffer<int> x(random_ints(100));
  const Buffer<int> count(1);
  const auto count_above = [&](int limit, std::size_t place) {
    device().for_each(x.size(), unchecked([=](std::size_t i) {
                        if (x[i] > limit) atomic_add(count[place], 1);
                      }));
  };
  count_above(5000, std::size_t{1} << 28U);
  count_above(-5000, 0);
  EXPECT_EQ(count.to_vector()[0], 100);
}

}  // namespace
}  // namespace dc::test
