#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/prepare/passes.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

// In instructions after unrolling.
constexpr std::size_t short_loop = 320;
constexpr std::size_t worthwhile_loop = 4096;

/// Whether `address` is in a small local array, at a place that `loop` counts through.
bool counts_through_local(Value* address, const Loop& loop, ScalarEvolution& evolution) {
  const auto* local = dyn_cast<AllocaInst>(getUnderlyingObject(address));
  return local != nullptr && local->getAllocationSize(local->getDataLayout()).value_or(TypeSize::getZero()) <= 512 &&
         evolution.hasComputableLoopEvolution(evolution.getSCEV(address), &loop);
}

bool should_unroll(const Loop& loop, unsigned trips, ScalarEvolution& evolution) {
  const TransformationMode request = hasUnrollTransformation(&loop);
  if (trips == 0 || request == TM_SuppressedByUser) return false;
  std::size_t size = 0;
  bool frees_local = false;
  bool meets = false;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      size += isa<PHINode, BranchInst, GetElementPtrInst>(instruction) ? 0 : 1;
      if (const auto* call = dyn_cast<CallInst>(&instruction)) meets |= call->isConvergent();
      if (isa<GetElementPtrInst>(instruction)) frees_local |= counts_through_local(&instruction, loop, evolution);
    }
  }
  // A loop that is not rotated runs its test once more than its body.
  size *= std::max(trips - 1, 1U);
  if (request == TM_ForcedByUser || (frees_local && trips <= 65)) return size <= worthwhile_loop;
  // Each barrier becomes a loop of its own on the CPU, so of those loops only a small tree is worth it.
  return loop.isInnermost() && size <= (meets ? short_loop / 2 : short_loop) && trips <= 10;
}

}  // namespace

bool unroll_loops(Function& fn, FunctionAnalysisManager& analyses) {
  analyses.invalidate(fn, LoopSimplifyPass().run(fn, analyses));
  analyses.invalidate(fn, LCSSAPass().run(fn, analyses));
  LoopInfo& loops = analyses.getResult<LoopAnalysis>(fn);
  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(fn);
  bool changed = false;
  SmallPtrSet<const Loop*, 4> grown;  // These are sized up again once what was unrolled in them has been simplified.
  const auto outermost_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outermost_first)) {
    const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    if (grown.contains(loop) || !should_unroll(*loop, trips, evolution)) continue;
    for (const Loop* outer = loop->getParentLoop(); outer != nullptr; outer = outer->getParentLoop())
      grown.insert(outer);
    UnrollLoopOptions options{};
    options.Count = trips;
    options.Force = true;
    changed |=
        UnrollLoop(loop, options, &loops, &evolution, &analyses.getResult<DominatorTreeAnalysis>(fn),
                   &analyses.getResult<AssumptionAnalysis>(fn), &analyses.getResult<TargetIRAnalysis>(fn),
                   &analyses.getResult<OptimizationRemarkEmitterAnalysis>(fn), true) != LoopUnrollResult::Unmodified;
  }
  analyses.invalidate(fn, PreservedAnalyses::none());
  return changed;
}

}  // namespace dc::compiler
