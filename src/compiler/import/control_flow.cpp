// Structures control flow by a walk of the dominator tree, after Ramsey's "Beyond Relooper". Unlike there, every block
// outside a loop is emitted after that loop, so that items meet again before they run it.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "compiler/import/import.hpp"
#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"
#include "dotcompute/detail/attempt.hpp"

namespace dc::compiler {

using ir::Op;
using llvm::BasicBlock;

constexpr std::size_t caught_words = sizeof(detail::Caught) / 8;

Importer::Importer(llvm::Function& source, const KernelSource& kernel, const LibraryTest& is_library, ir::Kind kind)
    : source_(source),
      kernel_(kernel),
      is_library_(is_library),
      layout_(source.getDataLayout()),
      points_to_(source, kernel, result_),
      dominators_(source),
      loops_(dominators_),
      handlers_(find_handlers(source)) {
  result_.name = kernel.name;
  result_.kind = kind;
  result_.fast_math = (kernel.flags & abi::fast_math) != 0;
  result_.argument_bytes = kernel.argument_bytes;
}

ir::Function Importer::run() {
  if (result_.kind == ir::Kind::Helper) {
    for (const llvm::Argument& argument : source_.args()) {
      values_[&argument] = {result_.add_param(nullptr, pieces(argument.getType()).front().type)};
    }
  }
  assign_followers();
  emit_tree(&source_.getEntryBlock());
  return std::move(result_);
}

bool Importer::is_handler(const BasicBlock* block) const {
  return llvm::is_contained(llvm::make_second_range(handlers_), block);
}

void Importer::assign_followers() {
  for (BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&source_)) {
    if (block->isEntryBlock()) continue;
    BasicBlock* dominator = dominators_[block]->getIDom()->getBlock();
    const auto is_forward = [&](BasicBlock* from) { return !dominators_.dominates(block, from); };
    // Each check in an attempt leads to its handler too.
    const bool merges = llvm::count_if(llvm::predecessors(block), is_forward) > 1 || is_handler(block);
    if (!merges && ends_in_fault(*block)) continue;  // A fault stays where it happens.
    const llvm::Loop* left = nullptr;
    for (const llvm::Loop* loop = loops_[dominator]; loop != nullptr && !loop->contains(block);
         loop = loop->getParentLoop())
      left = loop;
    if (left != nullptr) {
      after_loop_[left->getHeader()].push_back(block);
    } else if (merges) {
      after_branch_[dominator].push_back(block);
    }
  }
}

/// Emits `block`, whose phis are bound unless it heads a loop, and all that it dominates.
void Importer::emit_tree(BasicBlock* block) {
  if (!loops_.isLoopHeader(block)) return emit_block(block);
  const auto fill = [&](Node* loop) {
    repeat_at_[block] = loop;
    bind_phis(block, loop->params);
    b_.fill(loop, 0, [&] { emit_block(block); });
  };
  emit_followed_by(after_loop_.lookup(block), Op::Loop, fill, edge_values(loops_[block]->getLoopPredecessor(), block));
}

/// Emits a construct that is followed by the first of `followers`, inside a block for each of the others.
void Importer::emit_followed_by(Blocks followers, Op innermost, const std::function<void(Node*)>& fill,
                                std::vector<Node*> operands) {
  if (followers.empty()) {  // An endless loop.
    fill(b_.construct(innermost, std::move(operands)));
    return emit_return(source_.getReturnType()->isVoidTy() ? nullptr : llvm::PoisonValue::get(source_.getReturnType()));
  }
  BasicBlock* next = followers.back();
  const bool is_innermost = followers.size() == 1;
  Node* construct = is_innermost ? b_.construct(innermost, operands) : b_.construct(Op::Block);
  for (const llvm::PHINode& phi : next->phis()) {
    current_ = &phi;
    for (const Piece& piece : merge_pieces(phi)) result_.add_result(construct, piece.type);
  }
  const bool catches = is_handler(next);
  while (catches && construct->results.size() < caught_words) result_.add_result(construct, ir::Type::I64);
  exit_to_[next] = construct;
  if (is_innermost) {
    fill(construct);
  } else {
    b_.fill(construct, 0, [&] { emit_followed_by(followers.drop_back(), innermost, fill, std::move(operands)); });
  }
  bind_phis(next, construct->results);
  if (catches) caught_.assign(construct->results.begin(), construct->results.end());
  emit_tree(next);
}

void Importer::emit_block(BasicBlock* block) {
  for (const llvm::Instruction& instruction : *block) {
    if (!llvm::isa<llvm::PHINode>(instruction)) visit(instruction);
    if (b_.terminated()) return;
  }
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
  if (branch == nullptr) {
    const auto* leave = llvm::dyn_cast<llvm::ReturnInst>(block->getTerminator());
    if (leave == nullptr) refuse(*current_, "jumps to a computed label; use a switch");
    return emit_return(leave->getReturnValue());
  }
  if (branch->isUnconditional()) return emit_branch(block, branch->getSuccessor(0));

  Node* condition = scalar(branch->getCondition());
  const auto take = [&](unsigned side) { return [=, this] { emit_branch(block, branch->getSuccessor(side)); }; };
  if (const auto merges = after_branch_.lookup(block); !merges.empty()) {
    const auto fill = [&](Node* choice) {
      b_.fill(choice, 0, take(0));
      b_.fill(choice, 1, take(1));
    };
    return emit_followed_by(merges, Op::If, fill, {condition});
  }
  // The two sides never meet, so only one is nested: the one that leaves soonest.
  const auto weight = [&](unsigned side) -> std::size_t {
    BasicBlock* next = branch->getSuccessor(side);
    if (exit_to_.contains(next)) return 0;
    if (repeat_at_.contains(next)) return SIZE_MAX;
    if (ends_in_fault(*next)) return 0;
    llvm::SmallVector<BasicBlock*> below;
    dominators_.getDescendants(next, below);
    const auto repeats = [&](BasicBlock* inner) {
      return loops_[block] != nullptr && inner == loops_[block]->getLoopLatch();
    };
    return llvm::any_of(below, repeats) ? SIZE_MAX : below.size();
  };
  const unsigned nested = weight(0) <= weight(1) ? 0 : 1;
  b_.when(nested == 0 ? condition : b_.negate(condition), take(nested));
  take(1 - nested)();
}

void Importer::emit_branch(BasicBlock* from, BasicBlock* to) {
  if (dominators_.dominates(to, from)) return b_.repeat(repeat_at_.lookup(to), edge_values(from, to));
  if (Node* construct = exit_to_.lookup(to)) return b_.exit(construct, edge_values(from, to));
  if (!loops_.isLoopHeader(to)) bind_phis(to, edge_values(from, to));
  emit_tree(to);
}

void Importer::emit_return(const llvm::Value* value) {
  b_.emit(Op::Return, ir::Type::Void, value != nullptr ? std::vector{scalar(value)} : std::vector<Node*>{});
}

std::vector<ir::Node*> Importer::edge_values(BasicBlock* from, BasicBlock* to) {
  if (is_handler(to)) return std::vector(caught_words, b_.i64(0));  // The branch of an attempt never goes this way.
  std::vector<Node*> values;
  for (const llvm::PHINode& phi : to->phis()) {
    current_ = &phi;
    llvm::append_range(values, merge_input(phi, phi.getIncomingValueForBlock(from)));
  }
  return values;
}

void Importer::bind_phis(BasicBlock* block, const std::vector<Node*>& values) {
  auto next = values.begin();
  for (const llvm::PHINode& phi : block->phis()) {
    const auto count = static_cast<std::ptrdiff_t>(merge_pieces(phi).size());
    values_[&phi] = Parts(next, next + count);
    if (count == 1 && (*next)->target != nullptr && (*next)->name.empty())
      (*next)->name = phi.getName().split('.').first;
    next += count;
  }
}

ir::Function import_kernel(llvm::Function& entry, const KernelSource& kernel, const LibraryTest& is_library) {
  return Importer(entry, kernel, is_library,
                  (kernel.flags & abi::grid_kernel) != 0 ? ir::Kind::Grid : ir::Kind::ForEach)
      .run();
}

ir::Function import_helper(llvm::Function& fn) {
  KernelSource helper;
  helper.name = fn.getName();
  return Importer(fn, helper, [](std::string_view) { return true; }, ir::Kind::Helper).run();
}

}  // namespace dc::compiler
