// Conversions between float and the bits of the two 16-bit formats. Narrowing rounds to nearest, ties to even.
#pragma once

#include <bit>
#include <cstdint>

namespace dc::detail {

constexpr float bf16_to_f32(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

constexpr std::uint16_t f32_to_bf16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return static_cast<std::uint16_t>((is_nan ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

constexpr float f16_to_f32(std::uint16_t bits) {
  const std::uint32_t rest = bits & 0x7fffU;
  const std::uint32_t rebias = rest >= 0x7c00U ? 0x70000000U : 0x38000000U;
  const std::uint32_t magnitude =
      rest < 0x400U ? std::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F) : (rest << 13U) + rebias;
  return std::bit_cast<float>(magnitude | ((bits & 0x8000U) << 16U));
}

constexpr std::uint16_t f32_to_f16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const std::uint32_t rest = bits & 0x7fffffffU;
  std::uint32_t magnitude = 0;
  if (rest >= 0x47800000U) {
    magnitude = rest > 0x7f800000U ? 0x7e00U : 0x7c00U;
  } else if (rest < 0x38800000U) {
    // A subnormal. The sum's last place is worth 2^-24, so the addition does the rounding.
    magnitude = std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) - 0x3f000000U;
  } else {
    magnitude = (rest - 0x38000000U + 0xfffU + ((rest >> 13U) & 1U)) >> 13U;
  }
  return static_cast<std::uint16_t>(magnitude | ((bits >> 16U) & 0x8000U));
}

}  // namespace dc::detail
