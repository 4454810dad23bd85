// Describes arguments and parameters, so that a launch by name can check one against the other at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <typeinfo>

#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/entry.hpp"

namespace dc::detail {

enum class NumberKind : std::uint8_t { none, boolean, signed_integer, unsigned_integer, floating };

struct TypeInfo {
  const std::type_info* id;  ///< Null in a file that was built without RTTI.
  std::size_t size_bytes;
  NumberKind number;
};

template <class T>
consteval TypeInfo type_info_of() {
  TypeInfo type{nullptr, sizeof(T), NumberKind::none};
#ifdef __cpp_rtti
  type.id = &typeid(T);
#endif
  if (std::is_same_v<T, bool>) {
    type.number = NumberKind::boolean;
  } else if (std::is_integral_v<T> && sizeof(T) <= 8) {
    type.number = std::is_signed_v<T> ? NumberKind::signed_integer : NumberKind::unsigned_integer;
  } else if (std::is_floating_point_v<T> && sizeof(T) <= 8) {
    type.number = NumberKind::floating;
  }
  return type;
}

enum class Form : std::uint8_t { value, buffer, span, const_span };

struct ValueInfo {
  Form form;
  TypeInfo type;                           ///< Of the elements, unless the form is `value`.
  std::size_t size = std::dynamic_extent;  ///< Of a fixed span.
};

template <class P>
inline constexpr ValueInfo parameter_info{Form::value, type_info_of<P>()};
template <class T>
inline constexpr ValueInfo parameter_info<Buffer<T>>{Form::buffer, type_info_of<T>()};
template <class T, std::size_t Size>
inline constexpr ValueInfo parameter_info<std::span<T, Size>>{std::is_const_v<T> ? Form::const_span : Form::span,
                                                              type_info_of<std::remove_const_t<T>>(), Size};

/// An argument of a launch by name. A `std::array` can serve as a value or as a span, so it has both descriptions.
struct Argument {
  TypeInfo type;
  const void* value;
  ValueInfo elements{};  ///< Its form is `value` if there are none.
  Handle<void> handle{};
};

template <class A>
Argument describe_argument(A& argument) {
  using Plain = std::remove_const_t<A>;
  Argument result{.type = type_info_of<Plain>(), .value = &argument};
  if constexpr (is_buffer<Plain>) {
    result.elements = parameter_info<Plain>;
    result.handle = {nullptr, argument.size(), argument.handle().storage, argument.handle().offset_bytes};
  } else if constexpr (HostRange<A&>) {
    using Element = std::remove_reference_t<std::ranges::range_reference_t<A&>>;
    result.elements = parameter_info<std::span<Element>>;
    result.handle = {.data = const_cast<std::remove_const_t<Element>*>(std::ranges::data(argument)),
                     .size = std::ranges::size(argument)};
  }
  return result;
}

}  // namespace dc::detail
