#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Joins the loads, or the stores, of neighbouring fields of one record into one wide access. A record is an element
/// of a buffer, or a run such as `x[3 * i]` to `x[3 * i + 2]`.
ir::Function combine_accesses(const ir::Function& fn);

}  // namespace dc::passes
