#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Turns each `check`, `assert` and `fail` into a `report` and a `return`, for targets that cannot abandon an item.
ir::Function lower_faults(const ir::Function& fn);

}  // namespace dc::passes
