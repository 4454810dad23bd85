#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Module.h>

namespace dc::compiler {

/// Saves the time to optimise the host code that only these kernel entries reach, which only `sim` runs. That code
/// becomes private to the file, so that the linker cannot prefer it to another file's copy.
void leave_unoptimised(llvm::Module& host, llvm::ArrayRef<llvm::Function*> entries);

}  // namespace dc::compiler
