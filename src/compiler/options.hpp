#pragma once

#include <string>
#include <vector>

#include "backends/cuda/compiler.hpp"
#include "dotcompute/detail/abi.hpp"

namespace dc::compiler {

struct Options {
  bool optimise = true;
  bool debug = false;
  std::vector<abi::Isa> cpus;  ///< The scalar one is first.
  std::vector<unsigned> cuda;  ///< Architectures to embed binaries for: 90 is sm_90.
  cuda::SearchPaths nvrtc;
  /// What DOTCOMPUTE_DUMP asks to see on the standard error stream.
  bool dump_ir = false;
  bool dump_llvm = false;
  bool dump_asm = false;
};

/// Reads the plugin's `key=value` arguments. Throws `std::invalid_argument`.
Options parse_options(const std::vector<std::string>& arguments, const std::string& triple);

}  // namespace dc::compiler
