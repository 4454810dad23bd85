#pragma once

#include "ir/ir.hpp"

namespace dc::compiler {

/// Makes portable IR ready for `simd::plan`: math functions are inlined, and a grid kernel is cut into phases.
ir::Function lower_for_cpu(const ir::Function& portable, bool optimise);

}  // namespace dc::compiler
