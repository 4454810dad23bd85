#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Writes `mma_f16` and `mma_bf16` with group memory and barriers, but for those in `kept`.
///
/// A kept one is for a target whose subgroup is a warp. After `converge` it cannot tell which items have ended, so it
/// gets a test in front of it. That reports the fault and goes on, since a way out of a loop costs a vote each turn.
ir::Function lower_mma(const ir::Function& fn, std::span<const ir::Op> kept = {});

}  // namespace dc::passes
