// Each of these splits its result as 2^k times a number near 1.
#pragma once

#include "lane.hpp"
#include "polynomials.hpp"

namespace dc::math {

template <class T>
constexpr T log2_e = per_type<T>(1.44269502F, 1.4426950408889634);
/// The high part has so few bits that its product with an exponent is exact.
template <class T>
constexpr T ln2_high = per_type<T>(0x1.62e4p-1F, 0x1.62e42fefa38p-1);
template <class T>
constexpr T ln2_low = per_type<T>(1.42860677e-6F, 5.497923018708371e-14);

/// Past these, e^x is zero, and even half of it is infinite.
template <class T>
constexpr T least_exponent = per_type<T>(-105, -746);
template <class T>
constexpr T most_exponent = per_type<T>(90, 711);

/// 2^(k + Shift), where that is normal.
template <int Shift, class T>
T power_of_two(T k) {
  return from_bits<T>(low_bits<Format<T>::bias + Shift>(k) << Format<T>::fraction_bits);
}

/// x 2^(k + Shift). Two factors let it overflow, or round once to a subnormal.
template <int Shift = 0, class T>
T scale(T x, T k) {
  const Bits<T> whole = low_bits<(2 * Format<T>::bias) + Shift>(k);
  const Bits<T> half = whole >> 1U;
  return x * from_bits<T>(half << Format<T>::fraction_bits) * from_bits<T>((whole - half) << Format<T>::fraction_bits);
}

/// x = k ln(2) + rest.
template <class T>
struct Reduced {
  explicit Reduced(T x) : k(rint(x * log2_e<T>)), rest(x - k * ln2_high<T>) { rest -= k * ln2_low<T>; }

  [[nodiscard]] T exp_of_rest() const { return (exp_polynomial(rest) * rest + 1) * rest + 1; }

  T k;
  T rest;
};

/// e^x 2^Shift.
template <int Shift = 0, class T>
T exp(T x) {
  const Reduced<T> reduced(clamp(x, least_exponent<T>, most_exponent<T>));
  return scale<Shift>(reduced.exp_of_rest(), reduced.k);
}

/// Results under 2e-38 may be zero.
inline float fast_exp(float x) {
  const Reduced<float> reduced(clamp(x, -87.3F, 89.0F));
  return (twice_exp_polynomial(reduced.rest) * reduced.rest + 2) * power_of_two<-1>(reduced.k);
}

/// 2^x, in the precision of `Result`.
template <class Result, class T>
Result exp2_as(T x) {
  x = clamp<T>(x, least_exponent<Result> * log2_e<Result>, most_exponent<Result> * log2_e<Result>);
  const T k = rint(x);
  const auto rest = static_cast<Result>(x - k);
  return scale(exp2_polynomial(rest) * rest + 1, static_cast<Result>(k));
}

template <class T>
T exp2(T x) {
  return exp2_as<T>(x);
}

/// Below this, e^x is lost beside 1.
template <class T>
constexpr T negligible_exponent = per_type<T>(-20, -40);

template <class T>
T expm1(T x) {
  const Reduced<T> reduced(clamp(x, negligible_exponent<T>, per_type<T>(89, 710)));
  const T small = expm1_polynomial(reduced.rest) * (reduced.rest * reduced.rest) + reduced.rest;
  const T half = power_of_two<-1>(reduced.k);  // 2^k itself can overflow where the result does not.
  return copysign(select(reduced.k == 0, small, 2 * (half * small + (half - T{0.5}))), x);
}

template <class T>
T tanh(T x) {
  const T e = expm1(at_most(2 * abs(x), -negligible_exponent<T>));
  return copysign(e / (e + 2), x);
}

template <class T>
T cosh(T x) {
  const T half = exp<-1>(abs(x));
  return half + T{0.25} / half;
}

template <class T>
T sinh(T x) {
  const T a = abs(x);
  const T half = exp<-1>(a);
  return copysign(select(a < 1, sinh_polynomial(a * a) * (a * a) * a + a, half - T{0.25} / half), x);
}

/// erfc(a), for `a` that is not negative.
template <class T>
T upper_erfc(T a) {
  a = at_most(a, per_type<T>(10.2F, 27.3));
  const T square = a * a;
  Reduced<T> reduced(-square);
  reduced.rest -= fma(a, a, -square);
  const T e = reduced.exp_of_rest();
  const T q = (a - 3) / (a + 3);
  // The quotient's own error is put right, since the polynomial is steep near a = 0.
  const T exact_q = q + (fma(-a, q, fma(q + 1, T{-3}, a))) * ((1 - q) * (T{1} / 6));
  return scale((erfc_polynomial(exact_q) * e + e) / (2 * a + 1), reduced.k);
}

template <class T>
T erfc(T x) {
  const T upper = upper_erfc(abs(x));
  return select(x < 0, 2 - upper, upper);
}

template <class T>
T erf(T x) {
  const T a = abs(x);
  return copysign(select(a < 1, erf_polynomial(a * a) * a + a, 1 - upper_erfc(a)), x);
}

}  // namespace dc::math
