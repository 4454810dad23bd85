#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

/// What a function does with the address of one local variable.
struct Uses {
  Instruction* stray = nullptr;  ///< An access that is certainly outside it.
  bool unknown_offsets = false;
  bool escapes = false;
  SmallVector<Instruction*> writes;
};

/// The bytes that `use` reads or writes, if it is the address of an access with a known size.
std::optional<std::uint64_t> accessed_bytes(const Use& use, const DataLayout& layout) {
  User* user = use.getUser();
  if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
    return layout.getTypeStoreSize(getLoadStoreType(user));
  }
  const auto* copy = dyn_cast<MemIntrinsic>(user);
  const auto* length = copy != nullptr ? dyn_cast<ConstantInt>(copy->getLength()) : nullptr;
  return length != nullptr ? std::optional(length->getZExtValue()) : std::nullopt;
}

Uses find_uses(AllocaInst& local, std::uint64_t size) {
  const DataLayout& layout = local.getDataLayout();
  Uses uses;
  SmallPtrSet<Value*, 16> seen;
  SmallVector<std::pair<Value*, std::optional<APInt>>> work{{&local, APInt(64, 0)}};
  while (!work.empty()) {
    const auto [pointer, offset] = work.pop_back_val();
    if (!seen.insert(pointer).second) continue;
    uses.unknown_offsets |= !offset;
    for (const Use& use : pointer->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (const auto* element = dyn_cast<GetElementPtrInst>(user)) {
        std::optional<APInt> further = offset;
        if (further && !element->accumulateConstantOffset(layout, *further)) further.reset();
        work.emplace_back(user, further);
      } else if (isa<PHINode, SelectInst>(user)) {
        work.emplace_back(user, std::nullopt);
      } else if (const auto bytes = accessed_bytes(use, layout)) {
        if (offset && *bytes != 0 && (offset->ugt(size) || *bytes > size - offset->getZExtValue())) uses.stray = user;
        if (isa<StoreInst>(user) || (isa<MemIntrinsic>(user) && use.getOperandNo() == 0)) uses.writes.push_back(user);
      } else if (!isa<ICmpInst>(user)) {
        uses.escapes = true;
      }
    }
  }
  return uses;
}

/// Reads a local `const` array from the table or the arguments that it copies, so that no item builds one of its own.
bool forward_copy(AllocaInst& local, std::uint64_t size, const Uses& uses) {
  auto* copy = !uses.escapes && uses.writes.size() == 1 ? dyn_cast<MemCpyInst>(uses.writes[0]) : nullptr;
  if (copy == nullptr || copy->getDest() != &local || cast<ConstantInt>(copy->getLength())->getZExtValue() != size)
    return false;
  APInt offset(64, 0);
  Value* origin = copy->getSource()->stripAndAccumulateConstantOffsets(local.getDataLayout(), offset, true);
  const auto* table = dyn_cast<GlobalVariable>(origin);
  const auto* arguments = dyn_cast<Argument>(origin);
  const bool never_changes =
      table != nullptr ? table->isConstant() : arguments != nullptr && arguments->onlyReadsMemory();
  if (!never_changes) return false;
  if (commonAlignment(origin->getPointerAlignment(local.getDataLayout()), offset.getZExtValue()) < local.getAlign())
    return false;
  copy->eraseFromParent();
  IRBuilder<> builder(&local);
  local.replaceAllUsesWith(builder.CreatePtrAdd(origin, builder.getInt(offset)));
  local.eraseFromParent();
  return true;
}

/// Reads each side of a chosen address where it is chosen. `std::min` and its kin return references, and the variables
/// that they choose between can only become values after this.
bool split_choice(LoadInst& load) {
  APInt offset(64, 0);
  Value* base = load.getPointerOperand()->stripAndAccumulateConstantOffsets(load.getDataLayout(), offset, true);
  if (!load.isSimple() || !isa<SelectInst, PHINode>(base)) return false;
  const auto read_at_end = [&](BasicBlock* block, Value* address) {
    IRBuilder<> builder(block->getTerminator());
    builder.SetCurrentDebugLocation(load.getDebugLoc());
    return builder.CreateAlignedLoad(load.getType(), builder.CreatePtrAdd(address, builder.getInt(offset)),
                                     load.getAlign());
  };
  SmallVector<std::pair<BasicBlock*, Value*>> sides;
  if (auto* choice = dyn_cast<SelectInst>(base)) {
    Instruction* then = nullptr;
    Instruction* otherwise = nullptr;
    SplitBlockAndInsertIfThenElse(choice->getCondition(), &load, &then, &otherwise);
    sides = {{then->getParent(), choice->getTrueValue()}, {otherwise->getParent(), choice->getFalseValue()}};
  } else {
    auto* phi = cast<PHINode>(base);
    BasicBlock* block = load.getParent();
    const auto is_local = [](Value* address) { return isa<AllocaInst>(getUnderlyingObject(address)); };
    const auto walks = [&](Value* address) { return getUnderlyingObject(address) == phi; };
    const auto interferes = [](const Instruction& before) { return before.mayHaveSideEffects(); };
    if (phi->getParent() != block || none_of(phi->incoming_values(), is_local) ||
        any_of(phi->incoming_values(), walks) || std::any_of(block->begin(), load.getIterator(), interferes) ||
        SmallPtrSet<BasicBlock*, 4>(phi->block_begin(), phi->block_end()).size() != phi->getNumIncomingValues()) {
      return false;
    }
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
      BasicBlock* from = phi->getIncomingBlock(i);
      sides.emplace_back(from->getSingleSuccessor() != nullptr ? from : SplitEdge(from, block),
                         phi->getIncomingValue(i));
    }
  }
  PHINode* merged = PHINode::Create(load.getType(), 2, "", load.getParent()->begin());
  for (const auto& [block, address] : sides) merged->addIncoming(read_at_end(block, address), block);
  merged->takeName(&load);
  load.replaceAllUsesWith(merged);
  RecursivelyDeleteTriviallyDeadInstructions(&load);
  return true;
}

std::size_t count_locals(const Function& fn) {
  return count_if(fn.getEntryBlock(), [](const Instruction& instruction) { return isa<AllocaInst>(instruction); });
}

/// Runs SROA once, on only the variables whose every access is known to be inside them. Says whether to go on.
bool promote_once(Function& fn, FunctionAnalysisManager& analyses) {
  bool changed = false;
  for (const WeakVH& handle : snapshot(fn)) {
    if (auto* load = dyn_cast_or_null<LoadInst>(handle)) changed |= split_choice(*load);
  }
  SmallVector<WeakVH> pins;
  const FunctionCallee pin = fn.getParent()->getOrInsertFunction("dc_pin", Type::getVoidTy(fn.getContext()),
                                                                 PointerType::get(fn.getContext(), 0));
  for (const WeakVH& handle : snapshot(fn)) {
    auto* local = dyn_cast_or_null<AllocaInst>(handle);
    if (local == nullptr || !local->isStaticAlloca()) continue;
    const std::uint64_t size = local->getAllocationSize(fn.getDataLayout()).value_or(TypeSize::getZero());
    const Uses uses = find_uses(*local, size);
    if (uses.stray != nullptr) {
      replace_with_fault(*uses.stray, "access outside a local variable of " + std::to_string(size) + " bytes");
      changed = true;
    } else if (uses.unknown_offsets && forward_copy(*local, size, uses)) {
      changed = true;
      continue;
    }
    if (uses.stray != nullptr || uses.unknown_offsets || uses.escapes) {
      pins.emplace_back(IRBuilder<>(local->getNextNode()).CreateCall(pin, {local}));
    }
  }
  analyses.invalidate(fn, PreservedAnalyses::none());
  if (pins.size() < count_locals(fn))
    changed |= !SROAPass(SROAOptions::PreserveCFG).run(fn, analyses).areAllPreserved();
  for (const WeakVH& handle : pins) {
    if (auto* call = cast_or_null<Instruction>(handle)) call->eraseFromParent();
  }
  return changed;
}

}  // namespace

void promote_locals(Function& fn, FunctionAnalysisManager& analyses) {
  // Each round sees through one more level of reference. What is left after these many stays in memory.
  for (int round = 0; round < 12 && promote_once(fn, analyses); ++round) {
  }
  analyses.invalidate(fn, PreservedAnalyses::none());
}

}  // namespace dc::compiler
