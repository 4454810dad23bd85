#include "passes/peel_borders.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/bounds.hpp"
#include "passes/simplify.hpp"

namespace dc::passes {
namespace {

using namespace ir;

/// A constant up to this is taken for the width of the left border. Any other limit is taken for the right border. A
/// wrong guess only leaves the interior small.
constexpr std::int64_t widest_border = 32;

class BorderPeeler : public Rewriter {
 public:
  explicit BorderPeeler(const Function& fn)
      : Rewriter(fn),
        facts_(fn),
        bounds_(facts_, launch_scope(out_, facts_.at(fn.body.front())), out_),
        follows_x_(fn.node_count()),
        offsets_(fn.node_count()) {
    span_.name = fn.name;
    span_.kind = Kind::Helper;
    span_.argument_bytes = fn.argument_bytes;
  }

  std::optional<Interior> peel() {
    const Function code = run();
    if (!found_) return std::nullopt;
    const auto clamped = [&](Node* x) { return out_.with(Op::SMin, out_.with(Op::SMax, x, 0), INT32_MAX); };
    Node* first = clamped(first_);
    Node* both = out_.either(first, out_.with(Op::Shl, clamped(end_), 32));
    out_.emit(Op::Return, Type::Void, {out_.select(valid_, both, out_.i64(0))});
    return Interior{simplify(code), simplify(span_)};
  }

 private:
  using Interval = Bounds::Interval;

  /// Bounds on a value that does not depend on x.
  std::optional<Interval> fixed(const Node* value, const Node& user) {
    if (follows_x_[value->id]) return std::nullopt;
    const Interval range = bounds_.at(value, facts_.at(&user));
    return range.closed() ? std::optional(range) : std::nullopt;
  }

  Node* rewrite(const Node& node) override {
    const bool is_x = node.op == Op::GlobalId && node.immediate == 0;
    follows_x_[node.id] =
        is_x || std::ranges::any_of(node.operands, [&](const Node* operand) { return follows_x_[operand->id]; });
    if (is_x) offsets_[node.id] = {out_.i64(0), out_.i64(0), out_.boolean(true)};
    if (node.op == Op::SExt) offsets_[node.id] = offsets_[node.operands[0]->id];
    if (!is_pure(node.op) || node.operands.size() != 2) return copy(node);
    for (const std::size_t side : {0, 1}) {
      const Node* moving = node.operands[side];
      const auto other = offsets_[moving->id] ? fixed(node.operands[1 - side], node) : std::nullopt;
      if (!other) continue;
      if (Node* simpler = resolve(node, side, *offsets_[moving->id], *other)) return simpler;
    }
    return copy(node);
  }

  /// `node` combines x plus `offset`, as operand `side`, with `other`.
  Node* resolve(const Node& node, std::size_t side, const Interval& offset, const Interval& other) {
    Node* valid = out_.both(offset.valid, other.valid);
    if (node.no_wrap && node.op == Op::Add)
      offsets_[node.id] = {out_.add(offset.low, other.low), out_.add(offset.high, other.high), valid};
    if (node.no_wrap && node.op == Op::Sub && side == 0)
      offsets_[node.id] = {out_.sub(offset.low, other.high), out_.sub(offset.high, other.low), valid};
    const bool compares = info(node.op).signature == Signature::IntCompare;
    if (!compares && (node.op < Op::SMin || node.op > Op::UMax)) return nullptr;

    const Node* limit = node.operands[1 - side];
    const bool is_unsigned = node.op == Op::UMin || node.op == Op::UMax || node.op == Op::ULt || node.op == Op::ULe;
    const bool above = compares ? limit->is_constant() && limit->signed_value() <= widest_border
                                : node.op == Op::SMax || node.op == Op::UMax;
    // Whether the outcome that is wanted is also the one where the two are equal.
    const bool is_strict = node.op == Op::SLt || node.op == Op::ULt;
    const bool outcome = node.op == Op::Ne || (node.op != Op::Eq && above == (side == 1));
    const std::int64_t gap = compares && (node.op == Op::Eq || node.op == Op::Ne || outcome == is_strict) ? 1 : 0;
    if (above) {
      first_ = out_.apply(Op::SMax, {first_, out_.with(Op::Add, out_.sub(other.high, offset.low), gap)});
    } else {
      end_ = out_.apply(Op::SMin, {end_, out_.with(Op::Add, out_.sub(other.low, offset.high), 1 - gap)});
    }
    if (is_unsigned) {
      first_ = out_.apply(Op::SMax, {first_, out_.sub(out_.i64(0), offset.low)});
      valid = out_.both(valid, out_.apply(Op::SLe, {out_.i64(0), other.low}));
    }
    valid_ = out_.both(valid_, valid);
    found_ = true;
    if (compares) return b.boolean(outcome);
    offsets_[node.id] = offset;
    return mapped(node.operands[side]);
  }

  Facts facts_;
  Function span_;
  Builder out_{span_};
  Bounds bounds_;
  std::vector<bool> follows_x_;
  std::vector<std::optional<Interval>> offsets_;  ///< Of each value that is x plus something else.
  Node* first_ = out_.i64(0);
  Node* end_ = out_.i64(INT32_MAX);
  Node* valid_ = out_.boolean(true);
  bool found_ = false;
};

}  // namespace

std::optional<Interior> peel_borders(const Function& fn) { return BorderPeeler(fn).peel(); }

}  // namespace dc::passes
