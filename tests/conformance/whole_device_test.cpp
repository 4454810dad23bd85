// What spans all of a device's groups: the grid barrier, the clock and running sums.
#include <chrono>
#include <dotcompute/scan.hpp>
#include <numeric>
#include <thread>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_P(Conformance, AGridBarrierOrdersAllGroups) {
  const Grid grid{.groups = info().limits.cooperative_groups, .group_size = 37};
  const std::size_t count = grid.groups.x * 37;
  const Buffer<std::size_t> values(count);
  for (int launch = 1; launch <= 2; ++launch) {
    device().launch(grid, [=](Item item) {
      for (int turn = 0; turn < 20; ++turn) {
        const std::size_t seen = values[(item.global.x + 38) % count];
        item.grid_barrier();
        values[item.global.x] = seen + 1;
        item.grid_barrier();
      }
    });
    EXPECT_THAT(values.to_vector(), Each(20 * launch));
  }
}

TEST_P(Conformance, AGridBarrierDoesNotWaitForWhatHasReturned) {
  const std::size_t groups = info().limits.cooperative_groups;
  const Buffer<int> arrivals(1);
  const Buffer<int> never(1);
  const Buffer<int> seen(groups);
  device().launch({.groups = groups, .group_size = 8}, [=](Item item) {
    if (item.group.x % 2 == 1 || item.local.x >= 3) return;
    // No item gets to this one, though its group may pass through it.
    if (item.group.x == 0 && never[0] != 0) item.grid_barrier();
    atomic_add(arrivals[0], 1);
    item.grid_barrier();
    if (item.local.x == 0) seen[item.group.x] = atomic_load(arrivals[0]);
  });
  EXPECT_TRUE(same(seen.to_vector(), tabulate(groups, [&](std::size_t i) {
                     return static_cast<int>(i % 2 == 0 ? 3 * ((groups + 1) / 2) : 0);
                   })));
}

TEST_P(Conformance, AFaultBeforeAGridBarrierHangsNothing) {
  const Buffer<int> turns(std::vector{3});
  const Grid grid{.groups = info().limits.cooperative_groups, .group_size = 4};
  device().launch(grid, [=](Item item) {
    for (int left = turns[item.group.x + 1 == item.groups.x ? 1 : 0]; left != 0; --left) item.grid_barrier();
  });
  expect_fault("out of range", 2);
}

TEST_P(Conformance, AGridBarrierLimitsTheGroups) {
  const Grid grid{.groups = {info().limits.cooperative_groups, 2}};
  EXPECT_THAT([&] { device().launch(grid, [](Item item) { item.grid_barrier(); }); },
              ThrowsMessage<Error>(HasSubstr("must run at once")));
}

TEST_P(Conformance, TheClockCountsNanoseconds) {
  const Buffer<std::uint64_t> times(40);
  const auto wait_and_read = [&] {
    device().for_each(times.size(), [=](std::size_t i) {
      const std::uint64_t start = clock_ns();
      while ((times[i] = clock_ns()) < start + 10'000) {
      }
    });
    return times.to_vector();
  };
  if (!info().capabilities.clock) {
    EXPECT_THAT(wait_and_read, ThrowsMessage<Error>(HasSubstr("reads the clock")));
    return;
  }
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t first = std::ranges::max(wait_and_read());
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const std::chrono::nanoseconds between(std::ranges::min(wait_and_read()) - first);
  EXPECT_GE(between, std::chrono::milliseconds(5));
  EXPECT_LE(between, std::chrono::steady_clock::now() - start);
}

TEST_P(Conformance, RunningSumsMatchTheHosts) {
  std::vector<std::size_t> sizes{0, 1, 5, 1024, 1025, 9001};
  if (!is_slow()) sizes.insert(sizes.end(), {65'537, 3'000'001});
  for (const std::size_t size : sizes) {
    const std::vector<int> values = random_ints(size);
    std::vector<int> expected(size);
    const Buffer<int> in(values);
    const Buffer<int> out(size);
    exclusive_sum(device(), in, out);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0);
    EXPECT_TRUE(same(out.to_vector(), expected));
    inclusive_sum(device(), in, in);
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    EXPECT_TRUE(same(in.to_vector(), expected));
  }
  const Buffer<int> both(4);
  EXPECT_THAT([&] { exclusive_sum(device(), both.slice(0, 3), both.slice(1, 3)); },
              ThrowsMessage<Error>(HasSubstr("overlap in part")));
}

}  // namespace
}  // namespace dc::test
