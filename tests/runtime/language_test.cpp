// The parts of the kernel language that are code in the headers.
#include <cfenv>
#include <cmath>

#include "on_device.hpp"

namespace {

using Ints = dc::Buffer<int>;

inline int& helper_cell(const dc::Item& item) { return item.shared<int>(); }

template <class T>
int& template_cell(const dc::Item& item) {
  return item.shared<int>();
}

#define TWO_CELLS(item) \
  std::array { &(item).shared<int>(), &(item).shared<int>() }

class Language : public OnDevice {};
RUN_ON_DEVICES(Language);

TEST_P(Language, GroupMemoryIsOnePerPlaceInTheSource) {
  const Ints out(6);
  device().launch({.shared_bytes = 10}, [=](dc::Item item) {
    const auto cells = TWO_CELLS(item);
    helper_cell(item) = 1;
    template_cell<char>(item) = 2;
    template_cell<long>(item) = 3;
    *cells[0] = 4;
    *cells[1] = 5;
    item.shared_span<int>()[1] = static_cast<int>(item.shared_span<short>().size());
    out[0] = helper_cell(item);
    out[1] = template_cell<char>(item);
    out[2] = template_cell<long>(item);
    out[3] = *cells[0];
    out[4] = *cells[1];
    out[5] = item.shared_span<int>()[1];
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 2, 3, 4, 5, 5));
}

/// Decimal digits, which join associatively but not commutatively.
struct Digits {
  int value;
  int scale;
  Digits operator+(Digits other) const { return {value * other.scale + other.value, scale * other.scale}; }
};

TEST_P(Language, GroupReduceKeepsOrderAndSkipsItemsThatReturned) {
  const Ints out(9);
  device().launch({.group_size = {3, 3}}, [=](dc::Item item) {
    const auto i = static_cast<int>(item.local.y * 3 + item.local.x);
    if (i == 0 || i == 4) return;
    const Digits joined = item.group_sum(Digits{i, 10});
    out[i] = joined.value * 10 + item.group_reduce(i, [](int a, int b) { return std::max(a, b); });
  });
  constexpr int all = 12356788;
  EXPECT_THAT(out.to_vector(), ElementsAre(0, all, all, all, 0, all, all, all, all));
}

TEST_P(Language, SumsKeepTheirType) {
  const Ints out(3);
  device().launch({.group_size = {3}}, [=](dc::Item item) {
    out[item.local.x] = item.group_sum(std::int8_t{-2}) * 1000 + item.group_exclusive_sum(std::uint8_t{200});
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(-6000, -6000 + 200, -6000 + 144));
}

TEST_P(Language, ShufflesMoveWholeStructs) {
  const Ints agrees(64);
  device().launch({.group_size = {64}}, [=](dc::Item item) {
    const auto of = [](std::size_t i) {
      return std::array<short, 3>{static_cast<short>(i), 7, static_cast<short>(-i)};
    };
    agrees[item.local.x] = item.subgroup_shuffle(of(item.local.x), 0) == of(item.local.x - item.lane()) ? 1 : 0;
  });
  EXPECT_THAT(agrees.to_vector(), Each(1));
}

TEST_P(Language, AtomicsFollowTheirTypes) {
  const Ints signed_values(std::vector{-9, 5, 3});
  const dc::Buffer<std::uint64_t> wide(std::vector<std::uint64_t>{1, 7});
  const dc::Buffer<float> floats(std::vector{-9.0F, 1.0F});
  device().for_each(4, [=](int i) {
    dc::atomic_max(signed_values[0], -1 - i);
    dc::atomic_sub(signed_values[1], 2, dc::Order::acq_rel);
    dc::atomic_compare_exchange(signed_values[2], 3, 8, dc::Order::seq_cst, dc::Scope::system);
    dc::atomic_max(wide[0], UINT64_MAX - i);
    dc::atomic_xor(wide[1], 1U << i);
    dc::atomic_max(floats[0], -0.0F);
    dc::atomic_sub(floats[1], 0.5F);
  });
  EXPECT_THAT(signed_values.to_vector(), ElementsAre(-1, -3, 8));
  EXPECT_THAT(wide.to_vector(), ElementsAre(UINT64_MAX, 8));
  EXPECT_THAT(floats.to_vector(), ElementsAre(0, -1));
  EXPECT_TRUE(std::signbit(floats.read()[0]));
}

TEST_P(Language, ViewsCheckEachIndex) {
  const Ints x(counting(6));
  const Ints turned(6);
  const dc::View<const int, 2> from = dc::View(x, 2, 3);
  const dc::View<int, 2> to(turned, {2, 3}, {1, 2});
  const auto transpose = [=](int col, int row) { to(row, col) = from(row, col); };
  device().for_each({from.extent(1), from.extent(0)}, transpose);
  EXPECT_THAT(turned.to_vector(), ElementsAre(0, 3, 1, 4, 2, 5));

  device().for_each({4, 1}, transpose);
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { device().wait(); }),
              AllOf(HasSubstr("language_test.cpp"), HasSubstr("axis 1 of a view"), HasSubstr("index 3, extent 3")));
}

TEST_P(Language, BuffersCopyAndSliceInKernels) {
  const Ints x(counting(4));
  device().for_each(2, [=](int i) {
    Ints part;
    part = x.slice(2, 2);
    part[i] *= 10;
  });
  EXPECT_THAT(x.to_vector(), ElementsAre(0, 1, 20, 30));
}

TEST_P(Language, SmallFloatsRoundWhenStored) {
  const dc::Buffer<dc::f16> halves(std::vector<dc::f16>{2048, 300});
  const dc::Buffer<dc::bf16> brains(2);
  device().for_each(2, [=](int i) {
    brains[i] = halves[i] + 1;
    halves[i] *= i == 0 ? 1.0004F : halves[i] + 0.0F;
  });
  EXPECT_THAT(halves.to_vector(), ElementsAre(2048.0F, INFINITY));
  EXPECT_THAT(brains.to_vector(), ElementsAre(2048.0F, 300.0F));
}

TEST_P(Language, PrintWritesALine) {
  testing::internal::CaptureStdout();
  device().for_each(
      1, [](int i) { dc::print("{{{}}} {:.2f} {} {} {} {}", i - 1, 0.125 * 3, 1.5F, true, 'c', UINT64_MAX); });
  device().wait();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "{-1} 0.38 1.5 true c 18446744073709551615\n");
}

TEST_P(Language, TheCallersFloatModeNeitherAppliesNorChanges) {
  const dc::Buffer<float> x(200'000);
  x.fill(1);
  const auto nudge = [=](std::size_t i) { x[i] += 1e-10F; };
  device().for_each(1, nudge);
  std::fesetround(FE_UPWARD);
  device().for_each(1, nudge);
  device().for_each(x.size(), nudge);
  device().wait();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(std::ranges::count(x.read(), 1.0F), x.size());
}

}  // namespace
