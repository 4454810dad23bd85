#pragma once

#include "compiler/kernel.hpp"
#include "compiler/options.hpp"
#include "ir/ir.hpp"

namespace dc::compiler {

/// A kernel as the importer leaves it.
struct Kernel {
  KernelSource source;
  ir::Function code;
};

/// One form of a kernel that is right for any launch, and one that is right where the guard holds.
struct Versions {
  ir::Function checked;
  ir::Function fast;
};

/// A kernel after all of our own passes.
struct OptimisedKernel {
  KernelSource source;
  ir::Function guard;
  Versions portable;  ///< For embedding.
  Versions cpu;       ///< For the SIMD lowering.
};

OptimisedKernel optimise(const Kernel& kernel, const Options& options);

}  // namespace dc::compiler
