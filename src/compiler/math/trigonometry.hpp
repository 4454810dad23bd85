#pragma once

#include "lane.hpp"
#include "polynomials.hpp"

namespace dc::math {

// Three parts that add up to pi / 2.
template <class T>
constexpr T half_pi = per_type<T>(0x1.921fb6p0F, 0x1.921fb54442d18p0);
template <class T>
constexpr T half_pi_middle = per_type<T>(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54);
template <class T>
constexpr T half_pi_low = per_type<T>(-0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110);

template <class T>
constexpr T inverse_pi = per_type<T>(0.318309873F, 0.3183098861837907);

/// Whether three parts of pi are too few for `x`. The C library then takes that lane.
template <class T>
bool is_huge_angle(T x) {
  return abs(x) > per_type<T>(0x1p16F, 0x1p36);
}

/// a - turns * Quarters * pi / 2.
template <int Quarters, class T>
T reduce_angle(T a, T turns) {
  a = fma(turns, -Quarters * half_pi<T>, a);
  a = fma(turns, -Quarters * half_pi_middle<T>, a);
  return fma(turns, -Quarters * half_pi_low<T>, a);
}

/// The top bit is set if the whole number `k` is odd.
template <class T>
Bits<T> parity(T k) {
  return low_bits(k) << (8 * sizeof(T) - 1);
}

/// Rounding must not take it past 1, where `asin` and `sqrt(1 - s * s)` would give NaN.
template <class T>
T reduced_sin(T r) {
  return clamp<T>(sin_polynomial(r * r) * (r * r) * r + r, -1, 1);
}

template <class T>
T sin(T x) {
  const T k = rint(abs(x) * inverse_pi<T>);
  return flip_sign(reduced_sin(reduce_angle<2>(abs(x), k)), parity(k) ^ bits(x));
}

template <class T>
T cos(T x) {
  const T k = rint(abs(x) * inverse_pi<T> + T{0.5});
  // The fit may miss 1 by a last place, where users expect it exactly.
  const T result = flip_sign(reduced_sin(reduce_angle<2>(abs(x), k - T{0.5})), parity(k));
  return select(abs(x) < per_type<T>(0x1p-12F, 0x1p-27), T{1}, result);
}

template <class T>
T tan(T x) {
  const T k = rint(abs(x) * (2 * inverse_pi<T>));
  const T r = reduce_angle<1>(abs(x), k);
  const T t = tan_polynomial(r * r) * (r * r) * r + r;
  return flip_sign(select(parity(k) != 0, -1 / t, t), bits(x));
}

/// Quarters * pi / 2 - angle.
template <int Quarters, class T>
T from_quarters(T angle) {
  return Quarters * half_pi<T> - (angle - Quarters * half_pi_middle<T>);
}

/// The angle whose tangent is `t`, or its inverse if `steep`. `t` is from 0 to 1.
template <class T>
T first_quadrant(T t, bool steep) {
  const T angle = atan_polynomial(t * t) * (t * t) * t + t;
  return select(steep, from_quarters<1>(angle), angle);
}

template <class T>
T atan(T x) {
  const T a = abs(x);
  return copysign(first_quadrant(select(a > 1, 1 / a, a), a > 1), x);
}

template <class T>
T atan2(T y, T x) {
  const T a = abs(y);
  const T b = abs(x);
  const bool steep = a > b;
  // Two zeros or two infinities have no quotient.
  const T t = select(a == b, select<T>(a == 0, 0, 1), select(steep, b, a) / select(steep, a, b));
  const T angle = first_quadrant(t, steep);
  return copysign(select((bits(x) & sign_bit<T>) != 0, from_quarters<2>(angle), angle), y);
}

/// asin(a) for `a` up to a half, and acos(a) past that.
template <class T>
T arc_near_zero(T a) {
  const bool is_far = a > T{0.5};
  const T square = select(is_far, T{0.5} - T{0.5} * a, a * a);
  const T sine = select(is_far, 2 * sqrt(square), a);
  return asin_polynomial(square) * square * sine + sine;
}

template <class T>
T asin(T x) {
  const T arc = arc_near_zero(abs(x));
  return copysign(select(abs(x) > T{0.5}, from_quarters<1>(arc), arc), x);
}

template <class T>
T acos(T x) {
  const T arc = arc_near_zero(abs(x));
  return select(abs(x) > T{0.5}, select(x < 0, from_quarters<2>(arc), arc), from_quarters<1>(copysign(arc, x)));
}

}  // namespace dc::math
