#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Writes `group_sum` and `group_exclusive_sum` as additions to one total between barriers. That is right only where a
/// group's items take their turns in order, as they do on a CPU. It first lowers named barriers and matrix products,
/// which a CPU lacks too.
ir::Function lower_group_sums(const ir::Function& fn);

}  // namespace dc::passes
