#pragma once

#include <array>

#include "dotcompute/detail/abi.hpp"

namespace dc::simd {

/// What the lowering needs to know about an instruction set.
struct Target {
  const char* name;
  const char* cpu = "";  ///< For LLVM. Empty means the family's baseline.
  const char* features = "";
  unsigned register_bits = 0;  ///< 0 if there are no vectors.
  unsigned registers = 16;
  bool has_masks = false;  ///< Mask registers, and masked accesses of every size.
  bool has_gather = false;
  bool has_word_masks = false;  ///< Masked stores of 32 and 64 bits.
  bool has_rsqrt14 = false;
  bool has_streaming_stores = false;
  bool saturates = false;  ///< Its conversions to integers saturate as ours do.
};

inline const Target& target_for(abi::Isa isa) {
  static constexpr std::array<Target, abi::isa_count> targets{{
      {.name = "scalar"},
      {.name = "avx2",
       .cpu = "x86-64-v3",
       .features = "+fast-gather",
       .register_bits = 256,
       .has_gather = true,
       .has_word_masks = true,
       .has_streaming_stores = true},
      {.name = "avx512",
       .cpu = "x86-64-v4",
       .features = "+evex512",
       .register_bits = 512,
       .registers = 32,
       .has_masks = true,
       .has_gather = true,
       .has_word_masks = true,
       .has_rsqrt14 = true,
       .has_streaming_stores = true},
      {.name = "neon", .features = "+neon", .register_bits = 128, .registers = 32, .saturates = true},
  }};
  return targets[isa];
}

}  // namespace dc::simd
