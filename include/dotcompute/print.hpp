#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"

namespace dc {

namespace detail {

/// Never defined: a call ends constant evaluation, and the compiler's error shows this name.
void format_needs_one_pair_of_braces_for_each_value();

template <std::size_t Values>
struct Format {
  const char* text;

  consteval Format(const char* format) : text(format) {
    std::size_t fields = 0;
    bool in_field = false;
    for (const char* c = format; *c != '\0'; ++c) {
      if (*c != '{' && *c != '}') continue;
      if (!in_field && c[1] == *c) {
        ++c;
      } else if (in_field == (*c == '{')) {
        format_needs_one_pair_of_braces_for_each_value();
      } else {
        in_field = !in_field;
        fields += in_field ? 1 : 0;
      }
    }
    if (in_field || fields != Values) format_needs_one_pair_of_braces_for_each_value();
  }
};

/// The letter for `abi::Site::types`.
template <class T>
consteval char print_type() {
  if constexpr (std::is_enum_v<T>) {
    return std::is_signed_v<std::underlying_type_t<T>> ? 'i' : 'u';
  } else {
    static_assert(std::is_convertible_v<T, float>,
                  "dc::print takes numbers, bool, char and enums; put text in the format, and pass a struct's fields");
    if (std::is_same_v<T, bool>) return 'b';
    if (std::is_same_v<T, char>) return 'c';
    if (std::is_integral_v<T>) return std::is_signed_v<T> ? 'i' : 'u';
    return std::is_same_v<T, double> ? 'd' : 'f';
  }
}

template <class... T>
inline constexpr char print_types[] = {print_type<T>()..., '\0'};  // NOLINT(modernize-avoid-c-arrays): a C string.

template <class T>
std::uint64_t print_bits(const T& value) {
  if constexpr (print_type<T>() == 'd') {
    return std::bit_cast<std::uint64_t>(value);
  } else if constexpr (print_type<T>() == 'f') {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

}  // namespace detail

/// Writes one line to the host's standard output, by the time that the launch has been waited for. Fields are those of
/// `std::format`, such as `{}` and `{:.3f}`. Lines from different items come in any order.
template <class... T>
void print(detail::Format<sizeof...(T)> format, const T&... values) {
  dc_print(format.text, detail::print_types<T...>, detail::print_bits(values)...);
}

}  // namespace dc
