#include "conformance.hpp"

namespace dc::test {
namespace {

/// The first warp hands tiles through two slots to the second, which reads them backward.
auto pipeline(const Buffer<int>& in, const Buffer<int>& out, int tiles) {
  return [=](Item item) {
    auto& slots = item.shared<std::array<std::array<int, 32>, 2>>();
    const std::size_t lane = item.local.x % 32;
    const std::size_t first = item.group.x * tiles * 32;
    if (item.local.x < 32) {
      for (int tile = 0; tile < tiles; ++tile) {
        if (tile >= 2) tile % 2 == 0 ? item.barrier_sync<3, 64>() : item.barrier_sync<4, 64>();
        slots[tile & 1][lane] = in[first + (tile * std::size_t{32}) + lane];
        tile % 2 == 0 ? item.barrier_arrive<1, 64>() : item.barrier_arrive<2, 64>();
      }
      return;
    }
    int total = 0;
    for (int tile = 0; tile < tiles; ++tile) {
      tile % 2 == 0 ? item.barrier_sync<1, 64>() : item.barrier_sync<2, 64>();
      total += (tile + 1) * slots[tile & 1][31 - lane];
      if (tile + 2 < tiles) tile % 2 == 0 ? item.barrier_arrive<3, 64>() : item.barrier_arrive<4, 64>();
    }
    out[(item.group.x * 32) + lane] = total;
  };
}

TEST_P(Conformance, NamedBarriersConnectAProducerAndAConsumer) {
  const Grid grid{.groups = {3}, .group_size = {64}};
  for (const int tiles : {0, 1, 2, 7}) {
    const std::vector<int> values = random_ints(std::size_t{96} * tiles);
    const std::vector<int> expected = tabulate(96, [&](std::size_t i) {
      int total = 0;
      for (int tile = 0; tile < tiles; ++tile)
        total += (tile + 1) * values[(((i / 32 * tiles) + tile) * 32) + 31 - (i % 32)];
      return total;
    });
    const Buffer<int> in(values);
    const Buffer<int> checked(96);
    const Buffer<int> waived(96);
    device().launch(grid, pipeline(in, checked, tiles));
    device().launch(grid, unchecked(pipeline(in, waived, tiles)));
    EXPECT_TRUE(same(checked.to_vector(), expected)) << tiles;
    EXPECT_TRUE(same(waived.to_vector(), expected)) << tiles;
  }
}

TEST_P(Conformance, ANamedBarrierTakesAnyCountAndGroupCallsWaitForIt) {
  const Buffer<int> out(40);
  device().launch({.groups = {2}, .group_size = {5, 4}}, [=](Item item) {
    auto& ring = item.shared<std::array<int, 5>>();
    int value = static_cast<int>(item.local.x);
    if (item.local.y == 3) return;
    for (int turn = 0; turn < 3 && item.local.y == 0; ++turn) {
      ring[item.local.x] = value;
      item.barrier_sync<15, 5>();
      value = ring[(item.local.x + 1) % 5];
      item.barrier_sync<15, 5>();
    }
    item.barrier();
    out[(item.group.x * 20) + (item.local.y * 5) + item.local.x] =
        (item.group_exclusive_sum(1) * 100) + (ring[0] * 10) + value;
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(40, [](std::size_t i) {
                     const int k = static_cast<int>(i % 20);
                     return k >= 15 ? 0 : (k * 100) + 20 + ((k < 5 ? k + 3 : k) % 5);
                   })));
}

TEST_P(Conformance, SubgroupCallsWorkBetweenNamedBarriers) {
  const Buffer<int> out(1);
  device().launch({.groups = {2}, .group_size = {96}}, [=](Item item) {
    auto& values = item.shared<std::array<int, 32>>();
    if (item.local.x >= 64) return;
    for (int turn = 1; turn <= 3; ++turn) {
      if (item.local.x >= 32) values[item.local.x - 32] = turn;
      item.barrier_sync<1, 64>();
      if (item.local.x < 32) {
        const int total = item.subgroup_sum(values[item.local.x]);
        if (item.lane() == 0) atomic_add(out[0], total);
      }
      item.barrier_sync<2, 64>();
    }
  });
  EXPECT_EQ(out.to_vector()[0], 2 * 32 * 6);
}

TEST_P(Conformance, ANamedBarrierThatCannotCompleteIsAFault) {
  const Grid grid{.groups = {2}, .group_size = {64}};
  device().launch(grid, [](Item item) { item.local.x < 32 ? item.barrier_sync<1, 64>() : void(); });
  expect_fault("named barrier 1 waits for 64 items");
  device().launch(grid, [](Item item) { item.local.x < 32 ? item.barrier_sync<2, 64>() : item.barrier(); });
  expect_fault("named barrier 2 waits for 64 items");
  device().launch(grid, [](Item item) { item.barrier_sync<3, 96>(); });
  expect_fault("named barrier 3 waits for 96 items");
}

TEST_P(Conformance, AFaultBeforeANamedBarrierIsTheOneReported) {
  const Buffer<int> out(60);
  device().launch({.groups = {1}, .group_size = {64}}, [=](Item item) {
    out[item.local.x] = 1;
    item.barrier_sync<1, 64>();
  });
  expect_fault("out of range", 3);
}

TEST_P(Conformance, ANamedBarrierMayNotSplitASubgroupThatMeets) {
  DC_SKIP_IF(info().subgroup_size == 1, "subgroups");
  const Buffer<int> out(32);
  device().launch({.groups = {1}, .group_size = {32}}, [=](Item item) {
    if (item.local.x % 2 == 0) item.barrier_sync<1, 16>();
    out[item.local.x] = item.subgroup_sum(1);
  });
  expect_fault("splits a subgroup", 3);
}

}  // namespace
}  // namespace dc::test
