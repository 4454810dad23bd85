#pragma once

#include "passes/ranges.hpp"

namespace dc::passes {

/// Computes each integer in the narrowest type that its range allows: indices in 32 bits and, down to `narrowest`,
/// arithmetic on bytes that C++ promoted to `int`.
ir::Function narrow_integers(const ir::Function& fn, ir::Type narrowest, const std::vector<KnownRange>& known = {});

}  // namespace dc::passes
