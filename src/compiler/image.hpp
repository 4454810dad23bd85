#pragma once

#include "compiler/pipeline.hpp"

namespace dc::compiler {

/// Defines a kernel's guard, and its `abi::KernelImage` under its symbol.
void emit_image(llvm::Module& module, const OptimisedKernel& kernel, const Options& options);

}  // namespace dc::compiler
