// Sizes of launches and views. In braces they take any mix of integer types, and a negative one throws `dc::Error`.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"

namespace dc {

namespace detail {

/// An integer, an enumerator or an `std::integral_constant`.
template <class T>
concept Integer = std::convertible_to<T, std::size_t> && std::integral<decltype(+std::declval<T>())>;

[[noreturn]] void throw_negative_size(long long value);

template <Integer I>
constexpr std::size_t to_size(I value) {
  if constexpr (std::is_signed_v<decltype(+value)>) {
    if (+value < 0) {
      if (dc_on_device()) dc_fail("a size is negative");
      throw_negative_size(value);
    }
  }
  return static_cast<std::size_t>(value);
}

}  // namespace detail

/// One to three sizes. `x` varies fastest.
struct Extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;

  constexpr Extent() = default;
  template <detail::Integer X, detail::Integer Y = int, detail::Integer Z = int>
  constexpr Extent(X width, Y height = 1, Z depth = 1)
      : x(detail::to_size(width)), y(detail::to_size(height)), z(detail::to_size(depth)) {}

  friend constexpr bool operator==(const Extent&, const Extent&) = default;
};

/// Whole groups of items.
struct Grid {
  Extent groups{};
  Extent group_size{};
  /// Group memory for `Item::shared_span`.
  std::size_t shared_bytes = 0;
};

/// Exactly `N` sizes.
template <std::size_t N>
struct Shape {
  std::array<std::size_t, N> sizes;

  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  constexpr Shape(I... values) : sizes{detail::to_size(values)...} {}
  constexpr Shape(const std::array<std::size_t, N>& values) : sizes(values) {}
};

}  // namespace dc
