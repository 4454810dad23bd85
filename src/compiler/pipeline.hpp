#pragma once

#include <map>

#include "codegen/simd/lower.hpp"
#include "compiler/kernel.hpp"
#include "compiler/options.hpp"

namespace dc::compiler {

/// A kernel as the importer leaves it.
struct Kernel {
  KernelSource source;
  ir::Function code;
};

/// A kernel after all of our own passes.
struct OptimisedKernel {
  KernelSource source;
  simd::Code checked;  ///< Right for any launch.
  simd::Code fast;     ///< Right where the guard holds.
  simd::Code guard;
  std::map<abi::Isa, simd::Plan> cpu{};
  std::array<std::uint64_t, 2> hash{};
  /// The start of each of its symbols. It holds the hash, so two files that instantiate one kernel share it, and two
  /// kernels with one name do not.
  std::string symbol{};
};

OptimisedKernel optimise(const Kernel& kernel, const Options& options, const std::string& triple);

}  // namespace dc::compiler
