// The state of one import. Its methods are spread over this folder by subject.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/import/pieces.hpp"
#include "compiler/import/points_to.hpp"
#include "compiler/prepare/attempts.hpp"

namespace dc::compiler {

/// A pointer as a sum, in bytes: where it started, plus its terms, plus a constant.
struct Pointer {
  struct Term {
    ir::Node* index;
    std::int64_t scale;
    bool bounded;  ///< The product is known to be far from wrapping.
  };

  Targets targets;
  /// The virtual address that it started at, and the granule of that. If null, it started at its one root.
  ir::Node* address = nullptr;
  std::uint64_t address_granule = 0;
  ir::Node* root_number = nullptr;  ///< The upper bits of `address`, where they are known apart from it.
  llvm::SmallVector<Term, 2> terms;
  std::int64_t constant = 0;
};

class Importer {
 public:
  Importer(llvm::Function& source, const KernelSource& kernel, const LibraryTest& is_library, ir::Kind kind);

  ir::Function run();

 private:
  using Node = ir::Node;
  using Blocks = llvm::ArrayRef<llvm::BasicBlock*>;

  // control_flow.cpp
  [[nodiscard]] bool is_handler(const llvm::BasicBlock* block) const;
  void assign_followers();
  void emit_tree(llvm::BasicBlock* block);
  void emit_followed_by(Blocks followers, ir::Op innermost, const std::function<void(Node*)>& fill,
                        std::vector<Node*> operands);
  void emit_block(llvm::BasicBlock* block);
  void emit_branch(llvm::BasicBlock* from, llvm::BasicBlock* to);
  void emit_return(const llvm::Value* value);
  std::vector<Node*> edge_values(llvm::BasicBlock* from, llvm::BasicBlock* to);
  void bind_phis(llvm::BasicBlock* block, const std::vector<Node*>& values);

  // values.cpp
  void visit(const llvm::Instruction& instruction);
  Pieces pieces(llvm::Type* type);
  Parts parts(const llvm::Value* value);
  Node* scalar(const llvm::Value* value) { return parts(value).front(); }
  Parts constant_parts(const llvm::Constant& constant);
  Parts translate(const llvm::Instruction& instruction);
  Parts rearrange(const llvm::Instruction& instruction);
  std::uint64_t site(abi::SiteKind kind, std::string text, std::string types = "");
  void check(Node* index, Node* extent, std::uint64_t site);
  void fault_unless(Node* condition, const std::string& reason);
  void fail(std::string reason);
  /// Leaves the attempt that the current instruction is in.
  void catch_fault(std::uint64_t site, Node* index, Node* extent);

  // arithmetic.cpp
  Parts arithmetic(const llvm::Instruction& instruction);
  Node* integer_arithmetic(unsigned opcode, Node* x, Node* y, int bits);
  Node* integer_compare(llvm::CmpInst::Predicate predicate, Node* x, Node* y, int bits);
  Node* float_compare(llvm::CmpInst::Predicate predicate, Node* x, Node* y);
  Node* convert(unsigned opcode, Node* x, const Piece& from, const Piece& to);
  Node* convert_float(Node* x, ir::Type to);
  Node* float_arithmetic(ir::Op op, std::vector<Node*> operands);

  // wide_integers.cpp
  Parts wide_arithmetic(const llvm::Instruction& instruction);

  // pointers.cpp
  Pointer pointer(const llvm::Value* value);
  Node* root_address(std::uint32_t root);
  Pointer in_root(Pointer p, std::uint32_t root);
  Node* sum(const Pointer& p, std::int64_t unit, std::int64_t constant);
  Node* stays_near(const Pointer& p);
  Node* saturated(const Pointer& p, std::int64_t unit);
  Node* address(const Pointer& p);
  Pieces merge_pieces(const llvm::Instruction& merge);
  Parts merge_input(const llvm::Instruction& merge, const llvm::Value* side);
  [[nodiscard]] bool is_in_buffer(const Pointer& p) const;
  Node* handle_word(const Pointer& p, std::size_t offset);
  Node* place_in_storage(const Pointer& p);
  Node* compare_pointers(const llvm::ICmpInst& compare);
  Node* subtract_pointers(const llvm::Instruction& instruction);

  // memory.cpp
  /// Emits an access, given its place and index. `Access::offset` is that of the first byte.
  using Transfer = std::function<Parts(ir::Access, Node*)>;
  /// Emits `each(the pointer in a root, that root)` for the root that `p` is in, or `otherwise` if it is in none.
  Parts in_each_root(const Pointer& p, const std::function<Parts(const Pointer&, std::uint32_t)>& each,
                     const std::function<Parts()>& otherwise);
  Parts access(const llvm::Value* where, std::uint64_t bytes, std::uint64_t alignment, bool writes,
               const Transfer& transfer);
  Parts access_root(const Pointer& p, std::uint32_t root, std::uint64_t bytes, std::uint64_t alignment, bool writes,
                    const Transfer& transfer);
  Node* root_bytes(std::uint32_t root);
  Parts peek(const llvm::Value* where);
  Parts load(const llvm::LoadInst& instruction);
  void store(const llvm::StoreInst& instruction);
  Parts atomic(ir::Op op, ir::AtomicMode mode, const llvm::Value* where, llvm::Type* type, const Parts& operands);
  Parts atomic(const llvm::Instruction& instruction);

  // calls.cpp
  Parts call(const llvm::CallInst& call);
  Parts builtin(const llvm::CallInst& call, llvm::StringRef name);
  Parts atomic_builtin(const llvm::CallInst& call, llvm::StringRef name);
  static std::uint64_t constant_argument(const llvm::CallInst& call, unsigned i);
  std::string string_argument(const llvm::CallInst& call, unsigned i);

  // low_level.cpp
  Parts ptx(const llvm::CallInst& call);
  Parts ptx_output(const llvm::CallInst& call);
  void named_barrier(const llvm::CallInst& call);
  Parts mma(const llvm::CallInst& call);

  // intrinsics.cpp
  Parts intrinsic(const llvm::IntrinsicInst& call);
  Parts intrinsic_lane(const llvm::IntrinsicInst& call, const std::vector<Node*>& operands);

  llvm::Function& source_;
  const KernelSource& kernel_;
  const LibraryTest& is_library_;
  const llvm::DataLayout& layout_;
  ir::Function result_;
  ir::Builder b_{result_};
  PointsTo points_to_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  Handlers handlers_;

  const llvm::Instruction* current_ = nullptr;
  Parts caught_;  ///< In a handler: the words of a `detail::Caught`.
  llvm::DenseMap<const llvm::Value*, Parts> values_;
  llvm::DenseMap<const llvm::DILocation*, ir::Location> locations_;
  /// The blocks that come after the construct that a block branches in, or after the loop that it heads; earliest
  /// first.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*>> after_branch_, after_loop_;
  /// The construct to leave, or the loop to repeat, in order to get to a block.
  llvm::DenseMap<const llvm::BasicBlock*, Node*> exit_to_, repeat_at_;
};

}  // namespace dc::compiler
