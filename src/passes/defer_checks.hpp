#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Takes the checks of a gather out of the way of its loop, since an exit in each turn stops a GPU from overlapping the
/// turns' loads. In a loop that only reads, a failed check skips the turn's other loads and is remembered. If one was,
/// the loop then runs again as it was written, and faults.
ir::Function defer_checks(const ir::Function& fn);

}  // namespace dc::passes
