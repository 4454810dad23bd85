#include "passes/narrow_integers.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/ranges.hpp"

namespace dc::passes {
namespace {

using namespace ir;

Range unsigned_range(Type type) { return {0, (2 * Range::of(type).high) + 1}; }

Op as_unsigned(Op op) {
  switch (op) {
    case Op::SDiv: return Op::UDiv;
    case Op::SRem: return Op::URem;
    case Op::AShr: return Op::LShr;
    case Op::SMin: return Op::UMin;
    case Op::SMax: return Op::UMax;
    case Op::SLt: return Op::ULt;
    case Op::SLe: return Op::ULe;
    default: return op;
  }
}

Op as_signed(Op op) {
  for (const Op other : {Op::SMin, Op::SMax, Op::SLt, Op::SLe}) {
    if (as_unsigned(other) == op) return other;
  }
  return op;
}

/// The low bits of the result depend only on the low bits of the operands.
bool is_modular(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Shl || op == Op::Select ||
         info(op).signature == Signature::Bits;
}

class Narrower : public Rewriter {
 public:
  Narrower(const Function& fn, Type narrowest, const std::vector<KnownRange>& known)
      : Rewriter(fn), facts_(fn), ranges_(fn, facts_, known), narrowest_(narrowest) {}

 private:
  Node* rewrite(const Node& node) override {
    if (is_construct(node.op)) return rewrite_construct(node);
    if (node.op == Op::Exit) return b.exit(mapped(node.target), passed(node.operands, node.target->results)), nullptr;
    if (node.op == Op::Repeat)
      return b.repeat(mapped(node.target), passed(node.operands, node.target->params)), nullptr;
    if (accesses_memory(node.op)) {
      Node* index = mapped(node.operands[0]);
      if (has_small_index(node)) index = b.resize(index, Type::I32);
      Node* access = copy(node);
      access->operands[0] = index;
      return access;
    }
    const Signature signature = info(node.op).signature;
    if (signature == Signature::Query && node.type == Type::I64 && fits_word(&node)) {
      return b.resize(b.emit(node.op, Type::I32, {}, node.immediate), Type::I64);
    }
    if (node.op == Op::Argument && node.type == Type::I64 && fits_word(&node))
      return b.resize(b.resize(copy(node), Type::I32), Type::I64);
    if (node.op == Op::SToF || node.op == Op::UToF) {
      const Range range = range_of(node, 0);
      if (node.operands[0]->type >= Type::I32 && range.within({node.op == Op::SToF ? INT32_MIN : 0, INT32_MAX})) {
        return b.emit(Op::SToF, node.type, {b.resize(mapped(node.operands[0]), Type::I32)});
      }
    }
    const bool arithmetic =
        signature == Signature::IntCompare || node.op == Op::Check ||
        (is_integer(node.type) && (is_modular(node.op) || (signature == Signature::Integer &&
                                                           node.operands.size() == 2 && node.op != Op::UMulHigh)));
    for (Type type = narrowest_; arithmetic && type < node.operands.back()->type;
         type = integer_type(2 * bit_width(type))) {
      if (Node* narrow = compute_in(type, node)) return narrow;
    }
    return copy(node);
  }

  bool fits_word(const Node* value) const { return ranges_.of(value).within(Range::of(Type::I32)); }
  Range range_of(const Node& user, std::size_t operand) const {
    return ranges_.at(user.operands[operand], facts_.at(&user));
  }

  /// An index is in range where it is used, so the size of its root bounds it too.
  bool has_small_index(const Node& access) const {
    const Root& root = source.roots[access.access.root];
    return root.space != Space::Global || (source.guarded && access.access.scale >= root.element_bytes) ||
           range_of(access, 0).high <= INT32_MAX;
  }

  /// Emits `node` in a narrower type, if that gives the same value.
  Node* compute_in(Type type, const Node& node) {
    const bool has_result = is_integer(node.type);
    const Range outcome = has_result ? ranges_.of(&node) : Range{0, 0};
    bool all_signed = outcome.within(Range::of(type));
    bool all_unsigned = outcome.within(unsigned_range(type));
    bool from_narrow = false;
    bool each_fits = all_signed || all_unsigned;
    for (std::size_t i = node.op == Op::Select ? 1 : 0; i < node.operands.size(); ++i) {
      const Range range = range_of(node, i);
      all_signed &= range.within(Range::of(type));
      all_unsigned &= range.within(unsigned_range(type));
      each_fits &= range.within(Range::of(type)) || range.within(unsigned_range(type));
      const Node* value = mapped(node.operands[i]);
      from_narrow |= (value->op == Op::ZExt || value->op == Op::SExt) && value->operands[0]->type <= type;
    }
    const bool shifts = node.op == Op::Shl || node.op == Op::LShr || node.op == Op::AShr;
    if (shifts && !range_of(node, 1).within({0, bit_width(type) - 1})) return nullptr;
    // Below 32 bits, only data that is already narrow gains. Vector units cannot multiply or shift bytes.
    if (type < Type::I32 && (!from_narrow || node.op == Op::Check)) return nullptr;
    if (type == Type::I8 && (shifts || (node.op >= Op::Mul && node.op <= Op::URem))) return nullptr;

    Attributes attributes = node.attributes();
    const bool reads_as_unsigned = node.op == Op::UDiv || node.op == Op::URem || node.op == Op::LShr;
    const bool can_overflow =
        (node.op == Op::SDiv || node.op == Op::SRem) && range_of(node, 0).low == Range::of(type).low;
    if (is_modular(node.op) ? !each_fits : !all_signed || reads_as_unsigned || can_overflow) {
      if (is_modular(node.op) || !all_unsigned || node.op == Op::Check) return nullptr;
      attributes.op = as_unsigned(node.op);
    }
    // Where the sign makes no difference, indices compare as signed numbers, which vector units are better at.
    if (all_signed && all_unsigned && type == Type::I32) attributes.op = as_signed(attributes.op);
    attributes.no_wrap = all_signed && ranges_.never_wraps(&node);
    if (has_result) attributes.type = type;
    std::vector<Node*> operands = mapped(node.operands);
    for (Node*& operand : operands) {
      if (operand->type != Type::Bool) operand = b.resize(operand, type);
    }
    Node* narrow = b.emit(std::move(attributes), std::move(operands));
    if (!has_result) return narrow;
    const bool is_signed = outcome.low < 0 || (type == Type::I32 && outcome.within(Range::of(type)));
    return b.resize(narrow, node.type, is_signed ? Op::SExt : Op::ZExt);
  }

  Type carried_as(const Node* value) const {
    return value->type == Type::I64 && fits_word(value) ? Type::I32 : value->type;
  }

  std::vector<Node*> passed(const std::vector<Node*>& operands, const std::vector<Node*>& receivers) {
    std::vector<Node*> values;
    values.reserve(receivers.size());
    for (const Node* receiver : receivers)
      values.push_back(b.resize(mapped(operands[receiver->immediate]), carried_as(receiver)));
    return values;
  }

  Node* rewrite_construct(const Node& node) {
    Node* fresh =
        b.construct(node.op, node.op == Op::Loop ? passed(node.operands, node.params) : mapped(node.operands));
    map(&node, fresh);
    for (const Node* value : node.results) result.add_result(fresh, carried_as(value));
    const auto receive = [&](const std::vector<Node*>& old, const std::vector<Node*>& carried) {
      for (std::size_t i = 0; i < old.size(); ++i) {
        carried[i]->name = old[i]->name;
        map(old[i], b.resize(carried[i], old[i]->type));
      }
    };
    for (std::size_t i = 0; i < node.regions.size(); ++i) {
      b.fill(fresh, i, [&] {
        receive(node.params, fresh->params);
        copy(node.regions[i]);
      });
    }
    receive(node.results, fresh->results);
    return fresh;
  }

  Facts facts_;
  Ranges ranges_;
  Type narrowest_;
};

}  // namespace

Function narrow_integers(const Function& fn, Type narrowest, const std::vector<KnownRange>& known) {
  return Narrower(fn, narrowest, known).run();
}

}  // namespace dc::passes
