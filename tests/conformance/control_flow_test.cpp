#include <array>
#include <cstdint>

#include "conformance.hpp"

namespace dc::test {
namespace {

TEST_P(Conformance, ForEachRunsExactlyItsItems) {
  for (const std::size_t n : edge_sizes) {
    const Buffer<int> counts(n + 70);
    device().for_each(n, [=](std::size_t i) { counts[i] += 1; });
    EXPECT_TRUE(same(counts.to_vector(), tabulate(n + 70, [&](std::size_t i) { return i < n ? 1 : 0; })));
  }
}

TEST_P(Conformance, ForEachInThreeDimensions) {
  for (const Extent extent : {Extent{1, 1, 1}, Extent{17, 3, 2}, Extent{2, 70, 1}, Extent{1, 2, 130}}) {
    const Buffer<std::size_t> ids(extent.x * extent.y * extent.z);
    device().for_each(extent, [=](int x, unsigned y, std::size_t z) {
      ids[(((z * extent.y) + y) * extent.x) + x] += 1 + x + (1000 * y) + (1'000'000 * z);
    });
    EXPECT_TRUE(same(ids.to_vector(), tabulate(ids.size(), [&](std::size_t i) {
                       return 1 + (i % extent.x) + (1000 * (i / extent.x % extent.y)) +
                              (1'000'000 * (i / extent.x / extent.y));
                     })));
  }
}

TEST_P(Conformance, ACheckDoesNotRunEarly) {
  const Buffer x(std::vector{1, 2, 3, 4});
  const Buffer<int> out(40);
  for (const int turns : {0, 5}) {
    device().for_each(out.size(), [=](std::size_t i) {
      for (int k = 0; k < turns; ++k) {
        if (x[i % 4] > 0) break;
        out[i] += x[1000];
      }
    });
  }
  EXPECT_THAT(out.to_vector(), testing::Each(0));
}

TEST_P(Conformance, AValueSetByOneItemInALoopIsItsOwn) {
  const int turns = random_ints(1, 5, 5)[0];
  const Buffer<int> out(40);
  device().for_each(out.size(), [=](std::size_t i) {
    int hit = -1;
    for (int k = 0; k < turns; ++k) {
      if (i == 6 && k == 3) hit = k;
    }
    out[i] = hit;
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(40, [](std::size_t i) { return i == 6 ? 3 : -1; })));
}

TEST_P(Conformance, ALoopCarriesTheLastTurnsCounter) {
  const Buffer<int> out(4);
  const int n = static_cast<int>(out.size());
  device().for_each(1, [=](std::size_t) {
    int previous = n - 1;
    for (int k = 0; k < n; ++k) out[k] = std::exchange(previous, k);
  });
  EXPECT_THAT(out.to_vector(), testing::ElementsAre(3, 0, 1, 2));
}

TEST_P(Conformance, ValuesSwapInALoop) {
  expect_as_on_host(random_ints(70, 0, 9), [](int turns) {
    std::array<int, 3> v{1, 20, 300};
    for (int k = 0; k < turns; ++k) v = {v[1], v[2], v[0]};
    return v;
  });
}

TEST_P(Conformance, ASwitchInNestedLoops) {
  expect_as_on_host(random_ints(131, 0, 100), [](int i) {
    int total = 0;
    for (int j = 0; j < i % 5; ++j) {
      for (int k = j; k < 6; ++k) {
        switch ((i + k) % 4) {
          case 0: continue;
          case 1: total += 3; [[fallthrough]];
          case 2: total = (total * 5) % 1009; break;
          default:
            if (total > 700) return -total;
        }
        total += k;
        if (total % 11 == 0) break;
      }
    }
    return total;
  });
}

TEST_P(Conformance, AJumpIntoALoop) {
  expect_as_on_host(random_ints(70, 1, 200), [](int n) {
    int steps = 0;
    if (n % 2 != 0) goto odd;
    while (n != 1) {
      n /= 2;
      ++steps;
      if (n % 2 == 0) continue;
    odd:
      if (n == 1) break;
      n = (3 * n) + 1;
      steps += 100;
    }
    return steps;
  });
}

TEST_P(Conformance, SpareLanesDoNotFault) {
  const Buffer a(std::vector{10, 11, 12, 13, 14});
  const Buffer b(std::vector{3, 4, 5, 6, 7});
  device().for_each(5, [=](std::size_t i) { a[i] %= b[i]; });
  EXPECT_THAT(a.to_vector(), testing::ElementsAre(1, 3, 2, 1, 0));

  const Buffer nines(std::vector<std::int8_t>(5, 9));
  const Buffer least(std::vector{100});
  device().for_each(5, [=](std::size_t i) { atomic_min(least[0], nines[i]); });
  EXPECT_EQ(least.read()[0], 9);
}

TEST_P(Conformance, ItemsThatSkipAFaultDoNotRaiseIt) {
  const Buffer table(random_ints(10));
  const std::vector<int> entries = table.to_vector();
  const std::vector<int> keys = random_ints(131, -3, 14);
  EXPECT_TRUE(same(map(keys, [=](int k) { return k > 0 && k < 10 ? table[k] / k : -1; }),
                   tabulate(keys.size(), [&](std::size_t i) {
                     return keys[i] > 0 && keys[i] < 10 ? entries[keys[i]] / keys[i] : -1;
                   })));
}

TEST_P(Conformance, ALongLoopRunsToItsEnd) {
  expect_as_on_host(random_ints(is_slow() ? 2 : 67), [](int seed) {
    auto hash = static_cast<std::uint32_t>(seed);
    for (int step = 0; step < 200'000; ++step) hash = (hash ^ (hash >> 15U)) * 0x2c1b3c6dU + 1;
    return hash;
  });
}

}  // namespace
}  // namespace dc::test
