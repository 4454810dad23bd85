#include "passes/bounds.hpp"

#include <algorithm>

namespace dc::passes {
namespace {

using namespace ir;
using Interval = Bounds::Interval;

/// A larger constant is a hash's or a sentinel, and a test that it fits would never pass.
constexpr std::int64_t most_constant = std::int64_t{1} << 30;
constexpr std::int64_t most_factor = std::int64_t{1} << 16;
/// Past this much work, the rest of the checks stay.
constexpr std::size_t most_intervals = 20'000;

bool is_word(const Node* value) { return value->type == Type::I32 || value->type == Type::I64; }

Node* at_most(Builder& b, Node* x, Node* y) { return b.apply(Op::SLe, {x, y}); }
Node* natural(Builder& b, Node* x) { return at_most(b, b.i64(0), x); }

/// The lesser or greater of two ends. A missing end gives way to the other if `tighten`, and else leaves the result
/// open.
Node* pick(Builder& b, Op op, Node* x, Node* y, bool tighten) {
  if (x != nullptr && y != nullptr) return b.apply(op, {x, y});
  if (!tighten) return nullptr;
  return x != nullptr ? x : y;
}

Node* both_valid(Builder& b, const Interval& x, const Interval& y) { return pick(b, Op::And, x.valid, y.valid, true); }

Interval hull(Builder& b, const Interval& x, const Interval& y) {
  return {pick(b, Op::SMin, x.low, y.low, false), pick(b, Op::SMax, x.high, y.high, false), both_valid(b, x, y)};
}

Interval fitted(Builder& b, Interval range) {
  range.valid = b.both(range.valid, at_most(b, b.i64(-small_limits::count), range.low));
  range.valid = b.both(range.valid, at_most(b, range.high, b.i64(small_limits::count)));
  return range;
}

}  // namespace

Bounds::Scope launch_scope(Builder& b, Place entry) {
  const auto known = [&b](const Node* value) -> Node* {
    const bool fixed = value->op == Op::Argument || value->op == Op::GroupSize || value->op == Op::Extent ||
                       value->op == Op::SharedBytes;
    return fixed ? b.emit(value->op, value->type, {}, value->immediate) : nullptr;
  };
  const auto id = [&b](const Node* value) -> std::optional<Bounds::Interval> {
    const auto query = [&](Op op) { return b.emit(op, Type::I64, {}, value->immediate); };
    if (value->op == Op::LocalId) return {{b.i64(0), b.with(Op::Sub, query(Op::GroupSize), 1), b.boolean(true)}};
    if (value->op != Op::GlobalId && value->op != Op::GroupId) return std::nullopt;
    return {{query(Op::BoxBegin), b.with(Op::Sub, query(Op::BoxEnd), 1), b.boolean(true)}};
  };
  return {known, id, entry};
}

Node* Bounds::invariant(const Node* value) {
  if (value->is_constant()) return b_.function().constant(value->type, value->immediate);
  if (const auto found = invariants_.find(value); found != invariants_.end()) return found->second;
  Node* copy = scope_.known(value);
  // A float could round otherwise here than on the device.
  if (copy == nullptr && is_pure(value->op) && !value->operands.empty() && !is_float(value->operands[0]->type)) {
    std::vector<Node*> operands;
    operands.reserve(value->operands.size());
    for (const Node* operand : value->operands) operands.push_back(invariant(operand));
    if (std::ranges::count(operands, nullptr) == 0) copy = b_.emit(value->op, value->type, std::move(operands));
  }
  return invariants_[value] = copy;
}

Interval Bounds::at(const Node* value, Place place) {
  place = Facts::last_branch(place);
  if (!is_word(value) || intervals_.size() > most_intervals) return {};
  // The entry is there from the start, so that a value which depends on itself is just unbounded.
  const auto [entry, is_new] = intervals_.try_emplace({value, place});
  if (!is_new) return entry->second;
  Interval range = unrefined(value, place);
  if (invariant(value) == nullptr) {
    facts_.about(value, place, [&](const Fact& fact) {
      if (fact.from_branch) range = refine(range, fact, value);
    });
    facts_.about_sums(value, place, [&](const Fact& fact, const Node* sum) {
      // The ends fit in 32 bits with room to spare, so the sum does not wrap.
      const auto moved = [&](const Interval& by, Op op) {
        const std::int64_t offset = sum->operands[1]->signed_value();
        return Interval{b_.with(op, by.low, offset), b_.with(op, by.high, offset), by.valid};
      };
      if (range.closed()) range = moved(refine(moved(range, Op::Add), fact, sum), Op::Sub);
    });
  }
  if (value->op == Op::Param && range.closed()) range.high = last_step(value, range.high);
  return entry->second = range;
}

Interval Bounds::refine(Interval range, const Fact& fact, const Node* value) {
  const bool is_left = fact.left == value;
  const Interval other = at(is_left ? fact.right : fact.left, fact.before);
  if (!other.closed()) return range;
  const bool is_unsigned = fact.op == Op::ULt || fact.op == Op::ULe;
  const std::int64_t gap = fact.op == Op::SLt || fact.op == Op::ULt ? 1 : 0;
  Node* applies = is_unsigned ? b_.both(other.valid, natural(b_, other.low)) : other.valid;
  const auto tighten = [&](Node*& end, Op op, Node* limit, Node* when) {
    if (end == nullptr) range.valid = pick(b_, Op::And, range.valid, when, true);
    end = end == nullptr ? limit : b_.select(when, b_.apply(op, {end, limit}), end);
  };
  if (fact.op == Op::Ne) {
    if (other.low != other.high || !range.closed()) return range;
    const auto is_at = [&](Node* end) {
      return b_.resize(b_.both(applies, b_.apply(Op::Eq, {end, other.low})), Type::I64, Op::ZExt);
    };
    return {b_.add(range.low, is_at(range.low)), b_.sub(range.high, is_at(range.high)), range.valid};
  }
  if (is_left || fact.op == Op::Eq) tighten(range.high, Op::SMin, b_.with(Op::Sub, other.high, gap), applies);
  if (is_left && is_unsigned) tighten(range.low, Op::SMax, b_.i64(0), applies);
  if (is_left && fact.op != Op::Eq) return range;
  // A negative number is above anything when it is read as unsigned.
  if (is_unsigned && range.low == nullptr) return range;
  tighten(range.low, Op::SMax, b_.with(Op::Add, other.low, gap),
          is_unsigned ? b_.both(applies, natural(b_, range.low)) : applies);
  return range;
}

Interval Bounds::unrefined(const Node* value, Place place) {
  if (value->is_constant() && (value->signed_value() > most_constant || value->signed_value() < -most_constant))
    return {};
  if (Node* fixed = invariant(value)) {
    fixed = b_.resize(fixed, Type::I64);
    return fitted(b_, {fixed, fixed, b_.boolean(true)});
  }
  if (const auto ids = scope_.id(value)) return *ids;
  if (value->op == Op::Param) return of_param(value);
  if (value->op == Op::Result && value->target->op != Op::Phase) {
    std::optional<Interval> all;
    for (const Node* exit : facts_.exits(value->target)) {
      const Interval one = at(exit->operands[value->immediate], facts_.at(exit));
      all = all ? hull(b_, *all, one) : one;
    }
    return all.value_or(Interval{});
  }
  if (!is_pure(value->op) || value->operands.empty()) return {};
  if (value->op == Op::Select) return of_selection(value, place);

  Interval x = at(value->operands[0], place);
  if (value->op == Op::SExt) return x;
  if (value->op == Op::Trunc || value->op == Op::ZExt) {
    if (!x.closed()) return {};
    if (value->op == Op::ZExt) x.valid = b_.both(x.valid, natural(b_, x.low));
    return x;
  }
  return value->operands.size() == 2 ? of_arithmetic(value, x, at(value->operands[1], place)) : Interval{};
}

/// Each side is bounded by the condition that chooses it, as in `x > 0 ? x - 1 : 0`.
Interval Bounds::of_selection(const Node* value, Place place) {
  const Node* condition = value->operands[0];
  const auto side = [&](bool holds) {
    const Node* chosen = value->operands[holds ? 1 : 2];
    if (info(condition->op).signature != Signature::IntCompare || !is_word(condition->operands[0]))
      return at(chosen, place);
    const Fact fact{holds ? condition->op : negated(condition->op), condition->operands[holds ? 0 : 1],
                    condition->operands[holds ? 1 : 0], true, place};
    const auto given = [&](const Node* part) {
      return (part == fact.left || part == fact.right) && invariant(part) == nullptr
                 ? refine(at(part, place), fact, part)
                 : at(part, place);
    };
    if (chosen == fact.left || chosen == fact.right || (chosen->op != Op::Add && chosen->op != Op::Sub))
      return given(chosen);
    const Interval first = given(chosen->operands[0]);
    return of_arithmetic(chosen, first, given(chosen->operands[1]));
  };
  const Interval chosen = side(true);
  return hull(b_, chosen, side(false));
}

Interval Bounds::of_arithmetic(const Node* value, Interval x, Interval y) {
  const Node* right = value->operands[1];
  Node* valid = both_valid(b_, x, y);
  switch (value->op) {
    case Op::SMin: return {pick(b_, Op::SMin, x.low, y.low, false), pick(b_, Op::SMin, x.high, y.high, true), valid};
    case Op::SMax: return {pick(b_, Op::SMax, x.low, y.low, true), pick(b_, Op::SMax, x.high, y.high, false), valid};
    case Op::UMin:
    case Op::And:
      if (x.closed() && y.closed()) {
        // An operand that may wrap or be negative sets no limit.
        Node* x_limits = b_.both(x.valid, natural(b_, x.low));
        Node* y_limits = b_.both(y.valid, natural(b_, y.low));
        Node* high = b_.select(x_limits, b_.select(y_limits, b_.apply(Op::SMin, {x.high, y.high}), x.high), y.high);
        return {b_.i64(0), high, b_.either(x_limits, y_limits)};
      }
      // A constant mask of data is more often a field's width than a buffer's size.
      if (!y.closed()) std::swap(x, y);
      if (!y.closed() || (value->op == Op::And && right->is_constant())) return {};
      return {b_.i64(0), y.high, b_.both(y.valid, natural(b_, y.low))};
    case Op::URem:
    case Op::SRem: {
      if (!y.closed() || (value->op == Op::SRem && x.low == nullptr)) return {};
      Node* high = b_.with(Op::Sub, y.high, 1);
      Node* divides = b_.both(y.valid, at_most(b_, b_.i64(1), y.low));
      if (value->op == Op::URem) return {b_.i64(0), high, divides};
      return {b_.select(natural(b_, x.low), b_.i64(0), b_.sub(b_.i64(0), high)), high, b_.both(divides, x.valid)};
    }
    default: break;
  }
  if (!x.closed() || !y.closed()) return {};

  const auto corners = [&](Op op) {
    Interval all{b_.apply(op, {x.low, y.low}), nullptr, valid};
    all.high = all.low;
    for (const auto& [p, q] : {std::pair{x.low, y.high}, {x.high, y.low}, {x.high, y.high}}) {
      Node* corner = b_.apply(op, {p, q});
      all = hull(b_, all, {corner, corner, valid});
    }
    return all;
  };
  const auto ends = [&](Op op, Node* with_low, Node* with_high) {
    return Interval{b_.apply(op, {x.low, with_low}), b_.apply(op, {x.high, with_high}), valid};
  };
  const bool counts = right->is_constant() && right->immediate < 31;
  switch (value->op) {
    case Op::Add: return fitted(b_, ends(Op::Add, y.low, y.high));
    case Op::Sub: return fitted(b_, ends(Op::Sub, y.high, y.low));
    case Op::Shl:
      return counts && (1 << right->immediate) <= most_factor ? fitted(b_, ends(Op::Shl, y.low, y.low)) : Interval{};
    case Op::Mul:
      if (!right->is_constant()) return fitted(b_, corners(Op::Mul));
      if (std::abs(right->signed_value()) > most_factor) return {};
      return fitted(b_, right->signed_value() > 0 ? ends(Op::Mul, y.low, y.low) : corners(Op::Mul));
    case Op::LShr: valid = b_.both(valid, natural(b_, x.low)); [[fallthrough]];
    case Op::AShr: return counts ? ends(Op::AShr, y.low, y.low) : Interval{};
    case Op::UDiv: valid = b_.both(valid, natural(b_, x.low)); [[fallthrough]];
    case Op::SDiv: valid = b_.both(valid, at_most(b_, b_.i64(1), y.low)); return corners(Op::SDiv);
    default: return {};
  }
}

/// The last value up to `limit` that a counter can have. A loop over tiles stops a whole tile short of its limit.
Node* Bounds::last_step(const Node* param, Node* limit) {
  const auto step = step_of(param, facts_);
  if (!step || step->kind != Step::Kind::Add || step->amount->is_constant(1)) return limit;
  Node* first = invariant(param->target->operands[param->immediate]);
  Node* amount = invariant(step->amount);
  if (first == nullptr || amount == nullptr) return limit;
  // A step that is not positive becomes 1, and changes nothing.
  Node* past = b_.apply(
      Op::SRem, {b_.sub(limit, b_.resize(first, Type::I64)), b_.with(Op::SMax, b_.resize(amount, Type::I64), 1)});
  return b_.sub(limit, b_.with(Op::SMax, past, 0));
}

/// A counter lies between its first value and one step past the limit that the loop tests it against.
Interval Bounds::of_param(const Node* param) {
  const auto step = step_of(param, facts_);
  if (!step) return {};
  const Interval first = at(param->target->operands[param->immediate], facts_.at(param->target));
  const Interval amount = at(step->amount, facts_.at(step->next));
  if (!first.closed() || !amount.closed()) return {};
  Node* valid = b_.both(first.valid, amount.valid);
  if (step->kind == Step::Kind::Shrink || step->kind == Step::Kind::Multiply)
    valid = b_.both(valid, natural(b_, first.low));
  if (step->kind == Step::Kind::Shrink) return {b_.i64(0), first.high, valid};
  const bool adds_negative = step->amount->is_constant() && step->amount->signed_value() < 0;
  const bool rises = (step->kind == Step::Kind::Subtract) == adds_negative;
  if (!adds_negative) valid = b_.both(valid, natural(b_, amount.low));

  // The values that take another turn: those that pass the test, or else those whose successor does.
  Interval turning = rises ? Interval{first.low, nullptr, valid} : Interval{nullptr, first.high, valid};
  const auto apply_tests = [&](const Node* tested) {
    facts_.about(tested, facts_.at(step->repeat), [&](const Fact& fact) {
      if (!fact.from_branch || turning.closed()) return;
      const bool unit_step = step->kind == Step::Kind::Add && step->amount->is_constant(1) && tested == param;
      const Node* limit = fact.left == tested ? fact.right : fact.left;
      if (fact.op == Op::Ne && unit_step && invariant(limit) != nullptr) {  // An iterator meets its end.
        if (const Interval end = at(limit, fact.before); end.closed()) {
          turning = {first.low, b_.with(Op::Sub, end.high, 1),
                     b_.both(b_.both(valid, end.valid), at_most(b_, first.high, end.low))};
        }
      } else if (fact.op != Op::Ne && fact.op != Op::Eq && (fact.left == tested) == rises) {
        turning = refine(turning, fact, tested);
      }
    });
  };
  apply_tests(param);
  const bool tests_next = !turning.closed();
  if (tests_next) apply_tests(step->next);
  if (!turning.closed()) return {};
  const Interval stepping = tests_next ? hull(b_, first, turning) : turning;
  const Interval stepped = of_arithmetic(step->next, stepping, amount);
  if (!stepped.closed()) return {};
  const Interval all = tests_next ? stepping : hull(b_, first, stepped);
  return {rises ? first.low : all.low, rises ? all.high : first.high, b_.both(all.valid, stepped.valid)};
}

/// A test that no item gets to `place`.
Node* Bounds::unreachable(Place place) {
  place = Facts::last_branch(place);
  if (place->begin <= scope_.entry->begin) return b_.boolean(false);
  if (const auto found = unreachable_.find(place); found != unreachable_.end()) return found->second;
  Node* never = unreachable(place->before);
  Node* left = invariant(place->left);
  if (place->right == nullptr) {
    if (left != nullptr) never = b_.either(never, place->op == Op::Eq ? b_.negate(left) : left);
  } else if (Node* right = invariant(place->right); left != nullptr && right != nullptr) {
    never = b_.either(never, b_.apply(negated(place->op), {right, left}));
  } else if (const Interval side = at(left == nullptr ? place->left : place->right, place); side.closed()) {
    never = b_.either(never, b_.both(side.valid, b_.apply(Op::SLt, {side.high, side.low})));
  }
  return unreachable_[place] = never;
}

void Bounds::require(Node* condition, Place place) {
  if (!condition->is_constant(1)) test_ = b_.both(test_, b_.either(unreachable(place), condition));
}

void Bounds::hoist_index(const Node* index) {
  if (index->is_constant() || !required_.insert(index).second) return;
  // A select may discard a side that wraps, and the operand of a mask or a remainder may be a hash.
  const bool is_step = index->op == Op::Add || index->op == Op::Sub || index->op == Op::Mul || index->op == Op::Shl;
  const bool is_fixed = invariant(index) != nullptr;
  const Interval range = unrefined(index, Facts::last_branch(facts_.at(index)));
  if (!range.closed()) return;
  require(range.valid, facts_.at(index));
  small_.push_back({index, {-small_limits::count, small_limits::count}});
  if (is_fixed) return;
  if (is_step) exact_.insert(index);
  if (const auto step = index->op == Op::Param ? step_of(index, facts_) : std::nullopt) {
    hoist_index(step->next);
    hoist_index(index->target->operands[index->immediate]);
    facts_.about(index, facts_.at(step->repeat), [&](const Fact& fact) {
      if (fact.from_branch) hoist_index(fact.left == index ? fact.right : fact.left);
    });
  }
  for (const Node* operand : index->operands) {
    if (index->op != Op::URem && index->op != Op::And && index->op != Op::Select) hoist_index(operand);
  }
}

void Bounds::hoist_size(const Node* user) {
  const bool is_unsigned = user->op == Op::UDiv || user->op == Op::URem || user->op == Op::UMin ||
                           user->op == Op::UMax || user->op == Op::ULt || user->op == Op::ULe;
  if (!is_unsigned || user->operands[0]->type != Type::I64) return;
  for (const std::size_t side : {0, 1}) {
    const Node* size = user->operands[side];
    const Node* other = user->operands[1 - side];
    if (size->op != Op::Argument || invariant(other) != nullptr || !at(other, facts_.at(user)).closed()) continue;
    require(b_.with(Op::ULe, invariant(size), small_limits::count), scope_.entry);
    small_.push_back({size, {0, small_limits::count}});
  }
}

bool Bounds::hoist(const Node* check) {
  const Place place = facts_.at(check);
  Node* fixed = invariant(check->operands.back());
  if (check->op == Op::Assert) {
    if (fixed == nullptr) return false;
    require(fixed, place);
    return true;
  }
  const Interval index = at(check->operands[0], place);
  if (fixed == nullptr || !index.closed()) return false;
  Node* inside =
      b_.both(natural(b_, index.low), b_.apply(Op::ULt, {index.high, b_.resize(fixed, Type::I64, Op::ZExt)}));
  require(b_.both(index.valid, inside), place);
  hoist_index(check->operands[0]);
  return true;
}

}  // namespace dc::passes
