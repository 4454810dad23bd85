#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::ElementsAre;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

std::uint32_t bits(float x) { return std::bit_cast<std::uint32_t>(x); }

template <class T>
std::vector<std::pair<T, T>> integer_pairs() {
  using Limits = std::numeric_limits<T>;
  const auto values = {T{0},
                       T{1},
                       T{2},
                       T{7},
                       T{100},
                       static_cast<T>(-1),
                       static_cast<T>(-7),
                       static_cast<T>(768),
                       static_cast<T>(0x123456789abcdef),
                       Limits::min(),
                       Limits::max()};
  std::vector<std::pair<T, T>> pairs;
  for (const T a : values) {
    for (const T b : values) pairs.emplace_back(a, b);
  }
  return pairs;
}

template <class T>
auto integer_ops(std::pair<T, T> operands) {
  using U = std::make_unsigned_t<T>;
  const auto [a, b] = operands;
  const auto u = static_cast<U>(a);
  const bool divides = b != 0 && (a != std::numeric_limits<T>::min() || b != static_cast<T>(-1));
  const unsigned count = static_cast<U>(b) % (8 * sizeof(T));
  std::array<T, 3> wrapped{};
  const std::array overflows{__builtin_add_overflow(a, b, &wrapped[0]), __builtin_sub_overflow(a, b, &wrapped[1]),
                             __builtin_mul_overflow(a, b, &wrapped[2])};
  const auto wide = [](auto... each) { return std::array{static_cast<std::uint64_t>(each)...}; };
  return wide(static_cast<U>(std::uint64_t{u} * static_cast<U>(b)), divides ? a / b : 0, divides ? a % b : 0, a / 7,
              a % 10, a >> count, static_cast<U>(std::uint64_t{u} << count), std::min(a, b), std::max(a, b), a < b,
              ~a & b, std::popcount(u), std::countl_zero(u), std::countr_zero(u), std::rotl(u, static_cast<int>(count)),
              std::bit_floor(u), bits(static_cast<float>(a)), overflows[0], overflows[1], overflows[2], wrapped[0],
              wrapped[1], wrapped[2], (__uint128_t{u} * static_cast<U>(b)) >> 64U);
}

TEST_P(Conformance, IntegersOfEachWidth) {
  const auto test = [&]<class... T>(T...) {
    (expect_as_on_host(integer_pairs<T>(), [](std::pair<T, T> operands) { return integer_ops(operands); }), ...);
  };
  test(std::int8_t{}, std::uint8_t{}, std::int16_t{}, std::int32_t{}, std::uint32_t{}, std::int64_t{}, std::uint64_t{});
}

TEST_P(Conformance, SignedOverflowWrapsAndShiftCountsAreMasked) {
  DC_SKIP_IF(is_host_code(), "a meaning for what C++ leaves undefined");
  EXPECT_THAT(map(std::vector{INT32_MAX},
                  [](int x) {
                    const int count = (x & 63) - 30;
                    return std::array{x + 1, x + 1 > x ? 1 : 0, x * 2 / 2, -(x + 1), 3 << count, -8 >> count};
                  }),
              ElementsAre(ElementsAre(INT32_MIN, 0, -1, INT32_MIN, 6, -4)));
}

TEST_P(Conformance, FloatToIntegerSaturates) {
  DC_SKIP_IF(is_host_code(), "a meaning for what C++ leaves undefined");
  DC_NEEDS(f64);
  using Row = std::tuple<std::int8_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
  const auto convert = [](auto x) {
    return Row(static_cast<std::int8_t>(x), static_cast<std::uint16_t>(x), static_cast<std::int32_t>(x),
               static_cast<std::uint32_t>(x), static_cast<std::int64_t>(x), static_cast<std::uint64_t>(x));
  };
  const Row most(127, 65535, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX);
  const auto expected =
      ElementsAre(Row{}, most, most, Row(-128, 0, INT32_MIN, 0, INT64_MIN, 0), Row(-3, 0, -3, 0, -3, 0),
                  Row(127, 65535, INT32_MAX, 3'000'000'000, 3'000'000'000, 3'000'000'000));
  EXPECT_THAT(map(std::vector{nan, infinity, 1e30F, -1e30F, -3.9F, 3e9F}, convert), expected);
  EXPECT_THAT(map(std::vector<double>{nan, infinity, 1e30, -1e30, -3.9, 3e9}, convert), expected);
}

TEST_P(Conformance, LiteralsKeepTheirBits) {
  DC_NEEDS(f64);
  const Buffer<float> floats(7);
  const Buffer<double> doubles(3);
  const Buffer<std::int64_t> longs(2);
  const auto fill = [](float* f, double* d, std::int64_t* l) {
    std::ranges::copy(std::array{-0.0F, 0.45F, 273758.53F, infinity, 1e-40F, 1e30F, 16777216.0F}, f);
    std::ranges::copy(std::array{0.1, -5e-324, 1e300}, d);
    std::ranges::copy(std::array{INT64_MIN, std::int64_t{INT32_MIN}}, l);
  };
  device().for_each(1, [=](std::size_t) { fill(floats.data(), doubles.data(), longs.data()); });
  std::vector<float> f(7);
  std::vector<double> d(3);
  std::vector<std::int64_t> l(2);
  fill(f.data(), d.data(), l.data());
  EXPECT_TRUE(std::ranges::equal(floats.to_vector(), f, {}, bits, bits));
  EXPECT_EQ(doubles.to_vector(), d);
  EXPECT_EQ(longs.to_vector(), l);
}

TEST_P(Conformance, ExactFloatOps) {
  std::vector<std::pair<float, float>> pairs{{-5.5F, 2}, {2.5F, -1},     {3, -1},         {1e-40F, 2},
                                             {-0.5F, 3}, {1e30F, 1e-3F}, {0.49999997F, 1}};
  for (const int k : random_ints(200, 1, 1 << 24))
    pairs.emplace_back(static_cast<float>(k) / 977, 0.37F * static_cast<float>((k % 999) + 1));
  expect_as_on_host(pairs, [](std::pair<float, float> operands) {
    const auto [x, y] = operands;
    return std::array{bits(x + y),
                      bits(x * y),
                      bits(x / y),
                      bits(std::sqrt(std::abs(x))),
                      bits(std::fmod(x, y)),
                      bits(std::round(x)),
                      bits(std::rint(x)),
                      bits(std::floor(x)),
                      bits(std::ceil(x)),
                      bits(std::trunc(x)),
                      bits(std::copysign(x, y)),
                      bits(std::fma(x, y, 1.0F)),
                      bits(std::nextafter(x, y)),
                      bits(std::ldexp(x, 3)),
                      bits(std::remainder(x, y))};
  });
}

TEST_P(Conformance, NanComparesAndIsSkipped) {
  expect_as_on_host(std::vector<std::pair<float, float>>{{nan, 1}, {1, nan}, {1, 2}, {infinity, -infinity}},
                    [](std::pair<float, float> operands) {
                      const auto [x, y] = operands;
                      return std::tuple(x < y, x >= y, x != y, std::isnan(x), std::isinf(y), std::fmin(x, y),
                                        std::fmax(x, y), bits(std::min(x, y)), bits(std::max(x, y)));
                    });
}

TEST_P(Conformance, StatementsAreNotFused) {
  const auto square_minus = [](std::pair<float, float> operands) {
    const float square = operands.first * operands.first;
    return square - operands.second;
  };
  EXPECT_THAT(map(std::vector{std::pair(4097.0F, 16785408.0F)}, square_minus), ElementsAre(0));
}

template <class T>
std::array<T, 28> math_functions(T x) {
  const T size = std::abs(x);
  const T unit = x / 128;
  return {std::exp(x / 2),  std::exp2(x),          std::expm1(unit), std::log(size),       std::log2(size),
          std::log10(size), std::log1p(size),      std::logb(x),     std::pow(size, unit), std::pow(x, T{3}),
          std::cbrt(x),     std::hypot(x, T{3}),   std::sin(x),      std::cos(x),          std::tan(x),
          std::asin(unit),  std::acos(unit),       std::atan(x),     std::atan2(x, T{-2}), std::sinh(unit),
          std::cosh(unit),  std::tanh(x),          std::asinh(x),    std::acosh(1 + size), std::atanh(unit),
          std::erf(unit),   std::tgamma(size / 8), dc::rsqrt(size)};
}

/// OpenCL allows the loosest results, and this is its bound on any of these.
constexpr int most_ulps = 16;

template <class T>
void expect_accurate(const std::vector<T>& inputs, const std::vector<std::array<T, 28>>& results) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::array<T, 28> expected = math_functions(inputs[i]);
    for (std::size_t f = 0; f < expected.size(); ++f) {
      const T ulp = std::nextafter(std::abs(expected[f]), T{infinity}) - std::abs(expected[f]);
      ASSERT_NEAR(results[i][f], expected[f], most_ulps * ulp) << "function " << f << " of " << inputs[i];
    }
  }
}

template <class T>
std::vector<T> math_inputs() {
  std::vector<T> inputs{100, -2, 1};
  for (const int k : random_ints(100, -99'999, 99'999)) inputs.push_back((static_cast<T>(k) + T{0.5}) / 1000);
  return inputs;
}

TEST_P(Conformance, FloatMath) {
  const auto results = map(math_inputs<float>(), [](float x) { return math_functions(x); });
  expect_accurate(math_inputs<float>(), results);
  EXPECT_EQ(results[0][21], 1) << "tanh(100)";
  EXPECT_EQ(results[1][9], -8) << "pow(-2, 3)";
}

TEST_P(Conformance, DoubleMath) {
  DC_NEEDS(f64);
  expect_accurate(math_inputs<double>(), map(math_inputs<double>(), [](double x) { return math_functions(x); }));
}

TEST_P(Conformance, FastMathStaysClose) {
  const auto f = [](float x) {
    return (std::exp(x / 50) / std::sqrt(1 + (x * x))) + std::sin(x / 40) + std::pow(x / 90, 3.0F);
  };
  const std::vector<float> inputs = math_inputs<float>();
  const Buffer x(inputs);
  device().for_each(x.size(), fast_math(unchecked([=](std::size_t i) { x[i] = f(x[i]); })));
  EXPECT_THAT(x.to_vector(), testing::Pointwise(testing::FloatNear(1e-3F),
                                                tabulate(x.size(), [&](std::size_t i) { return f(inputs[i]); })));
}

TEST_P(Conformance, HalvesRoundToNearestEven) {
  std::vector<float> inputs{0,     -0.0F, 65504, 65519.9F, 65520, 1e-8F,    3e-8F,
                            6e-5F, 2049,  2051,  257,      259,   infinity, 3.4e38F};
  for (const int k : random_ints(300, 0x30000000, 0x48000000)) inputs.push_back(std::bit_cast<float>(k));
  expect_as_on_host(inputs, [](float x) {
    const f16 half = x;
    const bf16 brain = -x;
    return std::tuple(half.bits(), brain.bits(), bits(half), bits(brain));
  });
  EXPECT_THAT(map(std::vector{nan}, [](float x) { return std::array<float, 2>{f16(x), bf16(x)}; })[0],
              testing::Each(testing::IsNan()));
}

}  // namespace
}  // namespace dc::test
