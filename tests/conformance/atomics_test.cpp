#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::ElementsAre;

/// Applies one of each atomic to `x`, whose elements start as 0, 100, 0, -1, 0 and 0.
template <class T>
void apply_each(T* x, T value) {
  atomic_add(x[0], value);
  atomic_min(x[1], value);
  atomic_max(x[2], value);
  atomic_and(x[3], static_cast<T>(value | 0x50));
  atomic_or(x[4], value);
  atomic_xor(x[5], value);
}

template <class T>
void expect_integer_atomics(const Device& device) {
  const std::vector<int> values = random_ints(300);
  const Buffer in(values);
  const std::vector<T> start{0, 100, 0, static_cast<T>(-1), 0, 0};
  const Buffer direct(start);
  const Buffer staged(start);
  device.launch({.groups = {1}, .group_size = {100}}, [=](Item item) {
    auto& shared = item.shared<std::array<T, 6>>();
    if (item.local.x < 6) shared[item.local.x] = staged[item.local.x];
    item.barrier();
    for (std::size_t i = item.local.x; i < in.size(); i += 100) {
      apply_each(direct.data(), static_cast<T>(in[i]));
      apply_each(shared.data(), static_cast<T>(in[i]));
    }
    item.barrier();
    if (item.local.x < 6) staged[item.local.x] = shared[item.local.x];
  });
  std::vector<T> x = start;
  for (const int each : values) {
    const auto v = static_cast<T>(each);
    x = {x[0] + v, std::min(x[1], v), std::max(x[2], v), x[3] & (v | 0x50), x[4] | v, x[5] ^ v};
  }
  EXPECT_EQ(direct.to_vector(), x);
  EXPECT_EQ(staged.to_vector(), x);
}

TEST_P(Conformance, AtomicsOn32Bits) {
  expect_integer_atomics<std::int32_t>(device());
  expect_integer_atomics<std::uint32_t>(device());
}

TEST_P(Conformance, AtomicsOn64Bits) {
  DC_NEEDS(atomics_64);
  expect_integer_atomics<std::int64_t>(device());
  expect_integer_atomics<std::uint64_t>(device());
}

TEST_P(Conformance, AtomicsGiveEachOldValueOnce) {
  const std::size_t n = 1031;
  const Buffer<std::uint32_t> counters(3);
  const Buffer<std::array<std::uint32_t, 3>> old(n);
  device().for_each(n, [=](std::size_t i) {
    std::uint32_t seen = atomic_load(counters[1]);
    while (!std::atomic_ref(counters[1]).compare_exchange_weak(seen, seen + 1)) {
    }
    old[i] = {atomic_add(counters[0], 1), seen, atomic_exchange(counters[2], static_cast<std::uint32_t>(i) + 1)};
  });
  const auto got = old.to_vector();
  for (std::size_t which = 0; which < 3; ++which) {
    std::vector<std::uint32_t> all = tabulate(n, [&](std::size_t i) { return got[i][which]; });
    all.push_back(counters.read()[which]);
    std::ranges::sort(all);
    EXPECT_TRUE(same(all, tabulate(n + 1, [](std::size_t i) { return static_cast<std::uint32_t>(i); }))) << which;
  }
}

template <class T>
void expect_float_atomics(const Device& device) {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T tiny = std::numeric_limits<T>::denorm_min();
  const Buffer x(std::vector<T>{-9, -9, nan, 0, 0, nan, 0, 1});
  const Buffer in(std::vector<T>{-4, -1, -0.0, nan, tiny});
  device.for_each(1000, [=](std::size_t i) {
    atomic_max(x[0], in[i % 2]);
    atomic_max(x[1], in[2 + (i % 2)]);
    atomic_add(x[2], 1);
    atomic_add(x[3], 0.5);
    atomic_min(x[4], in[2]);
    atomic_min(x[5], in[i % 4]);
    atomic_add(x[6], in[4]);
    atomic_exchange(x[7], 2.5);
  });
  const std::vector<T> got = x.to_vector();
  EXPECT_THAT(got, ElementsAre(-1, 0, testing::IsNan(), 500, 0, -4, 1000 * tiny, 2.5));
  EXPECT_TRUE(std::signbit(got[1]) && std::signbit(got[4]));
}

// The CPU updates a copy of a small target, and a large one in place.
TEST_P(Conformance, AtomicsAddToWhatATargetHeld) {
  const std::vector<int> values = random_ints(5003);
  const Buffer in(values);
  for (const std::size_t bins : {1, 7, 70'001}) {
    std::vector<std::int64_t> sums(bins, 5);
    std::vector<float> least(bins, -300);
    std::vector<std::uint32_t> masks(bins, ~1U);
    const Buffer device_sums(sums);
    const Buffer device_least(least);
    const Buffer device_masks(masks);
    const auto bin = [=](int value) { return static_cast<std::size_t>(value * value) % bins; };
    device().for_each(in.size(), [=](std::size_t i) {
      atomic_add(device_sums[bin(in[i])], std::int64_t{in[i]});
      atomic_min(device_least[bin(in[i])], static_cast<float>(in[i]));
      if (in[i] > 990) atomic_and(device_masks[bin(in[i])], ~(1U << (i % 32)));
    });
    for (std::size_t i = 0; i < values.size(); ++i) {
      sums[bin(values[i])] += values[i];
      least[bin(values[i])] = std::min(least[bin(values[i])], static_cast<float>(values[i]));
      if (values[i] > 990) masks[bin(values[i])] &= ~(1U << (i % 32));
    }
    EXPECT_TRUE(same(device_sums.to_vector(), sums));
    EXPECT_TRUE(same(device_least.to_vector(), least));
    EXPECT_TRUE(same(device_masks.to_vector(), masks));
  }
}

TEST_P(Conformance, AtomicsOnFloat) { expect_float_atomics<float>(device()); }

TEST_P(Conformance, AtomicsOnDouble) {
  DC_NEEDS(f64);
  DC_NEEDS(atomics_64);
  expect_float_atomics<double>(device());
}

TEST_P(Conformance, NarrowAtomicsLeaveTheirNeighboursAlone) {
  const Buffer bytes(std::vector<std::uint8_t>(7, 1));
  const Buffer<std::uint8_t> middle = bytes.slice(1, 5);
  const Buffer<std::int16_t> shorts(3);
  device().for_each(1000, [=](std::size_t i) {
    std::atomic_ref(middle[i % 5]).fetch_add(2);
    std::atomic_ref(shorts[i % 2]).fetch_sub(3, std::memory_order_relaxed);
    std::int16_t expected = 0;
    std::atomic_ref(shorts[2]).compare_exchange_strong(expected, -7);
  });
  EXPECT_THAT(bytes.to_vector(), ElementsAre(1, 145, 145, 145, 145, 145, 1));
  EXPECT_THAT(shorts.to_vector(), ElementsAre(-1500, -1500, -7));
}

TEST_P(Conformance, AtomicsOnALocalArray) {
  expect_as_on_host(random_ints(33, 0, 3), [](int k) {
    std::array<int, 4> own{1, 2, 3, 4};
    const int old = std::atomic_ref(own[k]).fetch_add(10);
    return old + (100 * own[3 - k]) + (1000 * own[k]);
  });
}

TEST_P(Conformance, TheLastGroupSeesWhatOthersReleased) {
  const std::size_t groups = 200;
  const Buffer<int> parts(groups);
  const Buffer<std::uint32_t> arrived(3);
  const Buffer<int> total(1);
  device().launch({.groups = {groups}, .group_size = {32}}, [=](Item item) {
    atomic_add(arrived[2], 1, Order::seq_cst, Scope::system);
    fence(Order::acq_rel, Scope::group);
    if (item.local.x != 0) return;
    parts[item.group.x] = static_cast<int>(item.group.x);
    if (atomic_add(arrived[0], 1, Order::acq_rel) != groups - 1) return;
    int sum = 0;
    for (const int part : parts) sum += part;
    total[0] = sum;
    fence();
    atomic_store(arrived[1], atomic_load(arrived[0], Order::acquire), Order::release);
  });
  EXPECT_EQ(total.read()[0], groups * (groups - 1) / 2);
  EXPECT_THAT(arrived.to_vector(), ElementsAre(groups, groups, 32 * groups));
}

TEST_P(Conformance, ItemsTakeTurnsAtASpinLock) {
  DC_SKIP_IF(info().kind == DeviceKind::gpu && !info().capabilities.independent_progress, "independent_progress");
  const Buffer<int> words(2);
  device().for_each(64, [=](std::size_t) {
    const std::atomic_ref lock(words[0]);
    while (lock.exchange(1, std::memory_order_acquire) != 0) {
    }
    words[1] += 1;
    lock.store(0, std::memory_order_release);
  });
  EXPECT_THAT(words.to_vector(), ElementsAre(0, 64));
}

}  // namespace
}  // namespace dc::test
