// The operations that the math library is written in. Each becomes one vector instruction, or a few.
#pragma once

#include <cstdint>

namespace dc::math {

template <class T>
struct Format;

template <>
struct Format<float> {
  using Bits = std::uint32_t;
  using Signed = std::int32_t;
  static constexpr int fraction_bits = 23;
  static constexpr int bias = 127;
  static constexpr float least_normal = 0x1p-126F;
};

template <>
struct Format<double> {
  using Bits = std::uint64_t;
  using Signed = std::int64_t;
  static constexpr int fraction_bits = 52;
  static constexpr int bias = 1023;
  static constexpr double least_normal = 0x1p-1022;
};

template <class T>
using Bits = typename Format<T>::Bits;

template <class T>
constexpr Bits<T> bits(T x) {
  return __builtin_bit_cast(Bits<T>, x);
}

template <class T>
constexpr T from_bits(Bits<T> x) {
  return __builtin_bit_cast(T, x);
}

template <class T>
constexpr T infinity = static_cast<T>(__builtin_inff());
template <class T>
constexpr T not_a_number = static_cast<T>(__builtin_nanf(""));
template <class T>
constexpr Bits<T> sign_bit = bits(T{-0.0F});

/// The first value for float, and the second for double.
template <class T>
constexpr T per_type(float for_float, double for_double) {
  return sizeof(T) == sizeof(float) ? static_cast<T>(for_float) : static_cast<T>(for_double);
}

/// Unlike `?:` and `&&`, these have their operands already, so they leave no branch.
template <class T>
T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}
inline bool both(bool a, bool b) { return select(a, b, false); }
inline bool either(bool a, bool b) { return select(a, true, b); }

// These keep a NaN in `x`.
template <class T>
T at_most(T x, T limit) {
  return select(limit < x, limit, x);
}
template <class T>
T clamp(T x, T low, T high) {
  return at_most(select(x < low, low, x), high);
}

inline float abs(float x) { return __builtin_fabsf(x); }
inline double abs(double x) { return __builtin_fabs(x); }
inline float rint(float x) { return __builtin_rintf(x); }
inline double rint(double x) { return __builtin_rint(x); }
inline float sqrt(float x) { return __builtin_sqrtf(x); }
inline double sqrt(double x) { return __builtin_sqrt(x); }
inline float copysign(float x, float sign) { return __builtin_copysignf(x, sign); }
inline double copysign(double x, double sign) { return __builtin_copysign(x, sign); }
/// For where the single rounding matters. Elsewhere `a * b + c` is fused only if that is quick.
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

/// `x` with its sign flipped if the top bit of `flip` is set.
template <class T>
T flip_sign(T x, Bits<T> flip) {
  return from_bits<T>(bits(x) ^ (flip & sign_bit<T>));
}

/// A word whose low bits are the small whole number `k + offset`. The sum's last place is worth 1.
template <int Offset = 0, class T>
Bits<T> low_bits(T k) {
  constexpr T shifter = static_cast<T>(Bits<T>{3} << (Format<T>::fraction_bits - 1)) + Offset;
  return bits(k + shifter);
}

/// The coefficients come lowest first.
template <class T, class... Rest>
T horner([[maybe_unused]] T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return horner(x, rest...) * x + first;
  }
}

}  // namespace dc::math
