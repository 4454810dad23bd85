#include "codegen/source/trace.hpp"

#include <algorithm>

namespace dc::source {

using namespace ir;

namespace {

constexpr std::int64_t max_offset = 1 << 14;
/// An id in the interior is taken to be above a constant up to this, and below anything else that it is compared with.
constexpr std::int64_t border = 64;

bool is_index(Type type) { return type == Type::I32 || type == Type::I64; }
bool is_small(const Node* node, std::int64_t limit) {
  return node->is_constant() && node->signed_value() >= -limit && node->signed_value() <= limit;
}
bool is_shared(const Trace::Terms& terms) {
  return !terms.empty() &&
         std::ranges::all_of(terms, [&](const auto& term) { return term.step == 0 && term.base == terms[0].base; });
}

/// Whether each item can run its own copy of a construct, at no more cost than if it were alone in its thread.
bool is_self_contained(Node* construct) {
  std::set<const Node*> inside;
  const Node* previous = nullptr;
  bool contained = true;
  walk({construct}, [&](const Node* node) {
    inside.insert(node);
    const bool leaves = node->op == Op::Return ? previous->op != Op::Report  // A fault may end the whole thread.
                                               : node->target != nullptr && !inside.contains(node->target);
    contained &= !leaves && node->op != Op::Loop && !accesses_memory(node->op);
    previous = node;
  });
  return contained;
}

}  // namespace

Trace::Trace(const Function& fn, Builder& b, const std::array<Node*, 3>& first, unsigned items)
    : b_(b),
      first_(first),
      items_(items),
      terms_(fn.node_count()),
      from_ids_(fn.node_count()),
      aliases_(fn.node_count()),
      test_(b.boolean(true)),
      found_(follow(fn.body) != nullptr) {}

const Node* Trace::resolve(const Node* value) const {
  return aliases_[value->id] != nullptr ? aliases_[value->id] : value;
}

Trace::Terms Trace::terms(const Node* value) const {
  value = resolve(value);
  if (!value->is_constant()) return terms_[value->id];
  return Terms(items_, {b_.function().constant(value->type, value->immediate)});
}

Node* Trace::value_of(const Term& term) {
  return term.offset == 0 ? term.base : b_.with(Op::Add, term.base, term.offset);
}

void Trace::require(Node* condition) {
  if (required_.insert(condition->id).second) test_ = b_.both(test_, condition);
}

void Trace::require_exact(const Term& term, bool is_signed) {
  if (term.step == 0) return;
  require(b_.with(Op::ULt, term.base, (term.base->type == Type::I32 ? INT32_MAX : INT64_MAX) - max_offset));
  if (!is_signed && term.offset < 0) require(b_.apply(Op::SLe, {b_.integer(term.base->type, -term.offset), term.base}));
}

/// Returns the jump by which the path leaves the region, or null.
const Node* Trace::follow(const Region& region) {
  for (Node* node : region) {
    if (is_terminator(node->op)) return node;
    const bool decided = node->op == Op::If && can_assume(node->operands[0]);
    if (decided || (node->op == Op::Block && !is_self_contained(node))) {
      const Node* jump = follow(node->regions[decided && !assume(node->operands[0]) ? 1 : 0]);
      if (jump == nullptr || jump->target != node) return jump;
      for (const Node* value : node->results) aliases_[value->id] = resolve(jump->operands[value->immediate]);
      continue;
    }
    if (is_construct(node->op) && !is_self_contained(node)) return nullptr;
    from_ids_[node->id] = node->op == Op::GlobalId ||
                          std::ranges::any_of(node->operands, [&](const Node* x) { return from_ids_[resolve(x)->id]; });
    if (is_pure(node->op)) terms_[node->id] = compute(*node);
    if (terms_[node->id].empty()) rest_.push_back(node);
  }
  return nullptr;
}

Trace::Terms Trace::compute(const Node& node) {
  Terms result;
  if (node.op == Op::GlobalId) {
    Node* id = b_.resize(first_[node.immediate], node.type);
    for (unsigned i = 0; i < items_; ++i) result.push_back(node.immediate == 0 ? Term{id, i, 1} : Term{id});
    return result;
  }
  std::vector<Terms> operands;
  std::vector<Node*> shared;
  for (const Node* operand : node.operands) {
    if (is_shared(operands.emplace_back(terms(operand)))) shared.push_back(operands.back()[0].base);
  }
  if (shared.size() == operands.size()) {
    Attributes attributes = node.attributes();
    attributes.no_wrap = false;  // It now runs before the tests that kept it from wrapping.
    return Terms(items_, {b_.emit(std::move(attributes), std::move(shared))});
  }
  if (!is_index(node.type)) return {};
  if (node.op == Op::Select) {
    const bool clamps =
        !operands[1].empty() && !operands[2].empty() && !(is_shared(operands[1]) && is_shared(operands[2]));
    return clamps && can_assume(node.operands[0]) ? operands[assume(node.operands[0]) ? 1 : 2] : Terms{};
  }
  if (std::ranges::any_of(operands, &Terms::empty) || !is_index(node.operands[0]->type)) return {};
  for (unsigned i = 0; i < items_; ++i) {
    const std::optional<Term> term = advance(node, operands.front()[i], operands.back()[i]);
    if (!term) return {};
    result.push_back(*term);
  }
  return result;
}

std::optional<Trace::Term> Trace::advance(const Node& node, Term x, Term y) {
  if (is_commutative(node.op) && x.step == 0 && y.step != 0) std::swap(x, y);
  const auto exactly = [&] {
    std::vector<Node*> operands{value_of(x), value_of(y)};
    operands.resize(node.operands.size());
    return Term{b_.emit(node.op, node.type, std::move(operands))};
  };
  const auto bounded = [](Term term) {
    return std::abs(term.offset) < max_offset && term.step < max_offset ? std::optional(term) : std::nullopt;
  };
  const auto scaled = [&](std::int64_t by) {
    return bounded({b_.with(Op::Mul, x.base, by), x.offset * by, x.step * by});
  };
  const std::int64_t constant = y.step == 0 && is_small(y.base, max_offset) ? y.base->signed_value() : -max_offset;
  switch (node.op) {
    case Op::Add:
      if (x.step != 0 && constant > -max_offset) return bounded({x.base, x.offset + constant, x.step});
      return bounded({b_.add(x.base, y.base), x.offset + y.offset, x.step + y.step});
    case Op::Sub: return y.step == 0 ? std::optional(Term{b_.sub(x.base, y.base), x.offset, x.step}) : std::nullopt;
    case Op::Mul: return constant > 0 ? scaled(constant) : std::nullopt;
    case Op::Shl: return constant > 0 && constant < 14 ? scaled(std::int64_t{1} << constant) : std::nullopt;
    case Op::SExt:
    case Op::ZExt: require_exact(x, node.op == Op::SExt); [[fallthrough]];
    case Op::Trunc: return Term{b_.emit(node.op, node.type, {x.base}), x.offset, x.step};
    case Op::SMin:
    case Op::SMax:
    case Op::UMin:
    case Op::UMax: {
      // What reaches into a neighbouring thread's items is clamped for real, so that a border costs no detour.
      if (y.step != 0 || x.offset < 0 || x.offset >= x.step * items_) return exactly();
      const Op compare = node.op == Op::SMin || node.op == Op::SMax ? Op::SLe : Op::ULe;
      require_exact(x);
      const bool is_min = node.op == Op::SMin || node.op == Op::UMin;
      // One test serves all the items.
      Node* last = value_of({x.base, std::min(x.step * items_, max_offset) - 1, x.step});
      require(is_min ? b_.apply(compare, {last, y.base}) : b_.apply(compare, {y.base, x.base}));
      return x;
    }
    default: return std::nullopt;
  }
}

bool Trace::can_assume(const Node* condition) const {
  condition = resolve(condition);
  if (condition->is_constant()) return true;
  const auto& operands = condition->operands;
  if (info(condition->op).signature == Signature::Bits) return can_assume(operands[0]) && can_assume(operands[1]);
  return info(condition->op).signature == Signature::IntCompare && !terms(operands[0]).empty() &&
         !terms(operands[1]).empty() && from_ids_[resolve(operands[0])->id] != from_ids_[resolve(operands[1])->id];
}

/// Returns the value that a condition has in the interior, and requires it of every item.
bool Trace::assume(const Node* condition) {
  condition = resolve(condition);
  const Op op = condition->op;
  if (condition->is_constant()) return condition->immediate != 0;
  if (info(op).signature == Signature::Bits) {
    const bool left = assume(condition->operands[0]);
    const bool right = assume(condition->operands[1]);
    if (op == Op::Xor) return left != right;
    return op == Op::And ? left && right : left || right;
  }
  const bool id_first = from_ids_[resolve(condition->operands[0])->id];
  const Terms ids = terms(condition->operands[id_first ? 0 : 1]);
  Node* bound = terms(condition->operands[id_first ? 1 : 0])[0].base;
  const bool ascends = id_first != is_small(bound, border);
  const Op order = op == Op::Eq || op == Op::Ne ? Op::SLt : op;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (i > 0 && i + 1 < ids.size() && ids[i - 1].base == ids[i].base && ids[i + 1].base == ids[i].base) continue;
    require_exact(ids[i], order == Op::SLt || order == Op::SLe);
    std::vector<Node*> operands{value_of(ids[i]), bound};
    if (order == op ? !id_first : is_small(bound, border)) std::swap(operands[0], operands[1]);
    Node* holds = b_.apply(order, std::move(operands));
    require(order != op || ascends ? holds : b_.negate(holds));
  }
  return order == op ? ascends : op == Op::Ne;
}

}  // namespace dc::source
