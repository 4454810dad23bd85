#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

/// A read past the end of a table is left for the importer, which makes it a fault.
Constant* read_table(LoadInst& load) {
  const DataLayout& layout = load.getDataLayout();
  APInt offset(64, 0);
  auto* table =
      dyn_cast<GlobalVariable>(load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (table == nullptr || !table->isConstant() || !table->hasInitializer() || !offset.isIntN(48)) return nullptr;
  const std::uint64_t end = offset.getZExtValue() + layout.getTypeStoreSize(load.getType());
  if (end > layout.getTypeAllocSize(table->getValueType())) return nullptr;
  return ConstantFoldLoadFromConst(table->getInitializer(), load.getType(), offset, layout);
}

/// `<random>` takes the logarithms of `long double` constants to count an engine's bits.
Constant* take_logarithm(const CallInst& call) {
  const StringRef name = callee_name(call);
  if (name != "logl" && !name.starts_with("llvm.log.")) return nullptr;
  const auto* argument = dyn_cast<ConstantFP>(call.getArgOperand(0));
  if (argument == nullptr) return nullptr;
  std::array<char, 64> text{};
  argument->getValue().convertToHexString(text.data(), 0, false, APFloat::rmNearestTiesToEven);
  return ConstantFP::get(call.getType(), fmt::format("{:a}", std::log(std::strtold(text.data(), nullptr))));
}

/// The difference or the order of two pointers at known offsets from one base. LLVM folds these only where it may
/// assume that they are in range.
Constant* relate_pointers(const Instruction& instruction) {
  const auto* compare = dyn_cast<ICmpInst>(&instruction);
  if (compare == nullptr && instruction.getOpcode() != Instruction::Sub) return nullptr;
  std::array<const Value*, 2> bases{};
  std::array offsets{APInt(64, 0), APInt(64, 0)};
  for (const unsigned i : {0, 1}) {
    const Value* side = instruction.getOperand(i);
    if (const auto* number = dyn_cast<PtrToIntOperator>(side); number != nullptr && side->getType()->isIntegerTy(64))
      side = number->getPointerOperand();
    if (!side->getType()->isPointerTy()) return nullptr;
    bases[i] = side->stripAndAccumulateConstantOffsets(instruction.getDataLayout(), offsets[i], true);
  }
  if (bases[0] != bases[1]) return nullptr;
  if (compare == nullptr) return ConstantInt::get(instruction.getType(), offsets[0] - offsets[1]);
  return ConstantInt::getBool(instruction.getType(),
                              ICmpInst::compare(offsets[0], offsets[1], compare->getSignedPredicate()));
}

/// Whether these are the size and the data of one handle in the argument block.
bool is_whole_argument(const Value* size, const Value* data, const DataLayout& layout) {
  if (!isa<LoadInst>(size) || !isa<LoadInst>(data)) return false;
  const Value* handle = getLoadStorePointerOperand(data);
  const auto* block = dyn_cast<Argument>(getUnderlyingObject(handle));
  return block != nullptr && block->onlyReadsMemory() &&
         getLoadStorePointerOperand(size)->getPointerOffsetFrom(handle, layout) == 8;
}

bool is_needless_check(const CallInst& call) {
  const auto known = [&](unsigned i) { return dyn_cast<ConstantInt>(call.getArgOperand(i)); };
  if (callee_name(call) == "dc_assert") return known(0) != nullptr && known(0)->isOne();
  const bool is_element = callee_name(call) == "dc_check_element";
  if (is_element && is_whole_argument(call.getArgOperand(1), call.getArgOperand(2), call.getDataLayout())) return true;
  return (is_element || callee_name(call) == "dc_check_index") && known(0) != nullptr && known(1) != nullptr &&
         known(0)->getZExtValue() < known(1)->getZExtValue();
}

}  // namespace

bool fold_constants(Function& fn) {
  bool changed = false;
  for (BasicBlock& block : fn) {
    for (Instruction& instruction : make_early_inc_range(block)) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      Constant* value = call != nullptr ? take_logarithm(*call) : relate_pointers(instruction);
      if (auto* load = dyn_cast<LoadInst>(&instruction)) value = read_table(*load);
      if (value != nullptr) instruction.replaceAllUsesWith(value);
      if (value == nullptr && (call == nullptr || !is_needless_check(*call))) continue;
      instruction.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace dc::compiler
