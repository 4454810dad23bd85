#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include <cmath>
#include <stdexcept>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;
using llvm::ConstantFP;
using llvm::ConstantInt;
namespace Intrinsic = llvm::Intrinsic;

bool is_vector(const Value* value) { return value->getType()->isVectorTy(); }

Value* call_libm(Vectors& v, const ir::Node& node, const Values& operands, Value* mask) {
  llvm::Type* type = v.scalar_type(node.type);
  const std::string name = std::string(ir::info(node.op).text) + (node.type == ir::Type::F32 ? "f" : "");
  const auto function = v.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(type, std::vector(operands.size(), type), false));
  const auto call = [&](const Values& scalars, Value* /*lane*/) {
    llvm::CallInst* result = v.CreateCall(function, scalars);
    result->setDoesNotAccessMemory();
    result->setDoesNotThrow();
    return result;
  };
  return is_vector(operands[0]) ? v.for_lanes(mask, operands, operands[0], call) : call(operands, nullptr);
}

/// No lane may trap, even one that is not running.
Value* divide(Vectors& v, const ir::Node& node, Value* x, Value* y, Value* mask) {
  const bool is_signed = node.op == Op::SDiv || node.op == Op::SRem;
  const auto by_safe_divisor = [&](Value* a, Value* b) { return is_signed ? v.CreateSDiv(a, b) : v.CreateUDiv(a, b); };
  const auto by_any_divisor = [&](Value* a, Value* b) {
    llvm::Constant* one = ConstantInt::get(b->getType(), 1);
    Value* unsafe = is_signed ? v.CreateICmpULE(v.CreateAdd(b, one), one) : v.CreateIsNull(b);
    return v.CreateSelect(unsafe, v.CreateNeg(a), by_safe_divisor(a, v.CreateSelect(unsafe, one, b)));
  };
  // A float with a wider significand gives the exact quotient, and vector units divide those.
  const auto through_floats = [&](Value* a, Value* b) {
    llvm::Type* real = Vectors::like(a, a->getType()->getScalarSizeInBits() <= 16 ? v.getFloatTy() : v.getDoubleTy());
    const auto convert = [&](Value* value) {
      return is_signed ? v.CreateSIToFP(value, real) : v.CreateUIToFP(value, real);
    };
    Value* quotient = v.CreateFDiv(convert(a), convert(b));
    return v.CreateFreeze(is_signed ? v.CreateFPToSI(quotient, a->getType()) : v.CreateFPToUI(quotient, a->getType()));
  };

  const ir::Node* divisor = node.operands[1];
  Value* quotient = nullptr;
  if (divisor->is_constant() && !divisor->is_constant(0) && !divisor->is_constant(-1)) {
    quotient = by_safe_divisor(x, y);
  } else if (!is_vector(x)) {
    quotient = by_any_divisor(x, y);
  } else if (node.type != ir::Type::I64) {
    quotient = through_floats(x, y);
  } else {
    llvm::Type* words = v.vector_type(ir::Type::I32);
    Value* large = v.to_mask(v.CreateICmpUGT(v.CreateOr(x, y), ConstantInt::get(x->getType(), INT32_MAX)));
    quotient = v.usually(
        v.CreateNot(v.any(v.restrict(mask, large))),
        [&] {
          return Values{v.CreateZExt(through_floats(v.CreateTrunc(x, words), v.CreateTrunc(y, words)), x->getType())};
        },
        [&] {
          return Values{v.for_lanes(v.all_lanes(), {x, y}, x,
                                    [&](const Values& lane, Value*) { return by_any_divisor(lane[0], lane[1]); })};
        })[0];
  }
  return node.op == Op::SDiv || node.op == Op::UDiv ? quotient : v.CreateSub(x, v.CreateMul(quotient, y));
}

/// LLVM would do this lane by lane.
Value* saturate(Vectors& v, const ir::Node& node, Value* x) {
  const bool is_signed = node.op == Op::FToS;
  const int bits = static_cast<int>(ir::bit_width(node.type));
  llvm::Type* type = Vectors::like(x, v.scalar_type(node.type));
  if (!is_vector(x) || (v.target.saturates && bits >= 32)) {
    return v.CreateIntrinsic(is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {type, x->getType()}, {x});
  }
  const double limit = std::ldexp(1.0, is_signed ? bits - 1 : bits);
  const auto real = [&](double value) { return ConstantFP::get(x->getType(), value); };
  Value* least = real(is_signed ? -limit : 0);
  Value* clamped = v.CreateSelect(v.CreateFCmpOGT(x, least), x, least);
  Value* result = nullptr;
  if (bits < 32) {
    clamped = v.CreateSelect(v.CreateFCmpOLT(clamped, real(limit - 1)), clamped, real(limit - 1));
    result = v.CreateTrunc(v.CreateFPToSI(clamped, Vectors::like(x, v.getInt32Ty())), type);
  } else {
    Value* most =
        ConstantInt::get(type, is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits));
    result = v.CreateSelect(v.CreateFCmpOLT(clamped, real(limit)),
                            is_signed ? v.CreateFPToSI(clamped, type) : v.CreateFPToUI(clamped, type), most);
  }
  return is_signed ? v.CreateSelect(v.CreateFCmpORD(x, x), result, ConstantInt::get(type, 0)) : result;
}

Value* convert_float(Vectors& v, ir::Type from, ir::Type to, Value* x) {
  llvm::Type* type = Vectors::like(x, v.scalar_type(to));
  llvm::Type* halves = Vectors::like(x, v.getHalfTy());
  llvm::Type* words = Vectors::like(x, v.getInt32Ty());
  if (from == ir::Type::F16) return v.CreateFPExt(v.CreateBitCast(x, halves), type);
  if (to == ir::Type::F16) return v.CreateBitCast(v.CreateFPTrunc(x, halves), type);
  if (from == ir::Type::BF16) return v.CreateBitCast(v.CreateShl(v.CreateZExt(x, words), 16), type);
  if (to != ir::Type::BF16) return v.CreateFPCast(x, type);
  Value* bits = v.CreateBitCast(x, words);
  Value* rounded =
      v.CreateAdd(v.CreateAdd(bits, ConstantInt::get(words, 0x7fff)), v.CreateAnd(v.CreateLShr(bits, 16), 1));
  return v.CreateTrunc(v.CreateLShr(v.CreateSelect(v.CreateFCmpORD(x, x), rounded, v.CreateOr(bits, 0x400000)), 16),
                       type);
}

Value* reciprocal_root(Vectors& v, Value* x, bool fast_math) {
  constexpr unsigned width = 16;
  llvm::Constant* one = ConstantFP::get(x->getType(), 1);
  if (!v.target.has_rsqrt14 || !is_vector(x) || !x->getType()->getScalarType()->isFloatTy() || v.lanes < width) {
    return v.CreateFDiv(one, v.CreateUnaryIntrinsic(Intrinsic::sqrt, x, nullptr));
  }
  Values pieces;
  for (unsigned first = 0; first < v.lanes; first += width) {
    Value* piece = v.shuffle(x, width, [&](int lane) { return static_cast<int>(first) + lane; });
    pieces.push_back(
        v.CreateIntrinsic(Intrinsic::x86_avx512_rsqrt14_ps_512, {}, {piece, piece, v.getInt16(UINT16_MAX)}));
  }
  // One Newton step. It gives NaN for 0 and infinity, where the estimate is already exact.
  Value* estimate = pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(v, pieces);
  const llvm::IRBuilderBase::FastMathFlagGuard guard(v);
  v.clearFastMathFlags();
  const auto fma = [&](Value* a, Value* b, Value* c) {
    return v.CreateIntrinsic(Intrinsic::fma, {x->getType()}, {a, b, c});
  };
  Value* error = fma(v.CreateFNeg(v.CreateFMul(x, estimate)), estimate, one);
  Value* refined = fma(v.CreateFMul(estimate, ConstantFP::get(x->getType(), 0.5)), error, estimate);
  return fast_math ? refined : v.CreateSelect(v.CreateFCmpORD(error, error), refined, estimate);
}

Intrinsic::ID intrinsic_for(Op op) {
  switch (op) {
    case Op::SMin: return Intrinsic::smin;
    case Op::SMax: return Intrinsic::smax;
    case Op::UMin: return Intrinsic::umin;
    case Op::UMax: return Intrinsic::umax;
    case Op::PopCount: return Intrinsic::ctpop;
    case Op::FAbs: return Intrinsic::fabs;
    case Op::FMulAdd: return Intrinsic::fmuladd;
    case Op::Fma: return Intrinsic::fma;
    case Op::FMin: return Intrinsic::minnum;
    case Op::FMax: return Intrinsic::maxnum;
    case Op::CopySign: return Intrinsic::copysign;
    case Op::Sqrt: return Intrinsic::sqrt;
    case Op::Floor: return Intrinsic::floor;
    case Op::Ceil: return Intrinsic::ceil;
    case Op::FTrunc: return Intrinsic::trunc;
    case Op::Rint: return Intrinsic::rint;
    case Op::Round: return Intrinsic::round;
    default: throw std::logic_error("the SIMD lowering cannot compute '" + std::string(ir::info(op).text) + "'");
  }
}

/// From the products of the halves, since LLVM would take each lane out of its vector.
Value* multiply_high(Vectors& v, Value* x, Value* y) {
  const auto low = [&](Value* whole) { return v.CreateAnd(whole, UINT32_MAX); };
  const auto high = [&](Value* whole) { return v.CreateLShr(whole, 32); };
  Value* least = high(v.CreateMul(low(x), low(y)));
  Value* first = v.CreateAdd(v.CreateMul(high(x), low(y)), least);
  Value* carried = low(first);
  Value* second = v.CreateAdd(v.CreateMul(low(x), high(y)), carried);
  Value* most = v.CreateMul(high(x), high(y));
  most = v.CreateAdd(most, high(first));
  return v.CreateAdd(most, high(second));
}

}  // namespace

Value* compute(Vectors& v, const ir::Node& node, const Values& operands, Value* mask, bool fast_math) {
  if (ir::info(node.op).signature == ir::Signature::Math) return call_libm(v, node, operands, mask);
  const llvm::IRBuilderBase::FastMathFlagGuard guard(v);
  if (fast_math && ir::info(node.op).signature == ir::Signature::Float) {
    llvm::FastMathFlags flags;
    flags.setAllowContract();
    flags.setAllowReciprocal();
    flags.setApproxFunc();
    flags.setNoSignedZeros();
    v.setFastMathFlags(flags);
  }
  Value* x = operands[0];
  Value* y = operands.size() > 1 ? operands[1] : nullptr;
  llvm::Type* type = Vectors::like(x, v.scalar_type(node.type));
  const unsigned bits = ir::bit_width(node.type);
  // Lanes that are not running may wrap.
  const bool no_wrap = node.no_wrap && !is_vector(x);
  switch (node.op) {
    case Op::Add: return v.CreateAdd(x, y, "", false, no_wrap);
    case Op::Sub: return v.CreateSub(x, y, "", false, no_wrap);
    case Op::Mul: return v.CreateMul(x, y, "", false, no_wrap);
    case Op::UMulHigh: {
      if (is_vector(x) && bits == 64) return multiply_high(v, x, y);
      llvm::Type* wide = type->getWithNewBitWidth(2 * bits);
      return v.CreateTrunc(v.CreateLShr(v.CreateMul(v.CreateZExt(x, wide), v.CreateZExt(y, wide)), bits), type);
    }
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: v.clearFastMathFlags(); return divide(v, node, x, y, mask);
    case Op::And: return v.CreateAnd(x, y);
    case Op::Or: return v.CreateOr(x, y);
    case Op::Xor: return v.CreateXor(x, y);
    case Op::Shl: return v.CreateShl(x, v.CreateAnd(y, bits - 1));
    case Op::LShr: return v.CreateLShr(x, v.CreateAnd(y, bits - 1));
    case Op::AShr: return v.CreateAShr(x, v.CreateAnd(y, bits - 1));
    case Op::LeadingZeros: return v.CreateBinaryIntrinsic(Intrinsic::ctlz, x, v.getFalse());
    case Op::TrailingZeros: return v.CreateBinaryIntrinsic(Intrinsic::cttz, x, v.getFalse());
    case Op::Eq: return v.to_mask(v.CreateICmpEQ(x, y));
    case Op::Ne: return v.to_mask(v.CreateICmpNE(x, y));
    case Op::SLt: return v.to_mask(v.CreateICmpSLT(x, y));
    case Op::SLe: return v.to_mask(v.CreateICmpSLE(x, y));
    case Op::ULt: return v.to_mask(v.CreateICmpULT(x, y));
    case Op::ULe: return v.to_mask(v.CreateICmpULE(x, y));
    case Op::FEq: return v.to_mask(v.CreateFCmpOEQ(x, y));
    case Op::FLt: return v.to_mask(v.CreateFCmpOLT(x, y));
    case Op::FLe: return v.to_mask(v.CreateFCmpOLE(x, y));
    case Op::Select: return v.CreateSelect(v.to_bools(x), y, operands[2]);
    case Op::Trunc: return v.CreateTrunc(x, type);
    case Op::ZExt: return v.CreateZExt(node.operands[0]->type == ir::Type::Bool ? v.to_bools(x) : x, type);
    case Op::SExt: return v.CreateSExt(x, type);
    case Op::SToF: return v.CreateSIToFP(x, type);
    case Op::UToF: return v.CreateUIToFP(x, type);
    case Op::FToS:
    case Op::FToU: return saturate(v, node, x);
    case Op::FConvert: return convert_float(v, node.operands[0]->type, node.type, x);
    case Op::Bitcast: return v.CreateBitCast(x, type);
    case Op::FAdd: return v.CreateFAdd(x, y);
    case Op::FSub: return v.CreateFSub(x, y);
    case Op::FMul: return v.CreateFMul(x, y);
    case Op::FDiv: return v.CreateFDiv(x, y);
    case Op::FNeg: return v.CreateFNeg(x);
    case Op::Rsqrt: return reciprocal_root(v, x, fast_math);
    case Op::FMulAdd:
      // LLVM folds one of constants as if it were fused, even for a processor that cannot fuse.
      if (v.target.register_bits == 0 && !llvm::Triple(v.GetInsertBlock()->getModule()->getTargetTriple()).isAArch64())
        return v.CreateFAdd(v.CreateFMul(x, y), operands[2]);
      [[fallthrough]];
    default: return v.CreateIntrinsic(intrinsic_for(node.op), {x->getType()}, operands);
  }
}

}  // namespace dc::simd
