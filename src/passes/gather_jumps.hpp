#pragma once

#include "passes/converge.hpp"

namespace dc::passes {

/// Prepares for `converge`, by keeping branches that rejoin at once out of the constructs that hold a meeting. A block
/// starts as late as it can, and the jumps to one place that follow a region's last meeting become a single jump.
ir::Function gather_jumps(const ir::Function& fn, Convergence convergence);

}  // namespace dc::passes
