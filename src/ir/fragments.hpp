// What `mma_f16` and `mma_bf16` compute: PTX's mma.m16n8k16, with the layout that its manual gives.
#pragma once

#include <array>

#include "ir/ir.hpp"

namespace dc::ir {

/// One item's share of A (16 x 16), B (16 x 8) and C (16 x 8). A word holds two elements, the first in its low half.
struct Fragments {
  std::array<std::uint32_t, 4> a;
  std::array<std::uint32_t, 2> b;
  std::array<float, 4> c;
};

using WarpFragments = std::array<Fragments, abi::warp_items>;

/// Adds A * B to C. `input` is f16 or bf16. A device may add the products in any order.
void multiply_fragments(Type input, WarpFragments& warp);

inline Type mma_input(Op op) { return op == Op::MmaF16 ? Type::F16 : Type::BF16; }

inline constexpr const char* partial_warp_reason =
    "multiply_add was not called by all 32 items of a warp together; launch whole warps, and return or branch only "
    "by whole warps";

}  // namespace dc::ir
