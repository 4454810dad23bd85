#include "runtime/binding.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>

namespace dc::runtime {
namespace {

using detail::Form;
using detail::NumberKind;
using detail::TypeInfo;

static_assert(std::numeric_limits<long double>::digits >= 64, "numbers pass through long double exactly");
static_assert(std::endian::native == std::endian::little, "a narrow number is the first bytes of a wide one");

bool same_type(const TypeInfo& a, const TypeInfo& b) {
  if (a.size_bytes != b.size_bytes || a.number != b.number) return false;
  return a.number != NumberKind::none || a.id == nullptr || b.id == nullptr || *a.id == *b.id;
}

std::string name_of_value(const detail::ValueInfo& value) {
  switch (value.form) {
    case Form::value: return name_of(value.type);
    case Form::buffer: return fmt::format("dc::Buffer<{}>", name_of(value.type));
    case Form::span: return fmt::format("std::span<{}>", name_of(value.type));
    case Form::const_span: return fmt::format("std::span<const {}>", name_of(value.type));
  }
  return {};
}

/// Whether elements of the form `given` can feed a parameter of the form `wanted`.
bool feeds(Form given, Form wanted) {
  return given == Form::buffer || given == wanted || (given == Form::span && wanted == Form::const_span);
}

long double read_number(const TypeInfo& type, const void* value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, type.size_bytes);
  if (type.number == NumberKind::floating) {
    return type.size_bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
  if (type.number != NumberKind::signed_integer) return static_cast<long double>(bits);
  const std::size_t unused_bits = 64 - (8 * type.size_bytes);
  return static_cast<long double>(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
}

}  // namespace

std::string name_of(const TypeInfo& type) {
  if (type.id == nullptr) return fmt::format("a type of {} bytes", type.size_bytes);
  const std::unique_ptr<char, void (*)(void*)> name(::abi::__cxa_demangle(type.id->name(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : type.id->name();
}

/// A float may round, but nothing may overflow.
bool Binding::convert(const TypeInfo& type, long double number) {
  if (type.number == NumberKind::floating) {
    const auto narrow = static_cast<float>(number);
    const bool is_float = type.size_bytes == 4;
    number_ =
        is_float ? std::bit_cast<std::uint32_t>(narrow) : std::bit_cast<std::uint64_t>(static_cast<double>(number));
    return !is_float || std::isinf(narrow) == std::isinf(number);
  }
  const bool is_signed = type.number == NumberKind::signed_integer;
  const int bits = type.number == NumberKind::boolean ? 1 : static_cast<int>(8 * type.size_bytes) - (is_signed ? 1 : 0);
  const long double end = std::ldexp(1.0L, bits);
  if (number < (is_signed ? -end : 0) || number >= end) return false;
  number_ =
      is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number)) : static_cast<std::uint64_t>(number);
  return true;
}

std::string Binding::bind(const detail::ValueInfo& parameter, const detail::Argument& argument) {
  const TypeInfo& wanted = parameter.type;
  if (parameter.form != Form::value) {
    if (feeds(argument.elements.form, parameter.form) && same_type(argument.elements.type, wanted)) {
      value_ = &argument.handle;
      if (parameter.size == std::dynamic_extent || parameter.size == argument.handle.size) return {};
      return fmt::format("has {} elements, but the parameter is a span of exactly {}", argument.handle.size,
                         parameter.size);
    }
  } else if (same_type(argument.type, wanted)) {
    value_ = argument.value;
    return {};
  } else if (wanted.number != NumberKind::none && argument.type.number != NumberKind::none &&
             (wanted.number == NumberKind::floating || argument.type.number != NumberKind::floating)) {
    const long double number = read_number(argument.type, argument.value);
    if (convert(wanted, number)) return {};
    return fmt::format("is {}, which does not fit in the parameter's {}", static_cast<double>(number), name_of(wanted));
  }
  const bool is_range = argument.elements.form != Form::value;
  return fmt::format("is {}, but the parameter is {}",
                     is_range ? name_of_value(argument.elements) : name_of(argument.type), name_of_value(parameter));
}

}  // namespace dc::runtime
