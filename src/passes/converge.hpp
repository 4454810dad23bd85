#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

enum class Convergence : std::uint8_t {
  /// The CPU. Only `barrier` makes items meet (`group_sum` and its kin have been lowered), subgroup ops stay in their
  /// phases, and a fault abandons the whole group, so checks stay as they are.
  Loops,
  /// GPUs. Subgroup ops make items meet too, and an item that has faulted goes on arriving at them all.
  Threads,
};

/// Splits a grid kernel into phases, so that every item of a group reaches every meeting, even one that has returned
/// or that took another branch.
///
/// Afterwards all code outside a `phase` is the same for the whole group: pure ops on arguments, group ids and sizes,
/// constructs that branch on those, `barrier`, and the final `return`. Each item runs each phase that the group
/// reaches. A phase holds no `barrier`, `return` or phase, and no exit that leaves it but its own. It may use the
/// values outside it. What it hands to a later phase is either computed again there, if it is a cheap pure function of
/// ids, or goes through a private root of one scalar. A phase may have one bool result: whether any item left it with
/// true.
///
/// A kernel in which no items meet becomes a single phase.
ir::Function converge(const ir::Function& fn, Convergence convergence);

}  // namespace dc::passes
