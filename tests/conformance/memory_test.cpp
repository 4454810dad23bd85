#include <array>
#include <cstdint>
#include <numeric>
#include <span>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(Conformance, CapturesArriveIntact) {
  struct alignas(16) Wide {
    float x;
    std::int64_t y;
  };
  const std::vector<int> seeds = random_ints(4, 1, 100);
  const auto letter = static_cast<char>(seeds[0]);
  const Wide wide{static_cast<float>(seeds[1]), std::int64_t{seeds[2]} << 33U};
  const bool flag = seeds[3] > 0;
  const Buffer<std::int64_t> out(2048);
  for (const int first : {0, 5000}) {
    std::array<int, 2048> table{};
    std::iota(table.begin(), table.end(), first);
    device().for_each(2048, [letter, wide, out, flag, table](std::size_t i) {
      out[i] += letter + static_cast<int>(wide.x) + wide.y + (flag ? table[2047 - i] : 0);
    });
  }
  EXPECT_TRUE(same(out.to_vector(), tabulate(2048, [&](std::size_t i) {
                     return (2 * (letter + seeds[1] + wide.y + 2047 - static_cast<std::int64_t>(i))) + 5000;
                   })));
}

TEST_P(Conformance, BuffersInsideStructsAndArrays) {
  struct Layer {
    short bias;
    std::array<Buffer<int>, 2> weights;
  };
  const Layer layer{7, {Buffer(std::vector{1, 2}), Buffer(std::vector{30, 40})}};
  EXPECT_THAT(map(std::vector{0, 1, 2, 3}, [=](int k) { return layer.bias + layer.weights[k / 2][k % 2]; }),
              ElementsAre(8, 9, 37, 47));
}

TEST_P(Conformance, PackedFields) {
  struct [[gnu::packed]] Packed {
    char tag;
    std::int64_t count;
    float share;
  };
  const Packed step{1, 1LL << 35U, static_cast<float>(random_ints(1, 2, 2)[0])};
  const Buffer<Packed> records(35);
  for (int pass = 0; pass < 2; ++pass) {
    device().for_each(records.size(), [=](std::size_t i) {
      records[i].count += step.count + static_cast<std::int64_t>(i);
      records[i].share += step.share;
    });
  }
  const std::vector<Packed> got = records.to_vector();
  for (std::size_t i = 0; i < got.size(); ++i) {
    ASSERT_TRUE(got[i].tag == 0 && got[i].count == (1LL << 36U) + (2 * static_cast<std::int64_t>(i)) &&
                got[i].share == 4)
        << i;
  }
}

TEST_P(Conformance, ByteStoresTouchOnlyTheirByte) {
  const Buffer bytes(std::vector<std::uint8_t>(7, 9));
  device().for_each(5, [middle = bytes.slice(1, 5)](std::size_t i) { middle[i] = static_cast<std::uint8_t>(i); });
  EXPECT_THAT(bytes.to_vector(), ElementsAre(9, 0, 1, 2, 3, 4, 9));

  const std::size_t n = is_slow() ? 1U << 13U : 1U << 20U;
  const Buffer<bool> flags(n + 2);
  device().for_each(n, [middle = flags.slice(1, n)](std::size_t i) { middle[i] = true; });
  const auto view = flags.read();
  EXPECT_EQ(std::count(view.begin(), view.end(), true), n);
  EXPECT_FALSE(view[0] || view[n + 1]);
}

TEST_P(Conformance, ItemsWriteDifferentFieldsOfOneStruct) {
  struct Pair {
    std::int32_t a;
    std::int16_t b;
  };
  const std::size_t n = 5000;
  const Buffer<Pair> pairs(n);
  device().for_each(2 * n, [=](std::size_t i) {
    if (i < n) {
      pairs[i].a = -1;
    } else {
      pairs[i - n].b = 2;
    }
  });
  EXPECT_THAT(pairs.to_vector(), Each(testing::FieldsAre(-1, 2)));
}

TEST_P(Conformance, AKernelThatWritesPartOfABufferKeepsTheRest) {
  const Buffer<int> x(1001);
  Device::open("sim").for_each(x.size(), [=](std::size_t i) { x[i] = 7; });
  device().for_each(501, [=](std::size_t i) { x[2 * i] = 1; });
  EXPECT_TRUE(same(x.to_vector(), tabulate(1001, [](std::size_t i) { return i % 2 == 0 ? 1 : 7; })));
}

void bump_both(Item item, std::span<int> a, std::span<int> b) {
  a[item.global.x] += 1;
  b[item.global.x] += 10;
  a[item.global.x] *= 2;
}

TEST_P(Conformance, ArgumentsMayOverlap) {
  const Grid grid{.groups = {2}, .group_size = {35}};
  const Buffer<int> a(71);
  const Buffer<int> b(70);
  device().launch<bump_both>(grid, a.slice(1, 70), b);
  EXPECT_THAT(b.to_vector(), Each(10));
  device().launch<bump_both>(grid, a.slice(1, 70), a.slice(1, 70));
  EXPECT_THAT(a.slice(1, 70).to_vector(), Each(26));
  std::vector<int> on_host(70);
  device().launch<bump_both>(grid, on_host, on_host);
  EXPECT_THAT(on_host, Each(22));
}

TEST_P(Conformance, EmptyLaunchesAndBuffers) {
  const Buffer<int> x(1);
  const Buffer<int> none(0);
  const Buffer<int> past = x.slice(1, 0);
  device().for_each({5, 0}, [=](int, int) { x[0] = 1; });
  device().launch({.groups = {0}, .group_size = {8}}, [=](Item) { x[0] = 2; });
  device().for_each(
      1, [=](std::size_t) { x[0] += std::accumulate(none.begin(), none.end(), 10) + (past.empty() ? 0 : past[0]); });
  EXPECT_THAT(x.to_vector(), ElementsAre(10));
}

TEST_P(Conformance, RangesPastAGridsLimits) {
  DC_NEEDS_SPEED();
  for (const Extent extent :
       {Extent{1, 3'000'000}, Extent{60'000'001}, Extent{1, 17'000'000}, Extent{1, 1, 5'000'000}}) {
    const Buffer<std::uint8_t> runs(extent.x * extent.y * extent.z);
    device().for_each(extent, [=](std::size_t x, std::size_t y, std::size_t z) { runs[x + y + z] += 1; });
    const auto view = runs.read();
    EXPECT_EQ(std::count(view.begin(), view.end(), 1), runs.size());
  }
}

TEST_P(Conformance, GridsPastADriversLimits) {
  DC_NEEDS_SPEED();
  for (const Extent groups : {Extent{1, 70'000}, Extent{1, 1, 70'000}}) {
    const Buffer<std::size_t> seen(70'000);
    device().launch({.groups = groups, .group_size = {2}}, [=](Item item) {
      if (item.local.x == 1) seen[item.group.y + item.global.z] += item.groups.y * item.groups.z;
    });
    EXPECT_THAT(seen.to_vector(), Each(70'000));
  }
}

TEST_P(Conformance, MoreThanFourBillionItems) {
  DC_SKIP_IF(info().kind != DeviceKind::gpu, "the speed for this size");
  const std::size_t n = (std::size_t{1} << 32U) + 5;
  const Buffer<std::uint32_t> hits(2);
  device().for_each(n, [=](std::size_t i) {
    if (static_cast<std::uint32_t>(i) < 8) atomic_add(hits[i >> 32U], 1);
  });
  EXPECT_THAT(hits.to_vector(), ElementsAre(8, 5));
}

TEST_P(Conformance, BytesOverflowBeforeCountsDo) {
  const std::size_t n = (std::size_t{1} << 29U) + 9;
  DC_SKIP_IF(info().limits.buffer_bytes < 5 * n || (is_slow() && !is_host_code()), "room for a buffer of 2 GiB");
  const Buffer<float> large(n);
  device().for_each(1, [=](std::size_t) { large[n - 1] = 42; });
  EXPECT_THAT(map(std::vector<std::uint32_t>(16, n - 1), [=](std::uint32_t at) { return large[at]; }), Each(42));
}

}  // namespace
}  // namespace dc::test
