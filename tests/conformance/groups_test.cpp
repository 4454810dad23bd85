#include <array>
#include <bit>
#include <cstdint>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::Each;

const std::vector<Extent> group_sizes{{1}, {45}, {48}, {5, 3}, {256}};

std::size_t volume(const Extent& size) { return size.x * size.y * size.z; }

std::size_t local_rank(const Item& item) {
  return (((item.local.z * item.group_size.y) + item.local.y) * item.group_size.x) + item.local.x;
}

/// For a grid with groups only along x.
std::size_t rank(const Item& item) {
  return (item.group.x * item.group_size.x * item.group_size.y * item.group_size.z) + local_rank(item);
}

TEST_P(Conformance, ItemsKnowWhereTheyAre) {
  const Grid grid{.groups = {2, 3, 2}, .group_size = {5, 2, 3}};
  const View seen(Buffer<std::array<std::size_t, 12>>(10 * 6 * 6), 6, 6, 10);
  device().launch(grid, [=](Item item) {
    const auto [global, local, group, size, groups] = item;
    seen(global.z, global.y, global.x) = {local.x, local.y, local.z, group.x,  group.y,  group.z,
                                          size.x,  size.y,  size.z,  groups.x, groups.y, groups.z};
  });
  EXPECT_TRUE(same(seen.buffer().to_vector(), tabulate(seen.size(), [](std::size_t i) {
                     const std::size_t x = i % 10;
                     const std::size_t y = i / 10 % 6;
                     const std::size_t z = i / 60;
                     return std::array<std::size_t, 12>{x % 5, y % 2, z % 3, x / 5, y / 2, z / 3, 5, 2, 3, 2, 3, 2};
                   })));
}

TEST_P(Conformance, ATreeOfBarriersAddsAGroup) {
  const std::vector<int> values = random_ints(1000);
  const Buffer in(values);
  const Buffer<int> sums(8);
  device().launch({.groups = {8}, .group_size = {128}}, [=](Item item) {
    auto& tile = item.shared<std::array<int, 128>>();
    tile[item.local.x] = item.global.x < in.size() ? in[item.global.x] : 0;
    item.barrier();
    for (std::size_t stride = item.group_size.x / 2; stride > 0; stride /= 2) {
      if (item.local.x < stride) tile[item.local.x] += tile[item.local.x + stride];
      item.barrier();
    }
    if (item.local.x == 0) sums[item.group.x] = tile[0];
  });
  std::vector<int> expected(8);
  for (std::size_t i = 0; i < values.size(); ++i) expected[i / 128] += values[i];
  EXPECT_EQ(sums.to_vector(), expected);
}

TEST_P(Conformance, GroupSumsFollowEachOther) {
  for (const Extent& size : group_sizes) {
    const Buffer<std::pair<int, int>> out(3 * volume(size));
    device().launch({.groups = {3}, .group_size = size}, [=](Item item) {
      const int ones = item.group_sum(1);
      out[rank(item)] = {ones, item.group_sum(2)};
    });
    const int items = static_cast<int>(volume(size));
    EXPECT_THAT(out.to_vector(), Each(std::pair(items, 2 * items)));
  }
}

TEST_P(Conformance, ItemsThatReturnedAreNotWaitedFor) {
  const std::size_t n = 101;
  const Buffer<int> out(128);
  device().launch({.groups = {2}, .group_size = {64}}, [=](Item item) {
    auto& tile = item.shared<std::array<int, 64>>();
    if (item.global.x >= n) return;
    tile[item.local.x] = static_cast<int>(item.global.x);
    item.barrier();
    out[item.global.x] = tile[item.local.x / 2] + (1000 * item.group_sum(1));
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(128, [](std::size_t i) {
                     return i >= n ? 0 : static_cast<int>((i / 64 * 64) + (i % 64 / 2) + (i < 64 ? 64'000 : 37'000));
                   })));
}

TEST_P(Conformance, ItemsReturnFromALoopOfBarriersOneByOne) {
  const Buffer<int> out(45);
  device().launch({.groups = {1}, .group_size = {45}}, [=](Item item) {
    for (std::size_t turn = 0;; ++turn) {
      out[item.local.x] += item.group_sum(1);
      if (turn == item.local.x / 10) return;
      item.barrier();
    }
  });
  EXPECT_TRUE(
      same(out.to_vector(), tabulate(45, [](std::size_t i) { return std::array{45, 80, 105, 120, 125}[i / 10]; })));
}

TEST_P(Conformance, GroupCallsOfEachType) {
  DC_NEEDS(f64);
  struct Sums {
    std::int64_t before;
    float before_float;
    double total;
    std::uint8_t total_byte;
    bool operator==(const Sums&) const = default;
  };
  for (const Extent& size : group_sizes) {
    const std::size_t items = volume(size);
    const Buffer<Sums> out(2 * items);
    device().launch({.groups = {2}, .group_size = size}, [=](Item item) {
      const std::size_t i = local_rank(item);
      out[rank(item)] = {item.group_exclusive_sum(static_cast<std::int64_t>(i << 33U)), item.group_exclusive_sum(0.5F),
                         item.group_sum(static_cast<double>(i)), item.group_sum(std::uint8_t{3})};
    });
    EXPECT_TRUE(same(out.to_vector(), tabulate(2 * items, [&](std::size_t at) {
                       const std::size_t i = at % items;
                       return Sums{static_cast<std::int64_t>((i * (i - 1)) << 32U), 0.5F * static_cast<float>(i),
                                   static_cast<double>(items * (items - 1)) / 2, static_cast<std::uint8_t>(3 * items)};
                     })));
  }
}

TEST_P(Conformance, GroupReduceKeepsOrderAndSkipsItemsThatReturned) {
  using Map = std::array<std::uint32_t, 2>;  // x * [0] + [1]
  const auto then = [](Map f, Map g) { return Map{f[0] * g[0], (f[1] * g[0]) + g[1]}; };
  for (const Extent& size : group_sizes) {
    const Buffer<Map> out(1);
    device().launch({.groups = {1}, .group_size = size}, [=](Item item) {
      const auto i = static_cast<std::uint32_t>(local_rank(item));
      if (i % 3 == 1) return;
      const Map all = item.group_reduce(Map{(2 * i) + 3, i}, then);
      if (i == 0) out[0] = all;
    });
    Map expected{1, 0};
    for (std::uint32_t i = 0; i < volume(size); ++i)
      expected = i % 3 == 1 ? expected : then(expected, {(2 * i) + 3, i});
    EXPECT_EQ(out.read()[0], expected);
  }
}

TEST_P(Conformance, SubgroupCalls) {
  struct Seen {
    std::size_t size;
    std::size_t lane;
    std::uint64_t ballot;
    int sum;
    float float_sum;
    std::array<std::uint16_t, 3> first;
  };
  for (const Extent& size : group_sizes) {
    const Buffer<Seen> out(volume(size));
    device().launch({.groups = {1}, .group_size = size}, [=](Item item) {
      const auto i = static_cast<std::uint16_t>(local_rank(item));
      if (item.lane() == 2) return;
      item.subgroup_barrier();
      out[i] = {item.subgroup_size(),
                item.lane(),
                item.subgroup_ballot(i % 3 == 0),
                item.subgroup_sum(int{i}),
                item.subgroup_sum(0.25F),
                item.subgroup_shuffle(std::array<std::uint16_t, 3>{7, 8, i}, 0)};
    });
    // Where a subgroup starts in a group of several rows is the device's choice, so the lanes say.
    const std::vector<Seen> seen = out.to_vector();
    ASSERT_TRUE(std::has_single_bit(seen[0].size));
    for (std::size_t i = 0; i < seen.size(); ++i) {
      if (seen[i].size == 0) continue;
      const std::size_t first = i - seen[i].lane;
      Seen expected{};
      for (std::size_t j = first; j < seen.size() && j - first < seen[0].size; ++j) {
        if (j - first == 2) continue;
        if (seen[j].lane != j - first) break;
        expected.ballot |= static_cast<std::uint64_t>(j % 3 == 0) << (j - first);
        expected.sum += static_cast<int>(j);
        expected.float_sum += 0.25F;
      }
      ASSERT_EQ(std::tuple(seen[i].ballot, seen[i].sum, seen[i].float_sum, seen[i].first[0], seen[i].first[2]),
                std::tuple(expected.ballot, expected.sum, expected.float_sum, 7, first))
          << "item " << i << " of " << seen.size();
    }
  }
}

TEST_P(Conformance, EachSubgroupLoopsOnItsOwn) {
  const Buffer<std::pair<std::size_t, std::size_t>> out(192);
  device().launch({.groups = {1}, .group_size = {192}}, [=](Item item) {
    const std::size_t turns = item.local.x / item.subgroup_size() % 4;
    std::size_t total = 0;
    for (std::size_t turn = 0; turn < turns; ++turn) total += item.subgroup_sum(std::size_t{1});
    out[item.local.x] = {total, turns * item.subgroup_size()};
  });
  for (const auto& [total, expected] : out.to_vector()) ASSERT_EQ(total, expected);
}

TEST_P(Conformance, EachPlaceHasItsOwnGroupMemory) {
  const std::size_t count = 37;
  const Buffer<int> out(2 * count);
  device().launch({.groups = {2}, .group_size = {count}, .shared_bytes = count * sizeof(short)}, [=](Item item) {
    auto& a = item.shared<char>();
    auto& b = item.shared<char>();
    const std::span<short> sized = item.shared_span<short>();
    if (item.local.x == 0) std::tie(a, b) = std::pair(1, 2);
    sized[item.local.x] = static_cast<short>(item.global.x);
    item.barrier();
    out[item.global.x] = (a * 1000) + (b * 10'000) + sized[sized.size() - 1 - item.local.x];
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(2 * count, [](std::size_t i) {
                     return static_cast<int>(21'000 + (i / count * count) + count - 1 - (i % count));
                   })));
}

TEST_P(Conformance, AGroupCanUseAllOfGroupMemory) {
  const std::size_t words = info().limits.group_memory_bytes / 4;
  const Buffer<std::uint32_t> out(64);
  device().launch({.groups = {1}, .group_size = {64}, .shared_bytes = 4 * words}, [=](Item item) {
    const std::span<std::uint32_t> all = item.shared_span<std::uint32_t>();
    for (std::size_t i = item.local.x; i < all.size(); i += 64) all[i] = static_cast<std::uint32_t>(i);
    item.barrier();
    out[item.local.x] = all[all.size() - 1 - item.local.x];
  });
  EXPECT_TRUE(
      same(out.to_vector(), tabulate(64, [&](std::size_t i) { return static_cast<std::uint32_t>(words - 1 - i); })));
}

TEST_P(Conformance, ABarrierOrdersBuffersToo) {
  const Buffer<int> staged(300);
  const Buffer<int> out(300);
  device().launch({.groups = {3}, .group_size = {100}}, [=](Item item) {
    for (int turn = 1; turn <= 3; ++turn) {
      staged[item.global.x] = turn * static_cast<int>(item.local.x);
      item.barrier();
      out[item.global.x] += staged[(item.group.x * 100) + 99 - item.local.x];
      item.barrier();
    }
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(300, [](std::size_t i) { return 6 * static_cast<int>(99 - (i % 100)); })));
}

TEST_P(Conformance, LargeLocalArrayAcrossABarrier) {
  const Buffer<int> out(1024);
  const auto kernel = [=](Item item) {
    std::array<int, 4096> own;
    for (std::size_t i = item.local.x % 16; i < own.size(); i += 16) own[i] = static_cast<int>(i + item.local.x);
    item.barrier();
    out[item.local.x] = own[(item.local.x * 17) % own.size()];
  };
  try {
    device().launch({.groups = {1}, .group_size = {1024}}, kernel);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::limit);
    EXPECT_THAT(error.what(), testing::HasSubstr("the limit is"));
    return;
  }
  EXPECT_TRUE(
      same(out.to_vector(), tabulate(1024, [](std::size_t i) { return static_cast<int>((i * 17 % 4096) + i); })));
}

}  // namespace
}  // namespace dc::test
