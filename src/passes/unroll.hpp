#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Writes out each loop that takes a known, small number of turns, innermost first, and simplifies.
ir::Function unroll_fixed_loops(const ir::Function& fn);

/// Makes each turn of an innermost loop run `turns` of the old ones.
ir::Function unroll_inner_loops(const ir::Function& fn, unsigned turns);

}  // namespace dc::passes
