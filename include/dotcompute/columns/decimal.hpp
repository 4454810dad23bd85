#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "dotcompute/buffer.hpp"
#include "dotcompute/kernel.hpp"

namespace dc {

namespace detail {

consteval std::int64_t power_of_ten(int exponent) { return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1); }

constexpr void expect_decimal(bool fits) {
  if (!fits) fail("a decimal does not fit in 64 bits");
}

std::string decimal_text(std::int64_t units, int scale);

}  // namespace detail

/// An exact number with `Scale` digits after the point, in 64 bits. A result that does not fit is a fault in a kernel,
/// and throws on the host.
template <int Scale>
struct Decimal {
  static_assert(Scale >= 0 && Scale <= 18, "a decimal has 0 to 18 digits after the point; convert a factor to double");
  static constexpr int scale = Scale;
  static constexpr std::int64_t one = detail::power_of_ten(Scale);

  std::int64_t units = 0;

  constexpr Decimal() = default;
  template <std::integral I>
  constexpr Decimal(I whole) {
    detail::expect_decimal(std::in_range<std::int64_t>(whole));
    *this = scaled_up<one>(static_cast<std::int64_t>(whole));
  }
  template <int Less>
    requires(Less < Scale)
  constexpr Decimal(Decimal<Less> other) : Decimal(scaled_up<detail::power_of_ten(Scale - Less)>(other.units)) {}

  /// Rounds to the nearest unit, and halves away from zero.
  constexpr explicit Decimal(double value) {
    const double scaled = value * one;
    detail::expect_decimal(scaled > -0x1p63 && scaled < 0x1p63);
    units = static_cast<std::int64_t>(scaled);
    const double rest = scaled - static_cast<double>(units);
    units += (rest >= 0.5 ? 1 : 0) - (rest <= -0.5 ? 1 : 0);
  }

  [[nodiscard]] static constexpr Decimal from_units(std::int64_t units) {
    Decimal result;
    result.units = units;
    return result;
  }

  constexpr explicit operator double() const { return static_cast<double>(units) / one; }

  constexpr Decimal operator-() const { return Decimal() - *this; }
  constexpr Decimal& operator+=(Decimal other) { return *this = *this + other; }
  constexpr Decimal& operator-=(Decimal other) { return *this = *this - other; }

  // An integer or a decimal of a smaller scale converts, on either side.
  friend constexpr Decimal operator+(Decimal a, Decimal b) {
    detail::expect_decimal(!__builtin_add_overflow(a.units, b.units, &a.units));
    return a;
  }
  friend constexpr Decimal operator-(Decimal a, Decimal b) {
    detail::expect_decimal(!__builtin_sub_overflow(a.units, b.units, &a.units));
    return a;
  }

 private:
  template <std::int64_t Factor>
  static constexpr Decimal scaled_up(std::int64_t units) {
    detail::expect_decimal(units >= INT64_MIN / Factor && units <= INT64_MAX / Factor);
    return from_units(units * Factor);
  }
};

namespace detail {

/// Two numbers that compare as `a` and `b` do, even where one does not fit the other's scale.
template <int A, int B>
constexpr std::pair<std::int64_t, std::int64_t> aligned(Decimal<A> a, Decimal<B> b) {
  if constexpr (A < B) {
    const auto [second, first] = aligned(b, a);
    return {first, second};
  } else {
    constexpr std::int64_t factor = power_of_ten(A - B);
    if (b.units > INT64_MAX / factor || INT64_MIN / factor > b.units) return {0, b.units};
    return {a.units, b.units * factor};
  }
}
template <int Scale>
constexpr std::pair<std::int64_t, std::int64_t> aligned(Decimal<Scale> a, std::integral auto b) {
  return std::in_range<std::int64_t>(b) ? aligned(a, Decimal<0>(b)) : std::pair<std::int64_t, std::int64_t>(0, 1);
}
template <int Scale>
constexpr std::pair<std::int64_t, std::int64_t> aligned(std::integral auto a, Decimal<Scale> b) {
  const auto [second, first] = aligned(b, a);
  return {first, second};
}

template <class A, class B>
concept Alignable = requires(A a, B b) { detail::aligned(a, b); };

}  // namespace detail

// A decimal compares exactly with one of any scale, and with an integer.
// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator.
#define DC_DECIMAL_COMPARISON(op)                                  \
  template <class A, class B>                                      \
    requires detail::Alignable<A, B>                               \
  constexpr decltype(0 op 1) operator op(const A& a, const B& b) { \
    const auto [first, second] = detail::aligned(a, b);            \
    return first op second;                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
DC_DECIMAL_COMPARISON(==)
DC_DECIMAL_COMPARISON(<)
DC_DECIMAL_COMPARISON(>)
DC_DECIMAL_COMPARISON(<=)
DC_DECIMAL_COMPARISON(>=)
DC_DECIMAL_COMPARISON(<=>)
#undef DC_DECIMAL_COMPARISON

/// The scales add up, so that no digit is lost.
template <int A, int B>
constexpr Decimal<A + B> operator*(Decimal<A> a, Decimal<B> b) {
  std::int64_t product = 0;
  detail::expect_decimal(!__builtin_mul_overflow(a.units, b.units, &product));
  return Decimal<A + B>::from_units(product);
}
template <int Scale>
constexpr Decimal<Scale> operator*(Decimal<Scale> a, std::integral auto b) {
  return a * Decimal<0>(b);
}
template <int Scale>
constexpr Decimal<Scale> operator*(std::integral auto a, Decimal<Scale> b) {
  return b * a;
}

template <int Scale>
[[nodiscard]] std::string to_string(Decimal<Scale> value) {
  return detail::decimal_text(value.units, Scale);
}

/// A column of decimals in Arrow's layouts. `words` holds `stride` for each value, of which only the first is read.
template <int Scale>
struct Decimals {
  using value_type = Decimal<Scale>;

  Buffer<std::int64_t> words;
  std::size_t stride = 1;

  [[nodiscard]] std::size_t size() const { return words.size() / stride; }
  [[nodiscard]] Decimals slice(std::size_t offset, std::size_t count) const {
    if (offset > size() || count > size() - offset) detail::throw_bad_slice(offset, count, size());
    return {words.slice(offset * stride, count * stride), stride};
  }

  /// In a kernel.
  value_type operator[](std::size_t row) const { return value_type::from_units(words[row * stride]); }
};

}  // namespace dc
