#pragma once

#include <cstdint>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/detail/small_floats.hpp"

namespace dc {

namespace detail {

enum class SmallFormat : std::uint8_t { f16, bf16 };

/// Sixteen bits of storage that convert to and from `float`, in which all arithmetic happens.
template <SmallFormat Format>
class SmallFloat {
 public:
  SmallFloat() = default;
  /// Rounds to nearest, ties to even.
  constexpr SmallFloat(float value) : bits_(narrow(value)) {}

  constexpr operator float() const {
    if (std::is_constant_evaluated() || !dc_on_device()) return is_f16 ? f16_to_f32(bits_) : bf16_to_f32(bits_);
    return is_f16 ? dc_f16_to_f32(bits_) : dc_bf16_to_f32(bits_);
  }

  [[nodiscard]] static constexpr SmallFloat from_bits(std::uint16_t bits) {
    SmallFloat result;
    result.bits_ = bits;
    return result;
  }
  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

  constexpr SmallFloat& operator+=(float other) { return *this = *this + other; }
  constexpr SmallFloat& operator-=(float other) { return *this = *this - other; }
  constexpr SmallFloat& operator*=(float other) { return *this = *this * other; }
  constexpr SmallFloat& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr bool is_f16 = Format == SmallFormat::f16;

  static constexpr std::uint16_t narrow(float value) {
    if (std::is_constant_evaluated() || !dc_on_device()) return is_f16 ? f32_to_f16(value) : f32_to_bf16(value);
    return is_f16 ? dc_f32_to_f16(value) : dc_f32_to_bf16(value);
  }

  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE binary16: 11 bits of precision, up to 65,504.
using f16 = detail::SmallFloat<detail::SmallFormat::f16>;
/// The upper half of a `float`: 8 bits of precision, with `float`'s range.
using bf16 = detail::SmallFloat<detail::SmallFormat::bf16>;

}  // namespace dc
