#include "codegen/simd/vectors.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace dc::simd {

using namespace llvm;

Vectors::Vectors(Function& fn, const Target& target, unsigned lanes)
    : IRBuilder(BasicBlock::Create(fn.getContext(), "entry", &fn)), target(target), lanes(lanes), fn_(fn) {}

Type* Vectors::scalar_type(ir::Type type) {
  if (type == ir::Type::F32) return getFloatTy();
  return type == ir::Type::F64 ? getDoubleTy() : getIntNTy(ir::bit_width(type));
}

Type* Vectors::vector_type(ir::Type type) {
  const bool widens = type == ir::Type::Bool && !target.has_masks;
  return FixedVectorType::get(
      widens ? getIntNTy(std::clamp(4 * target.register_bits / lanes, 8U, 32U)) : scalar_type(type), lanes);
}

Value* Vectors::splat(Value* scalar) {
  if (scalar->getType()->isIntegerTy(1)) return CreateSelect(scalar, all_lanes(), no_lanes());
  return CreateVectorSplat(lanes, scalar);
}

Constant* Vectors::ramp(Type* element, std::int64_t stride) {
  SmallVector<Constant*, 64> steps;
  for (unsigned lane = 0; lane < lanes; ++lane) steps.push_back(ConstantInt::getSigned(element, lane * stride));
  return ConstantVector::get(steps);
}

Value* Vectors::shuffle(Value* vector, unsigned count, function_ref<int(int)> source) {
  SmallVector<int, 64> picks;
  for (unsigned i = 0; i < count; ++i) picks.push_back(source(static_cast<int>(i)));
  const int width = static_cast<int>(cast<FixedVectorType>(vector->getType())->getNumElements());
  if (all_of(picks, [&](int pick) { return pick < width; })) return CreateShuffleVector(vector, picks);
  return CreateShuffleVector(vector, Constant::getNullValue(vector->getType()), picks);
}

Value* Vectors::to_mask(Value* bools) {
  return bools->getType()->isVectorTy() ? CreateSExt(bools, vector_type(ir::Type::Bool)) : bools;
}

Value* Vectors::to_bools(Value* mask) {
  if (mask == nullptr) mask = all_lanes();
  if (auto* widened = dyn_cast<SExtInst>(mask); widened != nullptr && widened->getParent() == GetInsertBlock())
    return widened->getOperand(0);
  return mask->getType()->isIntOrIntVectorTy(1) ? mask : CreateIsNeg(mask);
}

Value* Vectors::to_bits(Value* mask) {
  if (auto* cast = dyn_cast_or_null<BitCastInst>(mask); cast != nullptr && cast->getSrcTy()->isIntegerTy())
    return cast->getOperand(0);
  return mask != nullptr ? CreateBitCast(to_bools(mask), getIntNTy(lanes))
                         : Constant::getAllOnesValue(getIntNTy(lanes));
}

Value* Vectors::lanes_below(Value* count) {
  count = CreateBinaryIntrinsic(Intrinsic::smin, CreateBinaryIntrinsic(Intrinsic::smax, count, getInt64(0)),
                                getInt64(lanes));
  if (target.has_masks && lanes < 64) {
    return CreateBitCast(CreateTrunc(CreateNot(CreateShl(getInt64(UINT64_MAX), count)), getIntNTy(lanes)),
                         vector_type(ir::Type::Bool));
  }
  Type* element = target.has_masks ? getInt8Ty() : vector_type(ir::Type::Bool)->getScalarType();
  return to_mask(CreateICmpSLT(ramp(element, 1), splat(CreateTrunc(count, element))));
}

Value* Vectors::first_lane(Value* mask) {
  return mask != nullptr ? CreateBinaryIntrinsic(Intrinsic::cttz, CreateZExt(to_bits(mask), getInt64Ty()), getTrue())
                         : getInt64(0);
}

Value* Vectors::sum(Value* mask, Value* vector) {
  Constant* zero = ConstantExpr::getBinOpIdentity(
      vector->getType()->isFPOrFPVectorTy() ? Instruction::FAdd : Instruction::Add, vector->getType());
  vector = blend(mask, vector, zero);
  if (!vector->getType()->isFPOrFPVectorTy()) return CreateAddReduce(vector);
  CallInst* total = CreateFAddReduce(zero->getSplatValue(), vector);
  total->setHasAllowReassoc(true);
  return total;
}

AllocaInst* Vectors::allocate(Type* type) {
  return IRBuilder<>(&fn_.getEntryBlock(), fn_.getEntryBlock().begin()).CreateAlloca(type);
}

AllocaInst* Vectors::variable(Type* type) { return variables_.emplace_back(allocate(type)); }

void Vectors::promote_variables() {
  EliminateUnreachableBlocks(fn_);
  DominatorTree dominators(fn_);
  PromoteMemToReg(variables_, dominators);
}

BasicBlock* Vectors::block(const char* name) { return BasicBlock::Create(getContext(), name, &fn_); }

void Vectors::continue_at(BasicBlock* next) {
  if (GetInsertBlock()->getTerminator() == nullptr) CreateBr(next);
  next->moveAfter(GetInsertBlock());
  SetInsertPoint(next);
}

void Vectors::continue_if(Value* condition, BasicBlock* elsewhere) {
  BasicBlock* next = block();
  CreateCondBr(condition, next, elsewhere);
  continue_at(next);
}

void Vectors::rarely(Value* condition, Body body) {
  usually(CreateNot(condition), [] { return Values(); }, [&] { return body(), Values(); });
}

Values Vectors::usually(Value* condition, function_ref<Values()> common, function_ref<Values()> rare) {
  const auto counted = [&] {
    const llvm::SaveAndRestore inside(is_rare_, true);
    return rare();
  };
  return branch(condition, common, counted, MDBuilder(getContext()).createBranchWeights(1000, 1));
}

Values Vectors::branch(Value* condition, function_ref<Values()> then, function_ref<Values()> otherwise,
                       MDNode* weights) {
  if (condition == getTrue()) return then();
  if (condition == getFalse()) return otherwise();
  const std::array sides{block(), block()};
  BasicBlock* end = block();
  CreateCondBr(condition, sides[0], sides[1], weights);
  SmallVector<AllocaInst*> merged;
  for (BasicBlock* side : sides) {
    continue_at(side);
    scoped([&] {
      const Values values = side == sides[0] ? then() : otherwise();
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (merged.size() <= i) merged.push_back(variable(values[i]->getType()));
        CreateStore(values[i], merged[i]);
      }
    });
    if (GetInsertBlock()->getTerminator() == nullptr) CreateBr(end);
  }
  continue_at(end);
  return map_to_vector<4>(merged, [&](AllocaInst* value) { return get(value); });
}

void Vectors::count(Value* begin, Value* end, std::uint64_t step, function_ref<void(Value*)> body) {
  if (begin == getInt64(0) && end == getInt64(1)) return scoped([&] { body(begin); });
  AllocaInst* counter = variable(getInt64Ty());
  CreateStore(begin, counter);
  BasicBlock* header = block("count");
  continue_at(header);
  Value* now = get(counter);
  scoped([&] { body(now); });
  Value* next = CreateNSWAdd(now, getInt64(step));
  CreateStore(next, counter);
  BasicBlock* after = block();
  CreateCondBr(CreateICmpSLT(next, end), header, after);
  continue_at(after);
}

Vectors::Spill Vectors::spill(Value* value, unsigned slot) {
  if (!value->getType()->isVectorTy()) return {nullptr, value->getType(), value};
  while (slots_.size() <= slot) {
    slots_.push_back(allocate(ArrayType::get(getInt64Ty(), lanes)));
    slots_.back()->setAlignment(Align(64));
  }
  CreateAlignedStore(value, slots_[slot], Align(64));
  return {slots_[slot], value->getType()->getScalarType(), nullptr};
}

Value* Vectors::for_lanes(Value* mask, const Values& operands, Value* results,
                          function_ref<Value*(const Values&, Value*)> body) {
  if (lanes == 1) return body(operands, getInt64(0));
  SmallVector<Spill> spills;
  for (Value* operand : operands) {
    // A scalar load extends for free.
    if (auto* widened = dyn_cast<ZExtInst>(operand); widened != nullptr && !widened->getSrcTy()->isIntOrIntVectorTy(1))
      operand = widened->getOperand(0);
    spills.push_back(spill(operand, spills.size() + 1));
  }
  const Spill output = results != nullptr ? spill(results, 0) : Spill{};
  const auto run = [&](Value* lane) {
    Values scalars;
    for (const auto [operand, spilled] : zip(operands, spills))
      scalars.push_back(CreateZExt(get_lane(spilled, lane), operand->getType()->getScalarType()));
    Value* result = body(scalars, lane);
    if (results != nullptr) CreateStore(result, lane_address(output, lane));
  };
  if (mask == nullptr) {
    const unsigned unrolled = is_rare_ ? 1 : std::min(lanes, 32U);
    count(getInt64(0), getInt64(lanes), unrolled, [&](Value* lane) {
      for (unsigned i = 0; i < unrolled; ++i) run(CreateAdd(lane, getInt64(i), "", true, true));
    });
  } else {
    AllocaInst* left = variable(getInt64Ty());
    CreateStore(CreateZExt(to_bits(mask), getInt64Ty()), left);
    BasicBlock* header = block("lanes");
    BasicBlock* after = block();
    continue_at(header);
    Value* bits = get(left);
    continue_if(CreateIsNotNull(bits), after);
    scoped([&] { run(CreateBinaryIntrinsic(Intrinsic::cttz, bits, getTrue())); });
    CreateStore(CreateAnd(bits, CreateSub(bits, getInt64(1))), left);
    CreateBr(header);
    continue_at(after);
  }
  return results != nullptr ? CreateAlignedLoad(results->getType(), output.address, Align(64)) : nullptr;
}

void Vectors::scoped(Body body) {
  const std::size_t outer = std::exchange(scope_, open_.size());
  open_.push_back(true);
  body();
  open_[std::exchange(scope_, outer)] = false;
}

}  // namespace dc::simd
