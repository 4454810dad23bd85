#include "ir/fold.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/evaluate.hpp"

namespace dc::ir {
namespace {

bool is_extension(const Node* node) { return node->op == Op::ZExt || node->op == Op::SExt; }
bool is_negation(const Node* node) {
  return node->op == Op::Xor && node->type == Type::Bool && node->operands[1]->is_constant(1);
}
bool has_constant(const Node* node, Op op) { return node->op == op && node->operands[1]->is_constant(); }

/// The bits of `node` that can be set. It looks as deep as the shifts and masks that pack a small struct go.
std::uint64_t possible_bits(const Node* node, int depth = 6) {
  const std::uint64_t all = truncate(~std::uint64_t{0}, node->type);
  if (node->is_constant()) return node->immediate;
  if (depth == 0) return all;
  const auto of = [&](std::size_t i) { return possible_bits(node->operands[i], depth - 1); };
  if (node->op == Op::ZExt) return of(0);
  if (node->op == Op::And) return of(0) & of(1);
  if (node->op == Op::Or) return of(0) | of(1);
  if (has_constant(node, Op::Shl)) return (of(0) << node->operands[1]->immediate) & all;
  if (has_constant(node, Op::LShr)) return of(0) >> node->operands[1]->immediate;
  return all;
}

/// A simpler value that agrees with `node` in the `wanted` bits.
Node* with_bits(Node* node, std::uint64_t wanted) {
  while (true) {
    if (node->op == Op::Or && (possible_bits(node->operands[0]) & wanted) == 0) {
      node = node->operands[1];
    } else if ((node->op == Op::Or && (possible_bits(node->operands[1]) & wanted) == 0) ||
               (has_constant(node, Op::And) && (wanted & ~node->operands[1]->immediate) == 0)) {
      node = node->operands[0];
    } else {
      return node;
    }
  }
}

Node* fold_shift(Builder& b, const Attributes& node, Node* x, Node* y) {
  const std::uint64_t width = bit_width(node.type);
  if (y->op == Op::And && y->operands[1]->is_constant(static_cast<std::int64_t>(width - 1))) {
    return b.apply(node.op, {x, y->operands[0]});
  }
  if (!y->is_constant()) return nullptr;
  const std::uint64_t count = y->immediate;
  if (count >= width) return b.with(node.op, x, static_cast<std::int64_t>(count % width));
  if (count == 0) return x;
  if (node.op != Op::LShr) return nullptr;
  const std::uint64_t all = truncate(~std::uint64_t{0}, node.type);
  if (Node* simpler = with_bits(x, (all << count) & all); simpler != x) return b.apply(Op::LShr, {simpler, y});
  if (x->op == Op::Shl && x->operands[1] == y)
    return b.with(Op::And, x->operands[0], static_cast<std::int64_t>(all >> count));
  return (possible_bits(x) >> count) == 0 ? b.integer(node.type, 0) : nullptr;
}

Node* fold_bits(Builder& b, Op op, Node* x, Node* y) {
  if (op == Op::Xor) {
    if (y->is_constant(0)) return x;
    if (x == y) return b.integer(x->type, 0);
    if (x->type != Type::Bool || !y->is_constant()) return nullptr;
    if (is_negation(x)) return x->operands[0];
    if (info(x->op).signature != Signature::IntCompare) return nullptr;
    return b.apply(negated(x->op), {x->operands[1], x->operands[0]});
  }
  if (x == y) return x;
  if (op == Op::Or) {
    if (y->is_constant(0)) return x;
    return y->is_constant(-1) ? y : nullptr;
  }
  if (!y->is_constant()) return nullptr;
  if ((possible_bits(x) & y->immediate) == 0) return b.integer(x->type, 0);
  if ((possible_bits(x) & ~y->immediate) == 0) return x;
  Node* simpler = with_bits(x, y->immediate);
  return simpler != x ? b.both(simpler, y) : nullptr;
}

Node* fold_arithmetic(Builder& b, const Attributes& node, Node* x, Node* y) {
  const bool power_of_two = y->is_constant() && std::has_single_bit(y->immediate);
  switch (node.op) {
    case Op::Add:
      if (y->is_constant(0)) return x;
      if (y->is_constant() && has_constant(x, Op::Add)) return b.add(x->operands[0], b.add(x->operands[1], y));
      return nullptr;
    case Op::Sub:
      if (x == y) return b.integer(node.type, 0);
      if (y->is_constant()) {
        Attributes sum = node;
        sum.op = Op::Add;
        Node* negated = b.integer(node.type, static_cast<std::int64_t>(-y->immediate));
        sum.no_wrap &= negated != y;
        return b.emit(std::move(sum), {x, negated});
      }
      if (x->op == Op::Add && x->operands[0] == y) return x->operands[1];
      if (x->op == Op::Add && x->operands[1] == y) return x->operands[0];
      if (x->op == Op::Add && y->op == Op::Add) {
        for (const std::size_t i : {0, 1}) {
          for (const std::size_t j : {0, 1}) {
            if (x->operands[i] == y->operands[j]) return b.sub(x->operands[1 - i], y->operands[1 - j]);
          }
        }
      }
      return nullptr;
    case Op::Mul:
      if (y->is_constant(0)) return y;
      return y->is_constant(1) ? x : nullptr;
    case Op::SDiv: return y->is_constant(1) ? x : nullptr;
    case Op::UDiv: return power_of_two ? b.with(Op::LShr, x, std::countr_zero(y->immediate)) : nullptr;
    case Op::URem: return power_of_two ? b.with(Op::And, x, static_cast<std::int64_t>(y->immediate - 1)) : nullptr;
    case Op::SMin:
    case Op::SMax:
    case Op::UMin:
    case Op::UMax: return x == y ? x : nullptr;
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return fold_shift(b, node, x, y);
    default: return nullptr;
  }
}

Node* fold_compare(Builder& b, Op op, Node* x, Node* y) {
  if (x == y) return b.boolean(op == Op::Eq || op == Op::SLe || op == Op::ULe);
  if (op == Op::ULt && y->is_constant(0)) return b.boolean(false);
  if (op == Op::ULe && x->is_constant(0)) return b.boolean(true);
  if ((op == Op::Eq || op == Op::Ne) && y->is_constant(0) && x->op == Op::ZExt) {
    Node* inner = x->operands[0];
    if (inner->type != Type::Bool) return b.with(op, inner, 0);
    return op == Op::Ne ? inner : b.negate(inner);
  }
  return nullptr;
}

Node* fold_select(Builder& b, Node* condition, Node* x, Node* y) {
  if (condition->is_constant()) return condition->immediate != 0 ? x : y;
  if (x == y) return x;
  if (is_negation(condition)) return b.select(condition->operands[0], y, x);
  if (x->type == Type::Bool) {
    if (x->is_constant()) return x->immediate != 0 ? b.either(condition, y) : b.both(b.negate(condition), y);
    if (y->is_constant()) return y->immediate != 0 ? b.either(b.negate(condition), x) : b.both(condition, x);
  }
  const bool is_signed = condition->op == Op::SLt || condition->op == Op::SLe;
  if (is_signed || condition->op == Op::ULt || condition->op == Op::ULe) {
    if (condition->operands == std::vector{x, y}) return b.apply(is_signed ? Op::SMin : Op::UMin, {x, y});
    if (condition->operands == std::vector{y, x}) return b.apply(is_signed ? Op::SMax : Op::UMax, {x, y});
  }
  return nullptr;
}

Node* fold_conversion(Builder& b, Op op, Type type, Node* x) {
  if (x->type == type) return x;
  switch (op) {
    case Op::Bitcast: return x->op == Op::Bitcast ? b.bitcast(x->operands[0], type) : nullptr;
    case Op::Trunc: {
      if (is_extension(x) || x->op == Op::Trunc) return b.resize(x->operands[0], type, x->op);
      Node* simpler = with_bits(x, truncate(~std::uint64_t{0}, type));
      return simpler != x ? b.resize(simpler, type) : nullptr;
    }
    case Op::ZExt:
    case Op::SExt: return x->op == op || x->op == Op::ZExt ? b.emit(x->op, type, x->operands) : nullptr;
    default: return nullptr;
  }
}

Node* fold_float(Builder& b, const Attributes& node, const std::vector<Node*>& operands) {
  if (node.op == Op::FNeg && operands[0]->op == Op::FNeg) return operands[0]->operands[0];
  // A square is correctly rounded, so it is at least as good as any `pow`.
  if (node.op == Op::Pow && operands[1] == b.real(node.type, 2)) return b.apply(Op::FMul, {operands[0], operands[0]});
  return nullptr;
}

}  // namespace

Node* fold(Builder& b, const Attributes& node, std::vector<Node*>& operands) {
  if (node.op == Op::Constant) return b.function().constant(node.type, node.immediate);
  const bool is_inexact = info(node.op).signature == Signature::Math || node.op == Op::Rsqrt || node.op == Op::FMulAdd;
  if (operands.empty() || (is_inexact && b.function().rebuilt)) return nullptr;
  if (std::ranges::all_of(operands, [](const Node* operand) { return operand->is_constant(); })) {
    std::array<std::uint64_t, 3> bits{};
    std::ranges::transform(operands, bits.begin(), &Node::immediate);
    return b.function().constant(node.type, evaluate(node.op, node.type, operands[0]->type, bits));
  }
  if (is_commutative(node.op) && operands[0]->is_constant()) std::swap(operands[0], operands[1]);
  switch (info(node.op).signature) {
    case Signature::Integer: return operands.size() == 2 ? fold_arithmetic(b, node, operands[0], operands[1]) : nullptr;
    case Signature::Bits: return fold_bits(b, node.op, operands[0], operands[1]);
    case Signature::IntCompare: return fold_compare(b, node.op, operands[0], operands[1]);
    case Signature::Convert: return fold_conversion(b, node.op, node.type, operands[0]);
    case Signature::Float:
    case Signature::Math: return fold_float(b, node, operands);
    default: return node.op == Op::Select ? fold_select(b, operands[0], operands[1], operands[2]) : nullptr;
  }
}

}  // namespace dc::ir
