// The contract between the runtime and the JIT, a module that links LLVM and is loaded only when it has work to do.
#pragma once

#include <cstdint>
#include <string>

#include "dotcompute/detail/abi.hpp"

namespace dc::jit {

/// Machine code that runs wherever it is put, at the start of a page, once its addresses are filled in. It is stored as
/// this header, then each `Fixup`, the names that they refer to, and the code.
struct Header {
  std::uint64_t fixup_count;
  std::uint64_t name_bytes;
  std::uint64_t code_bytes;
  std::uint64_t checked_offset;  ///< These stand for an `abi::CpuCode`.
  std::uint64_t fast_offset;
  std::uint64_t lanes;
  std::uint64_t scratch_bytes;
  std::uint64_t scratch_bytes_per_item;
  std::uint64_t cost;   ///< As in `abi::KernelImage`.
  std::uint64_t flags;  ///< Those that only the CPU's code generator knows.
};

/// The word at `offset` in the code gets an address plus `addend`.
struct Fixup {
  static constexpr std::uint64_t own_start = UINT64_MAX;

  std::uint64_t offset;
  std::uint64_t name_offset;  ///< Of a symbol in the process, ended by a zero; or `own_start`.
  std::uint64_t addend;
};

/// Compiles guarded IR. `result` gets the code, or if it returns false, the reason. Any number of threads may call it.
using Compile = bool(const char* ir, abi::Isa isa, std::string& result);

inline constexpr const char* compile_symbol = "dc_jit_compile";

}  // namespace dc::jit
