// The SIMD lowering: one item a lane, from our IR to LLVM's.
#pragma once

#include <memory>

#include "codegen/simd/target.hpp"
#include "ir/ir.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace dc::simd {

using Code = std::shared_ptr<const ir::Function>;

inline Code share(ir::Function fn) { return std::make_shared<const ir::Function>(std::move(fn)); }

/// A buffer that the kernel only ever updates with one atomic op, without looking at the old value: a histogram, say.
/// If it is small, each box updates a copy of its own with plain instructions, and merges that at the end.
struct Total {
  const ir::Node* update;  ///< One of those ops.
  std::uint64_t offset;    ///< Of the copy, in the scratch space.
  std::uint64_t most_bytes;
};

/// Whether all that `region` does to the root of `update` is such atomic ops, whose old values have no `uses`.
bool only_updates(const ir::Region& region, const ir::Node& update, std::span<const std::uint32_t> uses);

/// The scratch space that a body with totals has in front of the rest.
inline constexpr std::uint64_t totals_bytes = std::uint64_t{256} << 10U;

/// One `abi::Body`.
struct Body {
  Code code;
  std::string symbol;
  unsigned lanes = 1;
  /// It runs only whole vectors, and so needs no mask to start with.
  bool whole_vectors = false;
  /// Running an item twice does no harm, so the last vector of a row may overlap the one before it.
  bool may_overlap = false;
  /// Its loops read on through buffers under a mask, which the processor's own prefetcher does not follow.
  bool reads_on = false;
  /// The body that is given what this one cannot run, if there is any such thing.
  std::string fallback{};
  /// If `code` is right only in the interior of a row: the helper that finds it, and the code for the items outside.
  Code interior_span{};
  Code border{};
  std::vector<Total> totals{};
  bool one_item = false;  ///< It runs only the first item of its box.
};

/// The code of one kernel for one instruction set.
struct Plan {
  const Target* target = nullptr;
  Body checked;
  Body fast;                ///< It is `checked` again where a second body would gain little.
  std::uint64_t flags = 0;  ///< The `abi::KernelFlags` that say how to share out its work.
  std::uint64_t scratch_bytes = 0;
  std::uint64_t scratch_bytes_per_item = 0;
};

/// Chooses the width of each body; without `fast` there is only a scalar one.
/// A grid kernel must have been through `passes::converge`. Symbols start with `name`.
Plan plan(const Code& checked, const Code& fast, const Target& target, const std::string& name, std::uint64_t flags);

void lower_kernel(llvm::Module& module, const Plan& plan, bool debug_info);

/// Defines an `abi::Guard`.
llvm::Function* lower_guard(llvm::Module& module, const Code& guard, const std::string& symbol);

llvm::Function* declare_body(llvm::Module& module, const std::string& symbol);

}  // namespace dc::simd
