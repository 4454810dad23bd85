#include "codegen/simd/overflow_tests.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace dc::simd {
namespace {

using namespace llvm;
using namespace PatternMatch;

/// The sum, difference or product for which `test` is true if it overflows, in the forms that the importer writes.
BinaryOperator* tested_by(Value* test) {
  BinaryOperator* result = nullptr;
  Value* x = nullptr;
  Value* y = nullptr;
  const auto sign_changed = [&](auto operation) {
    return m_c_Xor(m_CombineAnd(m_BinOp(result), operation), m_Deferred(x));
  };
  const auto is_negative = [&](auto value) { return match(test, m_SpecificICmp(ICmpInst::ICMP_SLT, value, m_Zero())); };
  if (is_negative(m_c_And(sign_changed(m_c_Add(m_Value(x), m_Value(y))),
                          m_c_Xor(m_c_Add(m_Deferred(x), m_Deferred(y)), m_Deferred(y)))) ||
      is_negative(m_c_And(sign_changed(m_Sub(m_Value(x), m_Value(y))), m_c_Xor(m_Deferred(x), m_Deferred(y))))) {
    return result;
  }

  Value* high = nullptr;
  const auto sign = [](auto value) { return m_AShr(value, m_SpecificInt(63)); };
  if (!test->getType()->isIntegerTy(1) ||
      !match(test, m_SpecificICmp(ICmpInst::ICMP_NE, m_Value(high),
                                  sign(m_CombineAnd(m_BinOp(result), m_Mul(m_Value(x), m_Value(y))))))) {
    return nullptr;
  }
  const auto unsigned_high = m_Trunc(m_LShr(m_c_Mul(m_ZExt(m_Specific(x)), m_ZExt(m_Specific(y))), m_SpecificInt(64)));
  const auto correction = [&](Value* a, Value* b) { return m_c_And(sign(m_Specific(a)), m_Specific(b)); };
  const bool is_signed_high = match(high, m_Sub(m_Sub(unsigned_high, correction(x, y)), correction(y, x)));
  return is_signed_high && result->getType()->isIntegerTy(64) ? result : nullptr;
}

}  // namespace

void restore_overflow_tests(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    SmallVector<std::pair<Instruction*, BinaryOperator*>> tests;
    for (Instruction& instruction : instructions(function)) {
      if (BinaryOperator* result = tested_by(&instruction)) tests.emplace_back(&instruction, result);
    }
    for (const auto& [test, result] : tests) {
      IRBuilder<> builder(result);
      const Intrinsic::ID id = result->getOpcode() == Instruction::Add   ? Intrinsic::sadd_with_overflow
                               : result->getOpcode() == Instruction::Sub ? Intrinsic::ssub_with_overflow
                                                                         : Intrinsic::smul_with_overflow;
      Value* both = builder.CreateBinaryIntrinsic(id, result->getOperand(0), result->getOperand(1));
      result->replaceAllUsesWith(builder.CreateExtractValue(both, 0));
      test->replaceAllUsesWith(builder.CreateExtractValue(both, 1));
    }
  }
}

}  // namespace dc::simd
