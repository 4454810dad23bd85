#include "compiler/prepare/attempts.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

struct Attempt {
  CallInst* begin;
  BasicBlock* handler;
  SetVector<BasicBlock*> blocks{};
};

bool is_end(const Instruction& instruction) { return callee_name(instruction) == "dc_attempt_end"; }

/// An attempt is all that the true side of its branch reaches before an end.
std::vector<Attempt> find_attempts(Function& fn) {
  std::vector<Attempt> attempts;
  for (Instruction& begin : instructions(fn)) {
    if (callee_name(begin) != "dc_attempt") continue;
    const auto* branch = cast<BranchInst>(begin.user_back());
    Attempt& attempt = attempts.emplace_back(Attempt{cast<CallInst>(&begin), branch->getSuccessor(1)});
    attempt.blocks.insert(branch->getSuccessor(0));
    for (std::size_t i = 0; i < attempt.blocks.size(); ++i) {
      if (any_of(*attempt.blocks[i], is_end)) continue;
      for (BasicBlock* next : successors(attempt.blocks[i])) {
        if (next != attempt.handler) attempt.blocks.insert(next);
      }
    }
  }
  return attempts;
}

/// Returns the variable that holds the steps that are left.
AllocaInst* count_steps(Function& fn, const Attempt& attempt) {
  IRBuilder<> builder(&fn.getEntryBlock().front());
  AllocaInst* steps = builder.CreateAlloca(builder.getInt64Ty());
  IRBuilder<>(attempt.begin).CreateStore(attempt.begin->getArgOperand(0), steps);
  const DominatorTree dominators(fn);
  const LoopInfo loops(dominators);
  for (BasicBlock* block : attempt.blocks) {
    if (const auto end = find_if(*block, is_end); end != block->end()) {
      end->replaceAllUsesWith(IRBuilder<>(&*end).CreateLoad(builder.getInt64Ty(), steps));
    }
    if (!loops.isLoopHeader(block)) continue;
    builder.SetInsertPoint(block, block->getFirstInsertionPt());
    builder.SetCurrentDebugLocation(loops[block]->getStartLoc());
    Value* left = builder.CreateLoad(builder.getInt64Ty(), steps);
    Value* spent = builder.CreateIsNull(left);
    StoreInst* step = builder.CreateStore(builder.CreateSub(left, builder.getInt64(1)), steps);
    replace_with_fault(*SplitBlockAndInsertIfThen(spent, step, true), out_of_steps);
  }
  return steps;
}

}  // namespace

void lower_attempts(Function& fn) {
  for (const WeakVH& handle : snapshot(fn)) {
    if (auto* end = cast<Instruction>(handle); is_end(*end)) end->getParent()->splitBasicBlock(end->getNextNode());
  }
  SmallVector<AllocaInst*> counters;
  for (const Attempt& attempt : find_attempts(fn)) counters.push_back(count_steps(fn, attempt));
  if (counters.empty()) return;
  for (const Attempt& attempt : find_attempts(fn)) {
    for (BasicBlock* block : attempt.blocks) {
      if (!isa<UnreachableInst>(block->getTerminator())) continue;
      if (!ends_in_fault(*block))
        replace_with_fault(*block->getTerminator(), "did something that C++ leaves undefined");
      ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(attempt.handler));
    }
  }
  DominatorTree dominators(fn);
  PromoteMemToReg(counters, dominators);
}

Handlers find_handlers(Function& fn) {
  Handlers handlers;
  for (const Attempt& attempt : find_attempts(fn)) {
    for (const BasicBlock* block : attempt.blocks) handlers[block] = attempt.handler;
  }
  return handlers;
}

bool ends_in_fault(const BasicBlock& block) {
  const Instruction* last = block.getTerminator()->getPrevNode();
  return last != nullptr && callee_name(*last) == "dc_fail";
}

}  // namespace dc::compiler
