// Holds the CPU math library to its error bounds, against the C library in long double.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

namespace {

constexpr int samples = 40'000;

/// In units of the last place of the exact result. A wrong NaN, infinity or sign of zero is an infinite error.
template <class T>
double error_in_ulps(T got, long double exact) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) == std::isnan(exact) ? 0 : wrong;
  if (std::signbit(got) != std::signbit(exact)) return wrong;
  if (std::isinf(got) || std::isinf(exact) || exact == 0) return got == static_cast<T>(exact) ? 0 : wrong;
  const int exponent = std::max(std::ilogb(exact) + 1, Limits::min_exponent);
  return static_cast<double>(std::ldexp(std::abs(got - exact), Limits::digits - exponent));
}

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T value : {T{0}, T{0.5}, T{1}, T{2}, T{2.5}, T{3}, T{100}, T{0x1p24} - 1, Limits::denorm_min(),
                        Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

/// Any bits, every scale that the functions change over, and the neighbours of 1 and of their zeros.
template <class T>
T draw(std::mt19937_64& random) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const double unit = std::uniform_real_distribution<double>(-1, 1)(random);
  const auto scaled = [&](int low, unsigned count) {
    return std::ldexp(unit, low + static_cast<int>(random() % count));
  };
  switch (random() % 6) {
    case 0: return std::bit_cast<T>(static_cast<Bits>(random()));
    case 1: return static_cast<T>(scaled(-30, 70));
    case 2: return static_cast<T>(1 + scaled(-24, 24));
    case 3: return static_cast<T>(std::round(scaled(0, 17)) * std::numbers::pi / 2);
    default: return static_cast<T>(scaled(0, 11));
  }
}

template <class T, class Function, class Exact>
void expect_within(double bound, Function function, Exact exact) {
  double worst = -1;
  std::array<T, 2> worst_inputs{};
  const auto check = [&](T x, T y) {
    const double error = error_in_ulps<T>(function(x, y), exact(x, y));
    if (error > worst) worst = error, worst_inputs = {x, y};
  };
  for (const T x : special_values<T>()) {
    for (const T y : special_values<T>()) check(x, y);
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < samples; ++i) {
    const T x = draw<T>(random);
    const T y = draw<T>(random);
    // A signalling NaN differs from the long double that it converts to.
    if (!std::isnan(x) && !std::isnan(y)) check(x, i % 4 == 0 ? std::round(y) : y);
  }
  EXPECT_LE(worst, bound) << std::hexfloat << "at " << worst_inputs[0] << ", " << worst_inputs[1];
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
#define UNARY_FOR(T, suffix, name, bound)                                                                           \
  extern "C" T dc_math_##name##_##suffix(T);                                                                        \
  TEST(MathLibrary, name##_##suffix) {                                                                              \
    expect_within<T>(                                                                                               \
        bound, [](T x, T) { return dc_math_##name##_##suffix(x); }, [](long double x, T) { return std::name(x); }); \
  }
#define BINARY_FOR(T, suffix, name, bound)                                                                            \
  extern "C" T dc_math_##name##_##suffix(T, T);                                                                       \
  TEST(MathLibrary, name##_##suffix) {                                                                                \
    expect_within<T>(bound, dc_math_##name##_##suffix, [](long double x, long double y) { return std::name(x, y); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define UNARY(name, bound) UNARY_FOR(float, f32, name, bound) UNARY_FOR(double, f64, name, bound)
#define BINARY(name, bound) BINARY_FOR(float, f32, name, bound) BINARY_FOR(double, f64, name, bound)

UNARY(exp, 2)
UNARY(exp2, 2)
UNARY(expm1, 2)
UNARY(sinh, 2)
UNARY(cosh, 2)
UNARY(tanh, 3)
UNARY(erf, 2)
UNARY(erfc, 4)
UNARY(log, 2)
UNARY(log2, 3)
UNARY(log10, 3)
UNARY(log1p, 2)
UNARY(cbrt, 2)
BINARY(pow, 2)
UNARY(sin, 3)
UNARY(cos, 3)
UNARY(tan, 4)
UNARY(asin, 3)
UNARY(acos, 2)
UNARY(atan, 2)
BINARY(atan2, 3)
BINARY_FOR(float, f32, hypot, 1)

extern "C" float dc_math_exp_f32_fast(float);
extern "C" float dc_math_log_f32_fast(float);

TEST(MathLibrary, FastExpAboveSubnormals) {
  const auto normal = [](float x) { return x < -86.9F ? 0 : x; };
  expect_within<float>(
      4, [&](float x, float) { return dc_math_exp_f32_fast(normal(x)); },
      [&](float x, float) { return std::exp(static_cast<long double>(normal(x))); });
  EXPECT_EQ(dc_math_exp_f32_fast(-1000), 0);
}

TEST(MathLibrary, FastLogOfNormalNumbers) {
  const auto normal = [](float x) { return std::isnormal(x) ? std::abs(x) : 1; };
  expect_within<float>(
      2, [&](float x, float) { return dc_math_log_f32_fast(normal(x)); },
      [&](float x, float) { return std::log(static_cast<long double>(normal(x))); });
}

TEST(MathLibrary, RoundValuesAreExact) {
  EXPECT_EQ(dc_math_pow_f32(-2, 3), -8);
  EXPECT_EQ(dc_math_tanh_f32(100), 1);
  EXPECT_EQ(dc_math_exp_f32(0), 1);
  EXPECT_EQ(dc_math_cos_f32(0), 1);
  EXPECT_EQ(dc_math_cos_f64(0), 1);
  EXPECT_EQ(dc_math_sin_f32(std::numbers::pi_v<float> / 2), 1);
  EXPECT_EQ(dc_math_sin_f64(std::numbers::pi / 2), 1);
  EXPECT_EQ(dc_math_cos_f32(std::numbers::pi_v<float>), -1);
  EXPECT_EQ(dc_math_log2_f32(1024), 10);
  EXPECT_EQ(dc_math_cbrt_f32(27), 3);
  for (int power = 0, value = 1; power < 8; ++power, value *= 10) {
    EXPECT_EQ(dc_math_log10_f32(static_cast<float>(value)), power);
    EXPECT_EQ(dc_math_log10_f64(value), power);
  }
  // Programs convert such powers to integers.
  for (int base = 1; base <= 200; ++base) {
    for (int power = 1, value = base; power <= 3; ++power, value *= base) {
      ASSERT_EQ(dc_math_pow_f32(static_cast<float>(base), static_cast<float>(power)), value) << base << "^" << power;
      ASSERT_EQ(dc_math_pow_f64(base, power), value) << base << "^" << power;
    }
  }
}
