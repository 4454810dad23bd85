#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

#include <set>

#include "compiler/kernel.hpp"
#include "ir/ir.hpp"

namespace dc::compiler {

/// Where a pointer can point.
struct Targets {
  std::set<std::uint32_t> roots;
  bool may_be_null = false;
  /// Its offset in the root is a multiple of this; 0 if it is always the root's start.
  std::uint64_t granule = 0;

  /// It may come from memory or from a number, as a virtual address, whose upper bits say which root it is in.
  bool is_address = false;

  /// Such a pointer is just an offset. Any other that is not an address is the number of a root, and an offset.
  [[nodiscard]] bool is_static() const { return roots.size() == 1 && !may_be_null; }
  bool operator==(const Targets&) const = default;
};

/// Finds the roots of a function, adds them to `result`, and says which of them each pointer can be in.
class PointsTo {
 public:
  PointsTo(const llvm::Function& fn, const KernelSource& kernel, ir::Function& result);

  /// `user` is where an unusable global is reported.
  Targets of(const llvm::Value* pointer, const llvm::Instruction& user);

  /// The buffer whose address `load` reads from the argument block, if it reads one.
  [[nodiscard]] std::optional<std::uint32_t> buffer_read_by(const llvm::LoadInst& load) const;

  /// Whether a pointer into any root is ever stored or turned into a number.
  [[nodiscard]] bool any_escapes() const { return !escaped_.roots.empty(); }

 private:
  Targets derive(const llvm::Value* pointer, const llvm::Instruction& user);
  void note_escapes(const llvm::Instruction& instruction);
  std::uint32_t root_for(const llvm::Value* key, const std::function<ir::Root()>& describe);
  std::uint32_t table_root(const llvm::GlobalVariable& table, const llvm::Instruction& user);
  std::uint32_t group_root(const llvm::CallInst& call);
  void write_bytes(const llvm::Constant* value, std::uint32_t root, std::uint64_t offset,
                   const llvm::Instruction& user);

  const llvm::DataLayout& layout_;
  const KernelSource& kernel_;
  ir::Function& result_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> roots_;
  llvm::DenseMap<const llvm::Value*, Targets> merged_;                     ///< Of each phi.
  Targets escaped_{.roots = {}, .may_be_null = true, .is_address = true};  ///< Of a pointer that is read from memory.
};

}  // namespace dc::compiler
