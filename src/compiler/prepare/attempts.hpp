// An attempt is a stretch of a kernel whose faults go to a handler instead of ending the item. See `detail::attempt`.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <string_view>

namespace dc::compiler {

inline constexpr std::string_view out_of_steps = "a loop ran past the step budget";

/// For each block that is inside an attempt, the block that handles its faults.
using Handlers = llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*>;

/// Counts the turns of each attempt's loops against its budget, and gives each `dc_fail` in it an edge to the handler,
/// so that the attempt nests within the loops around it. Nothing may simplify `fn` afterwards. It must be reducible.
void lower_attempts(llvm::Function& fn);

/// Expects `lower_attempts` to have run.
Handlers find_handlers(llvm::Function& fn);

/// Whether nothing after `block` runs, but for a handler.
bool ends_in_fault(const llvm::BasicBlock& block);

}  // namespace dc::compiler
