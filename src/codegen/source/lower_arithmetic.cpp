#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"

namespace dc::source {
namespace {

using namespace ir;

class ArithmeticLowering : public Rewriter {
 public:
  ArithmeticLowering(const Function& fn, const Target& target)
      : Rewriter(fn), target_(target), shows_bits_(fn.node_count()) {
    walk(fn.body, [&](const Node* user) {
      const bool computes =
          is_pure(user->op) && user->op != Op::Select && user->op != Op::Bitcast && user->op != Op::CopySign;
      for (const Node* operand : user->operands) shows_bits_[operand->id] = shows_bits_[operand->id] || !computes;
    });
  }

 private:
  Node* rewrite(const Node& node) override {
    if (!is_pure(node.op) || node.operands.empty()) return copy(node);
    Node* x = mapped(node.operands.front());
    Node* y = mapped(node.operands.back());
    const std::int64_t width = bit_width(node.type);
    if (is_division(node.op)) return divide(node, x, y);
    if (node.op == Op::FNeg && shows_bits_[node.id]) {
      // NVIDIA's negation gives every NaN a positive sign ("classes" in libraries_test). It is free inside arithmetic.
      return b.bitcast(b.with(Op::Xor, b.bitcast(x, integer_type(width)), INT64_MIN >> (64 - width)), node.type);
    }
    if (node.op == Op::FToS || node.op == Op::FToU) return saturate(node.op, node.type, x);
    if (node.op == Op::Shl && node.no_wrap && y->is_constant() && y->signed_value() < width - 1) {
      // C has no shift that promises not to overflow.
      Attributes product = node.attributes();
      product.op = Op::Mul;
      return b.emit(product, {x, b.integer(node.type, std::int64_t{1} << y->immediate)});
    }
    if (find_rule(target_, node) != nullptr) return copy(node);
    switch (node.op) {
      case Op::UMulHigh: return b.resize(b.with(Op::LShr, b.mul(widen(x), widen(y)), width), node.type);
      case Op::LeadingZeros: return b.resize(b.with(Op::Sub, b.apply(node.op, {widen(x)}), 32 - width), node.type);
      case Op::TrailingZeros: return b.apply(Op::PopCount, {b.both(b.with(Op::Xor, x, -1), b.with(Op::Sub, x, 1))});
      case Op::FConvert: return node.type == Type::BF16 ? to_bf16(x) : from_bf16(x);
      default: return copy(node);
    }
  }

  Node* widen(Node* x) { return b.resize(x, Type::I32, Op::ZExt); }

  /// A device's compiler may take a division as proof that a later check of its divisor passes.
  Node* divide(const Node& node, Node* x, Node* y) {
    Node* one = b.integer(node.type, 1);
    if (node.op == Op::UDiv || node.op == Op::URem) return b.emit(node.attributes(), {x, b.apply(Op::UMax, {y, one})});
    Node* value = b.emit(node.attributes(), {x, b.select(b.apply(Op::ULe, {b.add(y, one), one}), one, y)});
    return node.op == Op::SRem ? value : b.select(b.with(Op::Eq, y, -1), b.sub(b.integer(node.type, 0), x), value);
  }

  Node* saturate(Op op, Type type, Node* x) {
    const unsigned width = bit_width(type);
    Node* value = b.emit(op, width == 64 ? type : Type::I32, {x});
    // With 64 bits on either side, CUDA's conversions turn a NaN into the top bit.
    if (width == 64 || x->type == Type::F64)
      value = b.select(b.apply(Op::FEq, {x, x}), value, b.integer(value->type, 0));
    if (width >= 32) return value;
    const std::int64_t half = std::int64_t{1} << (width - 1);
    return b.resize(op == Op::FToU ? b.with(Op::UMin, value, (2 * half) - 1)
                                   : b.with(Op::SMax, b.with(Op::SMin, value, half - 1), -half),
                    type);
  }

  Node* from_bf16(Node* x) { return b.bitcast(b.with(Op::Shl, widen(b.bitcast(x, Type::I16)), 16), Type::F32); }

  Node* to_bf16(Node* x) {
    Node* bits = b.bitcast(x, Type::I32);
    Node* odd = b.with(Op::And, b.with(Op::LShr, bits, 16), 1);
    Node* rounded = b.with(Op::Add, b.add(bits, odd), 0x7fff);
    Node* chosen = b.select(b.apply(Op::FEq, {x, x}), rounded, b.with(Op::Or, bits, 0x400000));
    return b.bitcast(b.resize(b.with(Op::LShr, chosen, 16), Type::I16), Type::BF16);
  }

  const Target& target_;
  std::vector<bool> shows_bits_;  ///< By node: some user could tell the sign of a NaN.
};

}  // namespace

Function lower_arithmetic(const Function& fn, const Target& target) { return ArithmeticLowering(fn, target).run(); }

}  // namespace dc::source
