#pragma once

#include "compiler/kernel.hpp"
#include "ir/ir.hpp"

namespace llvm {
class Function;
}

namespace dc::compiler {

/// Translates a kernel's entry, once it is prepared, with a check before every access. Throws `Unsupported`.
ir::Function import_kernel(llvm::Function& entry, const KernelSource& kernel, const LibraryTest& is_library);

/// The same for a function from scalars to a scalar that touches no memory.
ir::Function import_helper(llvm::Function& fn);

}  // namespace dc::compiler
