// Logarithms, and the powers and roots that are built on them.
#pragma once

#include "exponential.hpp"
#include "lane.hpp"
#include "polynomials.hpp"

namespace dc::math {

/// x = 2^exponent (1 + f), with 1 + f within a factor of sqrt(2) of 1.
template <class T>
struct Split {
  T exponent;
  T f;
};

/// For a positive, normal `x`.
template <class T>
Split<T> split_normal(T x) {
  constexpr Bits<T> least = bits(static_cast<T>(0.70710678118654752));
  const auto exponent = static_cast<typename Format<T>::Signed>(bits(x) - least) >> Format<T>::fraction_bits;
  const T mantissa = from_bits<T>(bits(x) - (static_cast<Bits<T>>(exponent) << Format<T>::fraction_bits));
  return {static_cast<T>(static_cast<std::int32_t>(exponent)), mantissa - 1};
}

template <class T>
Split<T> split(T x) {
  const bool is_subnormal = x < Format<T>::least_normal;
  const Split<T> scaled = split_normal(select(is_subnormal, x * T{0x1p64F}, x));
  return {select(is_subnormal, scaled.exponent - 64, scaled.exponent), scaled.f};
}

/// ln(1 + f).
inline float log_near_one(float f) { return log_polynomial(f) * (f * f) + f; }

/// It is 2 atanh(s), and 2s = f - sf. A polynomial in `f` would need twenty terms.
inline double log_near_one(double f) {
  const double s = f / (2 + f);
  return f - s * (f - 2 * (s * s) * atanh_polynomial(s * s));
}

/// `result` where `x` is positive and finite, and otherwise what every logarithm gives.
template <class T, class Result>
Result with_log_limits(T x, Result result) {
  const Result outside = select(x == 0, -infinity<Result>, not_a_number<Result>);
  return select(x > 0, select(x < infinity<T>, result, infinity<Result>), outside);
}

template <class T>
T log_of(Split<T> parts, T correction = T{-0.0F}) {
  return parts.exponent * ln2_high<T> + (parts.exponent * ln2_low<T> + (log_near_one(parts.f) + correction));
}

template <class T>
T log(T x) {
  return with_log_limits(x, log_of(split(x)));
}

/// For a positive, normal `x`.
inline float fast_log(float x) {
  const Split<float> parts = split_normal(x);
  return parts.exponent * 0.693147182F + log_near_one(parts.f);
}

template <class T>
T log2(T x) {
  const Split<T> parts = split(x);
  return with_log_limits(x, log_near_one(parts.f) * log2_e<T> + parts.exponent);
}

template <class T>
T log10(T x) {
  constexpr T log10_e = per_type<T>(0.434294492F, 0.4342944819032518);
  constexpr T log10_2_high = per_type<T>(0x1.344p-2F, 0x1.34413509f6p-2);
  constexpr T log10_2_low = per_type<T>(4.60503907e-6F, 3.694239077158931e-13);
  const Split<T> parts = split(x);
  const T low = log_near_one(parts.f) * log10_e + parts.exponent * log10_2_low;
  return with_log_limits(x, parts.exponent * log10_2_high + low);
}

template <class T>
T log1p(T x) {
  const T sum = 1 + x;
  const T lost = x - (sum - 1);
  return select(x == 0, x, with_log_limits(sum, log_of(split_normal(sum), lost / sum)));
}

/// a^y for `a` that is not negative. The logarithm needs about ten more bits than the result.
inline float positive_pow(float a, float y) {
  const Split<float> parts = split(a);
  const double s = parts.f / (2 + static_cast<double>(parts.f));
  const double atanh = short_atanh_polynomial(s * s) * (s * s) * s + s;
  return exp2_as<float>(y * with_log_limits(a, atanh * (2 * log2_e<double>)+parts.exponent));
}

/// An unevaluated sum, with about twice the precision of a double.
struct Wide {
  double high;
  double low;
};

/// `a.high` is zero or the larger.
inline Wide operator+(Wide a, Wide b) {
  const double high = a.high + b.high;
  return {high, (a.high - high) + b.high + (a.low + b.low)};
}

inline Wide operator*(Wide a, Wide b) {
  const double high = a.high * b.high;
  return {high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high)))};
}

inline double positive_pow(double a, double y) {
  const auto [exponent, f] = split(a);
  const Wide divisor = Wide{2, 0} + Wide{f, 0};
  const double inverse = 1 / divisor.high;
  const double quotient = f * inverse;
  const Wide s{quotient, fma(-quotient, divisor.low, fma(-quotient, divisor.high, f)) * inverse};
  const Wide square = s * s;
  const Wide third{0.3333333333333333, 1.850371707708594e-17};
  const Wide atanh = s + square * s * (third + Wide{square.high * long_atanh_polynomial(square.high), 0});
  const Wide log = Wide{exponent * ln2_high<double>, exponent * ln2_low<double>} + Wide{2 * atanh.high, 2 * atanh.low};

  const Wide normal = Wide{log.high, 0} + Wide{log.low, 0};
  const Wide power = Wide{with_log_limits(a, normal.high), normal.low} * Wide{y, 0};
  const double limited = clamp(power.high, least_exponent<double>, most_exponent<double>);
  Reduced<double> reduced(limited);
  reduced.rest += select(limited == power.high, power.low, 0.0);
  return scale(reduced.exp_of_rest(), reduced.k);
}

template <class T>
T pow(T x, T y) {
  const T a = abs(x);
  const bool is_whole = rint(y) == y;
  const bool is_odd = both(is_whole, rint(y * T{0.5}) != y * T{0.5});
  const T magnitude = select(either(a == 1, y == 0), T{1}, positive_pow(a, y));
  const bool is_complex = both(both(x < 0, a < infinity<T>), !is_whole);
  return select(is_complex, not_a_number<T>, select(is_odd, copysign(magnitude, x), magnitude));
}

template <class T>
T cbrt(T x) {
  const T a = abs(x);
  const T guess = exp2(log2(a) * (T{1} / 3));
  const T root = guess - (guess - a / (guess * guess)) * (T{1} / 3);  // One step of Newton's method.
  return select(both(a > 0, a < infinity<T>), copysign(root, x), x);
}

/// The squares of floats neither overflow nor round as doubles.
inline float hypot(float x, float y) {
  const double a = x;
  const double b = y;
  const bool is_infinite = either(abs(x) == infinity<float>, abs(y) == infinity<float>);
  return select(is_infinite, infinity<float>, static_cast<float>(sqrt(a * a + b * b)));
}

}  // namespace dc::math
