#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// A `for_each` kernel as it is away from the ends of a row.
struct Interior {
  /// Each clamp of x, and each test of x against a border, has its outcome in the middle of a row.
  ir::Function code;
  /// A helper like a guard. It returns the x for which `code` is right in a box: the first in its low 32 bits, and the
  /// end in its high 32.
  ir::Function span;
};

/// Expects a guarded kernel. Returns nothing if it has no borders.
std::optional<Interior> peel_borders(const ir::Function& fn);

}  // namespace dc::passes
