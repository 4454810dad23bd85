#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Removes what has no effect: dead code and roots, checks and branches that ranges decide, and constructs that only
/// wrap their contents. Turns small branches into selects, and marks the arithmetic that cannot wrap.
ir::Function simplify(const ir::Function& fn);

/// Only the first of those: dead values, results, parameters, constructs and roots.
ir::Function remove_dead_code(const ir::Function& fn);

}  // namespace dc::passes
