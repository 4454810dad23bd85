// The SIMD lowering: one item a lane, from our IR to LLVM's.
#pragma once

#include "codegen/simd/target.hpp"
#include "ir/ir.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace dc::simd {

/// One `abi::Body`.
struct Body {
  const ir::Function* code = nullptr;
  unsigned lanes = 1;
  /// It runs only whole vectors, and so needs no mask to start with.
  bool whole_vectors = false;
  std::string symbol;
  /// The body that is given what this one cannot run, if there is any such thing.
  std::string fallback;
};

/// The code of one kernel for one instruction set.
struct Plan {
  const Target* target = nullptr;
  Body checked;
  Body fast;  ///< It is `checked` again where a second body would gain little.
  std::uint64_t scratch_bytes = 0;
  std::uint64_t scratch_bytes_per_item = 0;
};

/// Chooses the width of each body. A grid kernel must have been through `passes::converge`. Symbols start with `name`.
Plan plan(const ir::Function& checked, const ir::Function& fast, const Target& target, const std::string& name);

void lower_kernel(llvm::Module& module, const Plan& plan, bool debug_info);

/// Defines an `abi::Guard`.
llvm::Function* lower_guard(llvm::Module& module, const ir::Function& guard, const std::string& symbol);

llvm::Function* declare_body(llvm::Module& module, const std::string& symbol);

}  // namespace dc::simd
