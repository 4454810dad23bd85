// Scalar code for linear values: lane 0's value, and the test of each guess in shapes.cpp.
#include "codegen/simd/emitter.hpp"
#include "passes/ranges.hpp"

namespace dc::simd {

using ir::Op;

Value* Emitter::both(Value* a, Value* b) {
  if (a == v_.getTrue()) return b;
  return b == v_.getTrue() ? a : v_.CreateAnd(a, b);
}

/// The least and the greatest lane of the line through `base` that has the stride of `node`.
std::pair<Value*, Value*> Emitter::extremes(Value* base, const Node* node) {
  const std::int64_t span = shapes_[node].stride * (v_.lanes - 1);
  Value* last = span != 0 ? v_.CreateAdd(base, v_.getInt64(span)) : base;
  return span >= 0 ? std::pair{base, last} : std::pair{last, base};
}

Emitter::Line Emitter::line(const Node* node) {
  // Sums that do not wrap are done again in 64 bits, so that addresses which differ by a constant share a register.
  if (shapes_.is_uniform(node) && !node->no_wrap) return {v_.CreateSExt(scalar(node), v_.getInt64Ty()), v_.getTrue()};
  if (node->operands.empty()) return {values_[node->id], v_.getTrue()};
  if (const Cached<Line>& cached = lines_[node->id]; cached.value.base != nullptr && v_.is_open(cached.scope))
    return cached.value;
  const Line derived = derive_line(*node);
  lines_[node->id] = {derived, v_.scope()};
  return derived;
}

/// The same, with a test that no lane wraps if that is not known.
Emitter::Line Emitter::exact_line(const Node* node) {
  Line exact = line(node);
  if (shapes_[node].exact) return exact;
  exact.base = v_.CreateSExt(v_.CreateTrunc(exact.base, v_.scalar_type(node->type)), v_.getInt64Ty());
  const std::int64_t span = shapes_[node].stride * (v_.lanes - 1);
  const passes::Range range = passes::Range::of(node->type);
  exact.holds = both(exact.holds, span >= 0 ? v_.CreateICmpSLE(exact.base, v_.getInt64(range.high - span))
                                            : v_.CreateICmpSGE(exact.base, v_.getInt64(range.low - span)));
  return exact;
}

Emitter::Line Emitter::derive_line(const Node& node) {
  const auto& operands = node.operands;
  const auto stride = [&](std::size_t i) { return shapes_[operands[i]].stride; };
  if (!shapes_.is_uniform(&node) &&
      llvm::all_of(operands, [&](const Node* operand) { return shapes_[operand].stride == 0; })) {
    Value* holds = v_.getTrue();
    Values scalars;
    for (const Node* operand : operands) {
      const Line flat = line(operand);
      holds = both(holds, flat.holds);
      scalars.push_back(v_.CreateTrunc(flat.base, v_.scalar_type(operand->type)));
    }
    Node wrapping = node;  // Lane 0 may not be running.
    wrapping.no_wrap = false;
    return {v_.CreateSExt(compute(v_, wrapping, scalars, nullptr, false), v_.getInt64Ty()), holds};
  }
  switch (node.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Shl: {
      const Line x = line(operands[0]);
      const Line y = line(operands[1]);
      Value* holds = both(x.holds, y.holds);
      if (node.op == Op::Add) return {v_.CreateAdd(x.base, y.base), holds};
      if (node.op == Op::Sub) return {v_.CreateSub(x.base, y.base), holds};
      if (node.op == Op::Shl) return {v_.CreateShl(x.base, v_.CreateAnd(y.base, ir::bit_width(node.type) - 1)), holds};
      if (operands[1]->is_constant() || shapes_.is_uniform(&node)) return {v_.CreateMul(x.base, y.base), holds};
      return {(stride(0) != 0 ? x : y).base,
              both(holds, v_.CreateICmpEQ((stride(0) != 0 ? y : x).base, v_.getInt64(1)))};
    }
    case Op::Trunc: return line(operands[0]);
    case Op::SExt: return exact_line(operands[0]);
    case Op::ZExt: {
      const Line x = exact_line(operands[0]);
      return {x.base, both(x.holds, v_.CreateIsNotNeg(extremes(x.base, operands[0]).first))};
    }
    case Op::Select: {
      const Line condition = line(operands[0]);
      Value* chosen = v_.CreateIsNotNull(condition.base);
      if (stride(1) != stride(2)) {
        const bool first = stride(1) == shapes_[&node].stride;
        const Line side = line(operands[first ? 1 : 2]);
        return {side.base, both(both(condition.holds, side.holds), first ? chosen : v_.CreateNot(chosen))};
      }
      const Line x = line(operands[1]);
      const Line y = line(operands[2]);
      return {v_.CreateSelect(chosen, x.base, y.base),
              both(condition.holds, x.holds == y.holds ? x.holds : v_.CreateSelect(chosen, x.holds, y.holds))};
    }
    default: return node.op >= Op::SMin ? derive_limited(node) : derive_periodic(node);
  }
}

/// A comparison, `min` or `max` of a line and a flat value, which is simple while the line stays on one side.
Emitter::Line Emitter::derive_limited(const Node& node) {
  const bool line_first = shapes_[node.operands[0]].stride != 0;
  const Node* sloping = node.operands[line_first ? 0 : 1];
  const Line x = exact_line(sloping);
  const Line flat = exact_line(node.operands[line_first ? 1 : 0]);
  const auto [least, most] = extremes(x.base, sloping);
  Value* holds = both(x.holds, flat.holds);
  if (node.op == Op::UMin || node.op == Op::UMax || node.op == Op::ULt || node.op == Op::ULe) {
    holds = both(holds, v_.CreateIsNotNeg(v_.CreateOr(least, flat.base)));
  }
  if (node.op == Op::SMin || node.op == Op::UMin) return {x.base, both(holds, v_.CreateICmpSLE(most, flat.base))};
  if (node.op == Op::SMax || node.op == Op::UMax) return {x.base, both(holds, v_.CreateICmpSGE(least, flat.base))};
  if (node.op == Op::Eq || node.op == Op::Ne) {
    Value* misses = v_.CreateOr(v_.CreateICmpSLT(flat.base, least), v_.CreateICmpSLT(most, flat.base));
    return {v_.getInt64(node.op == Op::Ne ? UINT64_MAX : 0), both(holds, misses)};
  }
  const auto predicate = node.op == Op::SLt || node.op == Op::ULt ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_SLE;
  const auto test = [&](Value* end) {
    return line_first ? v_.CreateICmp(predicate, end, flat.base) : v_.CreateICmp(predicate, flat.base, end);
  };
  Value* outcome = test(least);
  return {v_.CreateSExt(outcome, v_.getInt64Ty()), both(holds, v_.CreateICmpEQ(outcome, test(most)))};
}

/// A quotient or remainder of a rising line, which is simple while the line stays in one period.
Emitter::Line Emitter::derive_periodic(const Node& node) {
  const Line x = exact_line(node.operands[0]);
  Value* given = line(node.operands[1]).base;
  Value* period = given;
  Value* holds = both(x.holds, v_.CreateIsNotNeg(x.base));
  const bool shifts = node.op == Op::LShr || node.op == Op::AShr;
  if (shifts) period = v_.CreateShl(v_.getInt64(1), given);
  if (node.op == Op::And) {
    period = v_.CreateAdd(given, v_.getInt64(1));
    holds = both(holds, v_.CreateIsNull(v_.CreateAnd(given, period)));
  }
  Value* divisor = v_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, period, v_.getInt64(1));
  Value* remainder = node.op == Op::And ? v_.CreateAnd(x.base, given) : v_.CreateURem(x.base, divisor);
  holds = both(holds, v_.CreateICmpSLT(extremes(remainder, node.operands[0]).second, period));
  return {shapes_[&node].stride == 0 ? v_.CreateUDiv(x.base, divisor) : remainder, holds};
}

}  // namespace dc::simd
