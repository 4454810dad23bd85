#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Makes a subgroup send one atomic to a place that all its items update, as in a reduction. Each item gathers its own
/// updates, and as the kernel ends, the subgroup combines those.
///
/// It takes a guarded grid kernel, and in that the relaxed atomics on a buffer whose old value is not used and whose
/// address is the same for the whole group. Nothing may be able to tell that they come late: the kernel has no fence,
/// ordered atomic or grid barrier, and no access that may be to the same place but for updates of the same kind.
ir::Function combine_atomics(const ir::Function& fn);

}  // namespace dc::passes
