#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

struct GuardedKernel {
  /// A helper without parameters that says whether `fast` may run a box; see `abi::Guard`.
  ir::Function guard;
  /// The kernel without the checks that the guard makes for it, and with 32-bit indices.
  ir::Function fast;
};

/// Moves each check whose index depends only on ids, arguments and counters out of the kernel, into a test that the
/// host makes once. That test never faults: where it fails, the kernel runs as it was.
GuardedKernel hoist_checks(const ir::Function& fn);

/// The same inside a kernel, for an innermost loop whose limits come from data: tests its checks once on the way in,
/// and branches to a copy of the loop that has none.
ir::Function version_loops(const ir::Function& fn);

/// The same for only the loops over a batch, whose counters have a known limit of some hundreds. Others may be too
/// short to repay the test.
ir::Function version_batch_loops(const ir::Function& fn);

}  // namespace dc::passes
