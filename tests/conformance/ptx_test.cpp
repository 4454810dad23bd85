#include <cmath>
#include <dotcompute/ptx.hpp>

#include "conformance.hpp"

namespace dc::test {
namespace {

TEST_P(Conformance, PtxAgreesWithItsPortableFunction) {
  for (const std::size_t n : edge_sizes) {
    expect_as_on_host(random_ints(n, INT32_MIN, INT32_MAX), [](int x) {
      const auto swap_bytes = [](std::uint32_t v) { return __builtin_bswap32(v); };
      return ptx<"prmt.b32 %0, %1, 0, 0x0123;">(swap_bytes, static_cast<std::uint32_t>(x));
    });
  }
}

TEST_P(Conformance, PtxTakesEachKindOfRegister) {
  expect_as_on_host(random_ints(65), [](int x) {
    const auto narrow = static_cast<std::int16_t>(x);
    const int product = ptx<"mul.wide.s16 %0, %1, %1;">([](std::int16_t a) { return a * a; }, narrow);
    const auto wide =
        ptx<"mul.wide.s32 %0, %1, %2;">([](int a, int b) { return std::int64_t{a} * b; }, product, -77777);
    const double real = ptx<"cvt.rn.f64.s64 %0, %1;">([](std::int64_t a) { return static_cast<double>(a); }, wide);
    const float single = ptx<"cvt.rn.f32.f64 %0, %1;">([](double a) { return static_cast<float>(a); }, real);
    return ptx<"cvt.rn.bf16.f32 %0, %1;", 80>([](float a) { return bf16(a); }, single).bits();
  });
}

TEST_P(Conformance, PtxHasSeveralOutputsOrNone) {
  expect_as_on_host(random_ints(65), [](int x) {
    const auto order = [](int a, int b) { return std::array{std::min(a, b), std::max(a, b)}; };
    const auto [least, most] = ptx<"min.s32 %0, %2, %3;\n\tmax.s32 %1, %2, %3; // \"a\\b\" 100%% ?\?/\n">(order, x, 7);
    ptx<"nanosleep.u32 %0;", 70>([](unsigned) {}, 1U);
    return (least * 3) + most;
  });
}

TEST_P(Conformance, PtxRunsInDivergentLoopsAndGroups) {
  const Buffer<int> out(96);
  device().launch({.groups = {2}, .group_size = {48}}, [=](Item item) {
    int total = 0;
    for (std::size_t k = 0; k < item.local.x; ++k)
      total = ptx<"add.s32 %0, %1, 2;">([](int a) { return a + 2; }, total);
    out[item.global.x] = item.group_sum(total) + total;
  });
  EXPECT_TRUE(
      same(out.to_vector(), tabulate(96, [](std::size_t i) { return (47 * 48) + static_cast<int>(i % 48 * 2); })));
}

TEST_P(Conformance, ThePortableFunctionRunsBelowTheArchitectureAndIsChecked) {
  const Buffer<int> table(std::vector{5, 6, 7});
  const Buffer<int> out(4);
  const auto look_up = [=](int i) { out[i] = ptx<"mov.b32 %0, %1;", 9999>([&](int k) { return table[k]; }, i); };
  device().for_each(3, look_up);
  EXPECT_THAT(out.to_vector(), testing::ElementsAre(5, 6, 7, 0));
  device().for_each(4, look_up);
  expect_fault("out of range", 4);
}

}  // namespace
}  // namespace dc::test
