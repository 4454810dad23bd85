// Our own passes over Clang's output. Each that returns a bool says whether it changed anything.
#pragma once

#include <llvm/IR/PassManager.h>

#include "compiler/kernel.hpp"

namespace dc::compiler {

/// Gives undefined behaviour its meaning, and turns each way of throwing or aborting into a fault. It must run before
/// any of LLVM's passes sees the function, since they delete whatever is undefined.
void harden(llvm::Function& fn, const LibraryTest& is_library);

/// Tells LLVM which builtins and C functions are pure or must not be moved, and keeps it from folding reads of tables,
/// which it would do for a stray index too.
void describe_globals(llvm::Module& module);

/// Folds what LLVM cannot or may not: reads of tables, pointer differences, checks that pass, and `long double`
/// functions.
bool fold_constants(llvm::Function& fn);

/// Turns local variables into values, as SROA does, but an access outside one becomes a fault instead of vanishing.
void promote_locals(llvm::Function& fn, llvm::FunctionAnalysisManager& analyses);

/// Unrolls short loops, and those whose unrolling lets a local array live in registers.
bool unroll_loops(llvm::Function& fn, llvm::FunctionAnalysisManager& analyses);

/// Turns `memcpy`, `memmove` and `memset` into loads and stores.
bool expand_copies(llvm::Function& fn);

}  // namespace dc::compiler
