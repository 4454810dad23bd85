#include "codegen/simd/overflow_tests.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace dc::simd {
namespace {

using namespace llvm;
using namespace PatternMatch;

/// The sum, difference or product that overflows if `left predicate right`, in the forms that the importer writes.
BinaryOperator* tested_by(Value* left, CmpInst::Predicate predicate, Value* right) {
  BinaryOperator* result = nullptr;
  Value* x = nullptr;
  Value* y = nullptr;
  const auto sign_changed = [&](auto operation) {
    return m_c_Xor(m_CombineAnd(m_BinOp(result), operation), m_Deferred(x));
  };
  const auto is_negative = [&](auto value) {
    return predicate == CmpInst::ICMP_SLT && match(right, m_Zero()) && match(left, value);
  };
  if (is_negative(m_c_And(sign_changed(m_c_Add(m_Value(x), m_Value(y))),
                          m_c_Xor(m_c_Add(m_Deferred(x), m_Deferred(y)), m_Deferred(y)))) ||
      is_negative(m_c_And(sign_changed(m_Sub(m_Value(x), m_Value(y))), m_c_Xor(m_Deferred(x), m_Deferred(y))))) {
    return result;
  }

  const auto sign = [](auto value) { return m_AShr(value, m_SpecificInt(63)); };
  if (predicate != CmpInst::ICMP_NE ||
      !match(right, sign(m_CombineAnd(m_BinOp(result), m_Mul(m_Value(x), m_Value(y))))))
    return nullptr;
  const auto unsigned_high = m_Trunc(m_LShr(m_c_Mul(m_ZExt(m_Specific(x)), m_ZExt(m_Specific(y))), m_SpecificInt(64)));
  const auto correction = [&](Value* a, Value* b) { return m_c_And(sign(m_Specific(a)), m_Specific(b)); };
  const auto is_corrected = [&](Value* a, Value* b) {
    return match(left, m_Sub(m_Sub(unsigned_high, correction(a, b)), correction(b, a)));
  };
  return (is_corrected(x, y) || is_corrected(y, x)) && result->getType()->isIntegerTy(64) ? result : nullptr;
}

struct Test {
  ICmpInst* compare;
  BinaryOperator* result;
  bool is_negated;
};

std::optional<Test> as_test(ICmpInst& compare) {
  for (const bool is_negated : {false, true}) {
    const CmpInst::Predicate predicate = is_negated ? compare.getInversePredicate() : compare.getPredicate();
    BinaryOperator* result = tested_by(compare.getOperand(0), predicate, compare.getOperand(1));
    if (result == nullptr)
      result = tested_by(compare.getOperand(1), CmpInst::getSwappedPredicate(predicate), compare.getOperand(0));
    if (result != nullptr) return Test{&compare, result, is_negated};
  }
  return std::nullopt;
}

}  // namespace

void restore_overflow_tests(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    SmallVector<Test> tests;
    for (Instruction& instruction : instructions(function)) {
      auto* compare = dyn_cast<ICmpInst>(&instruction);
      if (const auto test = compare != nullptr ? as_test(*compare) : std::nullopt) tests.push_back(*test);
    }
    for (const auto& [compare, result, is_negated] : tests) {
      IRBuilder<> builder(result);
      const Intrinsic::ID id = result->getOpcode() == Instruction::Add   ? Intrinsic::sadd_with_overflow
                               : result->getOpcode() == Instruction::Sub ? Intrinsic::ssub_with_overflow
                                                                         : Intrinsic::smul_with_overflow;
      Value* both = builder.CreateBinaryIntrinsic(id, result->getOperand(0), result->getOperand(1));
      result->replaceAllUsesWith(builder.CreateExtractValue(both, 0));
      Value* overflows = builder.CreateExtractValue(both, 1);
      compare->replaceAllUsesWith(is_negated ? builder.CreateNot(overflows) : overflows);
    }
  }
}

}  // namespace dc::simd
