#pragma once

#include "codegen/simd/lower.hpp"
#include "compiler/pipeline.hpp"

namespace dc::compiler {

/// The symbols of one kernel's code and data. Each holds a hash of all that went into them, so two files that
/// instantiate one kernel share it, and two kernels with one name do not.
class Image {
 public:
  Image(OptimisedKernel kernel, const Options& options, const std::string& triple);

  [[nodiscard]] const std::string& symbol() const { return symbol_; }

  /// Defines the kernel's functions for one instruction set.
  void emit_code(llvm::Module& module, abi::Isa isa) const;
  /// Defines its guard and its `abi::KernelImage`.
  void emit_descriptor(llvm::Module& module) const;

 private:
  [[nodiscard]] simd::Plan plan(abi::Isa isa) const;

  OptimisedKernel kernel_;
  const Options& options_;
  std::string checked_text_;
  std::string fast_text_;
  std::array<std::uint64_t, 2> hash_{};
  std::string symbol_;
};

}  // namespace dc::compiler
