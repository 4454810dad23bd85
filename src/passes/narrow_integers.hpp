#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Computes each integer in the narrowest type that its range allows: indices in 32 bits and, down to `narrowest`,
/// arithmetic on bytes that C++ promoted to `int`. `small` lists nodes that a guard has shown to fit in an i32.
ir::Function narrow_integers(const ir::Function& fn, ir::Type narrowest,
                             const std::vector<const ir::Node*>& small = {});

}  // namespace dc::passes
