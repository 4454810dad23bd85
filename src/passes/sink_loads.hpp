#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Moves each load down past the checks that do not need it, so that loads of neighbours come together.
ir::Function sink_loads(const ir::Function& fn);

}  // namespace dc::passes
