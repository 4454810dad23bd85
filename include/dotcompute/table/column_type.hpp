#pragma once

#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "dotcompute/columns.hpp"
#include "dotcompute/half.hpp"

namespace dc {

/// What a column's values are, whatever their layout and whether or not some are null.
struct ColumnType {
  // clang-format off
  enum class Kind : std::uint8_t {
    int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, float32, float64,
    boolean, date, decimal, timestamp, duration, string,
    other,  ///< One that Arrow has and we lack.
  };
  // clang-format on

  Kind kind = Kind::other;
  int scale = 0;  ///< The digits after the point of a decimal, or of a time in seconds.

  friend bool operator==(ColumnType, ColumnType) = default;
};

/// As in "int32", "decimal(2)" or "timestamp(ms)".
[[nodiscard]] std::string to_string(ColumnType type);

namespace detail {

template <class T>
consteval ColumnType type_of(std::type_identity<T>) {
  using Kind = ColumnType::Kind;
  if constexpr (std::same_as<T, bool>) {
    return {Kind::boolean};
  } else if constexpr (std::integral<T> && sizeof(T) <= 8) {
    const Kind narrowest = std::is_signed_v<T> ? Kind::int8 : Kind::uint8;
    return {static_cast<Kind>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)))};
  } else if constexpr (std::same_as<T, f16> || std::same_as<T, float> || std::same_as<T, double>) {
    return {sizeof(T) == 2 ? Kind::float16 : sizeof(T) == 4 ? Kind::float32 : Kind::float64};
  } else if constexpr (std::same_as<T, Date>) {
    return {Kind::date};
  } else {
    return {std::same_as<T, std::string_view> ? Kind::string : Kind::other};
  }
}

template <int Scale>
consteval ColumnType type_of(std::type_identity<Decimal<Scale>>) {
  return {ColumnType::Kind::decimal, Scale};
}

template <class Rep, class Period>
consteval ColumnType type_of(std::type_identity<std::chrono::duration<Rep, Period>>) {
  if (!std::signed_integral<Rep> || sizeof(Rep) != 8 || Period::num != 1) return {};
  int scale = 0;
  for (std::intmax_t ticks = 1; scale <= 9; ticks *= 1000, scale += 3) {
    if (Period::den == ticks) return {ColumnType::Kind::duration, scale};
  }
  return {};
}

template <class Duration>
consteval ColumnType type_of(std::type_identity<std::chrono::sys_time<Duration>>) {
  const ColumnType ticks = type_of(std::type_identity<Duration>());
  return ticks == ColumnType() ? ticks : ColumnType{ColumnType::Kind::timestamp, ticks.scale};
}

template <class T>
consteval ColumnType known_type_of() {
  constexpr ColumnType type = type_of(std::type_identity<T>());
  static_assert(type != ColumnType(),
                "a table holds numbers, bool, std::string_view, dc::Date, dc::Decimal, and std::chrono::sys_time and "
                "durations in seconds, milliseconds, microseconds or nanoseconds; give each field a column of its own");
  return type;
}

/// The format string of Arrow's C data interface for the layout that a new column of this type has.
std::string arrow_format(ColumnType type);

}  // namespace detail

/// The type of a column whose values a kernel sees as `T`.
template <class T>
inline constexpr ColumnType column_type = detail::known_type_of<T>();

}  // namespace dc
