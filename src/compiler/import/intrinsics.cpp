#include <array>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
namespace Intrinsic = llvm::Intrinsic;

[[noreturn]] void refuse_intrinsic(const llvm::IntrinsicInst& call) {
  refuse(call, "uses the intrinsic '" + callee_name(call).str() +
                   "', which devices lack; write plain C++, which is vectorised for you (for Eigen, define "
                   "EIGEN_DONT_VECTORIZE)");
}

/// The classes of a float are runs of its bits, so a set of them is a few comparisons.
Node* is_in_class(ir::Builder& b, Node* real, unsigned classes) {
  const Type type = ir::integer_type(ir::bit_width(real->type));
  const int fraction = real->type == Type::F64 ? 52 : 23;
  const std::uint64_t sign = std::uint64_t{1} << (ir::bit_width(type) - 1);
  const std::uint64_t normal = std::uint64_t{1} << fraction;
  const std::uint64_t infinity = sign - normal;
  const std::array<std::uint64_t, 7> starts{0, 1, normal, infinity, infinity + 1, infinity + (normal / 2), sign};
  using enum llvm::FPClassTest;
  const std::array<unsigned, 6> positive{fcPosZero, fcPosSubnormal, fcPosNormal, fcPosInf, fcSNan, fcQNan};
  const std::array<unsigned, 6> negative{fcNegZero, fcNegSubnormal, fcNegNormal, fcNegInf, fcSNan, fcQNan};

  const auto test = [&](Node* bits, const std::array<unsigned, 6>& names, std::uint64_t base) {
    Node* any = b.boolean(false);
    for (std::size_t first = 0; first < names.size(); ++first) {
      std::size_t end = first;
      while (end < names.size() && (classes & names[end]) != 0) ++end;
      if (end == first) continue;
      Node* from_start = b.sub(bits, b.function().constant(type, base + starts[first]));
      any = b.either(any, b.with(Op::ULt, from_start, static_cast<std::int64_t>(starts[end] - starts[first])));
      first = end;
    }
    return any;
  };
  Node* bits = b.bitcast(real, type);
  if (llvm::fneg(static_cast<llvm::FPClassTest>(classes)) == classes)
    return test(keep_low(b, bits, static_cast<int>(ir::bit_width(type)) - 1), positive, 0);
  Node* if_positive = test(bits, positive, 0);
  return b.either(if_positive, test(bits, negative, sign));
}

/// Reverses the order of the fields of `field_bits` each.
Node* reverse(ir::Builder& b, Node* x, unsigned field_bits) {
  for (unsigned step = field_bits; step < ir::bit_width(x->type); step *= 2) {
    const auto lower_halves = static_cast<std::int64_t>(~std::uint64_t{0} / ((std::uint64_t{1} << step) + 1));
    Node* up = b.with(Op::Shl, b.with(Op::And, x, lower_halves), step);
    x = b.either(up, b.with(Op::And, b.with(Op::LShr, x, step), lower_halves));
  }
  return x;
}

/// The wrapped result, and whether it differs from the true one.
Parts with_overflow(ir::Builder& b, const llvm::BinaryOpIntrinsic& call, Node* x, Node* y) {
  const auto differ = [&](Node* p, Node* q) { return b.apply(Op::Xor, {p, q}); };
  if (call.getBinaryOp() == llvm::Instruction::Mul) {
    Node* product = b.mul(x, y);
    Node* high = b.apply(Op::UMulHigh, {x, y});
    if (!call.isSigned()) return {product, b.with(Op::Ne, high, 0)};
    const auto sign = [&](Node* value) { return b.with(Op::AShr, value, ir::bit_width(x->type) - 1); };
    high = b.sub(high, b.both(sign(x), y));
    high = b.sub(high, b.both(sign(y), x));
    return {product, b.apply(Op::Ne, {high, sign(product)})};
  }
  const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
  Node* result = adds ? b.add(x, y) : b.sub(x, y);
  if (!call.isSigned()) return {result, adds ? b.apply(Op::ULt, {result, x}) : b.apply(Op::ULt, {x, y})};
  Node* sign_changed = differ(result, x);
  return {result, b.with(Op::SLt, b.both(sign_changed, adds ? differ(result, y) : differ(x, y)), 0)};
}

}  // namespace

Parts Importer::intrinsic(const llvm::IntrinsicInst& call) {
  const auto id = call.getIntrinsicID();
  if (id == Intrinsic::assume) return {};
  if (llvm::isa<llvm::ConstrainedFPIntrinsic>(call)) {
    refuse(call,
           "is built with -frounding-math or a strict floating-point model, but kernels always round to nearest; drop "
           "that flag for this file");
  }
  if (id == Intrinsic::vastart)
    refuse(call, "reads the arguments of a function that takes '...'; use a variadic template");
  if (id == Intrinsic::stacksave)
    refuse(call, "has an array whose length is not a constant; use std::array of the greatest length");
  if (call.arg_size() == 0 || call.getType()->isVoidTy() || call.getCalledFunction()->isTargetIntrinsic())
    refuse_intrinsic(call);
  const Pieces lanes = pieces(call.getArgOperand(0)->getType());
  const bool odd = lanes[0].type == Type::Bool || static_cast<int>(ir::bit_width(lanes[0].type)) != lanes[0].bits;
  if (id == Intrinsic::vector_reduce_and && lanes[0].type == Type::Bool) {
    Node* all = b_.boolean(true);
    for (Node* lane : parts(call.getArgOperand(0))) all = b_.both(all, lane);
    return {all};
  }
  if (odd || call.getArgOperand(0)->getType()->getScalarSizeInBits() > 64) refuse_intrinsic(call);
  Parts result;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    std::vector<Node*> operands;
    for (const llvm::Value* argument : call.args())
      operands.push_back(parts(argument)[argument->getType()->isVectorTy() ? lane : 0]);
    llvm::append_range(result, intrinsic_lane(call, operands));
  }
  return result;
}

Parts Importer::intrinsic_lane(const llvm::IntrinsicInst& call, const std::vector<Node*>& operands) {
  Node* x = operands[0];
  const std::int64_t width = ir::bit_width(x->type);
  if (const auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call)) {
    Parts outcome = with_overflow(b_, *checked, x, operands[1]);
    if (llvm::isa<llvm::WithOverflowInst>(call)) return outcome;
    Node* limit = checked->isSigned() ? b_.with(Op::Xor, b_.with(Op::AShr, x, width - 1), INT64_MAX >> (64 - width))
                                      : b_.integer(x->type, checked->getBinaryOp() == llvm::Instruction::Add ? -1 : 0);
    return {b_.select(outcome[1], limit, outcome[0])};
  }
  const auto computable = [&] { return convert_float(x, x->type == Type::F64 ? Type::F64 : Type::F32); };
  switch (call.getIntrinsicID()) {
    case Intrinsic::smin: return {b_.apply(Op::SMin, operands)};
    case Intrinsic::smax: return {b_.apply(Op::SMax, operands)};
    case Intrinsic::umin: return {b_.apply(Op::UMin, operands)};
    case Intrinsic::umax: return {b_.apply(Op::UMax, operands)};
    case Intrinsic::abs: return {b_.apply(Op::SMax, {x, b_.sub(b_.integer(x->type, 0), x)})};
    case Intrinsic::ctpop: return {b_.apply(Op::PopCount, {x})};
    case Intrinsic::ctlz: return {b_.apply(Op::LeadingZeros, {x})};
    case Intrinsic::cttz: return {b_.apply(Op::TrailingZeros, {x})};
    case Intrinsic::bswap: return {reverse(b_, x, 8)};
    case Intrinsic::bitreverse: return {reverse(b_, x, 1)};
    case Intrinsic::is_fpclass: return {is_in_class(b_, computable(), static_cast<unsigned>(operands[1]->immediate))};
    case Intrinsic::fshl:
    case Intrinsic::fshr: {
      const bool left = call.getIntrinsicID() == Intrinsic::fshl;
      Node* count = b_.with(Op::And, operands[2], width - 1);
      Node* rest = b_.sub(b_.integer(x->type, width), count);
      Node* high = b_.apply(Op::Shl, {x, left ? count : rest});
      Node* joined = b_.either(high, b_.apply(Op::LShr, {operands[1], left ? rest : count}));
      return {b_.select(b_.with(Op::Eq, count, 0), operands[left ? 0 : 1], joined)};
    }
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat: {
      const unsigned bits = call.getType()->getScalarSizeInBits();
      if (ir::bit_width(ir::integer_type(bits)) != bits) refuse_intrinsic(call);
      return {b_.emit(call.getIntrinsicID() == Intrinsic::fptosi_sat ? Op::FToS : Op::FToU, ir::integer_type(bits),
                      {computable()})};
    }
    default: refuse_intrinsic(call);
  }
}

}  // namespace dc::compiler
