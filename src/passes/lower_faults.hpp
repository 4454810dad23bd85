#pragma once

#include <array>

#include "ir/ir.hpp"

namespace dc::passes {

/// Turns each `check`, `assert` and `fail` into a `report` and a `return`, for targets that cannot abandon an item.
ir::Function lower_faults(const ir::Function& fn);

/// Whether a `for_each` looks at its id on each axis; always true of x. A report gives 0 for the others.
std::array<bool, 3> used_axes(const ir::Function& fn);

}  // namespace dc::passes
