#include "passes/ranges.hpp"

#include <algorithm>
#include <bit>

namespace dc::passes {
namespace {

using namespace ir;

constexpr std::int64_t most_group_items = 1024;

/// A range before it wraps.
struct Exact {
  __int128_t low;
  __int128_t high;

  [[nodiscard]] bool fits(Type type) const { return low >= Range::of(type).low && high <= Range::of(type).high; }
};

Range join(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// Where the two do not meet, the code never runs, and either will do.
Range meet(Range a, Range b) {
  const Range both{std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.low <= both.high ? both : a;
}

std::optional<Exact> exact_result(const Node* node, Range a, Range b) {
  const auto product = [&](__int128_t low, __int128_t high) {
    const auto [least, most] = std::minmax({a.low * low, a.low * high, a.high * low, a.high * high});
    return Exact{least, most};
  };
  switch (node->op) {
    case Op::Add: return Exact{__int128_t{a.low} + b.low, __int128_t{a.high} + b.high};
    case Op::Sub: return Exact{__int128_t{a.low} - b.high, __int128_t{a.high} - b.low};
    case Op::Mul: return product(b.low, b.high);
    case Op::Shl:
      if (!b.within({0, bit_width(node->type) - 2})) return std::nullopt;
      return product(__int128_t{1} << b.low, __int128_t{1} << b.high);
    default: return std::nullopt;
  }
}

Range binary(const Node* node, Range a, Range b) {
  const Range all = Range::of(node->type);
  if (const auto exact = exact_result(node, a, b)) {
    if (!exact->fits(node->type) && !node->no_wrap) return all;
    const auto clamp = [&](__int128_t end) {
      return static_cast<std::int64_t>(std::clamp<__int128_t>(end, all.low, all.high));
    };
    return {clamp(exact->low), clamp(exact->high)};
  }
  const bool plain = a.low >= 0 && b.low >= 0;
  const Range counts = b.within({0, bit_width(node->type) - 1}) ? b : Range{0, bit_width(node->type) - 1};
  const std::uint64_t most_unsigned = a.low >= 0 ? a.high : truncate(~std::uint64_t{0}, node->type);
  switch (node->op) {
    case Op::And:
      if (plain) return {node->type == Type::Bool ? a.low & b.low : 0, std::min(a.high, b.high)};
      return a.low >= 0 || b.low >= 0 ? Range{0, a.low >= 0 ? a.high : b.high} : all;
    case Op::Or:
    case Op::Xor: {
      if (!plain) return all;
      const auto ones = static_cast<std::int64_t>(
          (std::uint64_t{1} << std::bit_width(static_cast<std::uint64_t>(a.high | b.high))) - 1);
      return {node->op == Op::Or ? std::max(a.low, b.low) : 0, ones};
    }
    case Op::LShr:
      if (a.low < 0 && counts.low == 0) return all;
      return {std::max<std::int64_t>(a.low, 0) >> counts.high, static_cast<std::int64_t>(most_unsigned >> counts.low)};
    case Op::AShr:
      return {a.low >> (a.low < 0 ? counts.low : counts.high), a.high >> (a.high < 0 ? counts.high : counts.low)};
    case Op::SDiv:
      return b.low > 0 ? Range{a.low / (a.low < 0 ? b.low : b.high), a.high / (a.high < 0 ? b.high : b.low)} : all;
    case Op::UDiv:
      if (b.low <= (a.low >= 0 ? 0 : 1)) return all;
      return {std::max<std::int64_t>(a.low, 0) / b.high, static_cast<std::int64_t>(most_unsigned / b.low)};
    case Op::SRem:
      return b.low > 0 ? Range{a.low >= 0 ? 0 : 1 - b.high, std::clamp<std::int64_t>(a.high, 0, b.high - 1)} : all;
    case Op::URem:
      return b.low > 0 ? Range{0, static_cast<std::int64_t>(std::min<std::uint64_t>(most_unsigned, b.high - 1))} : all;
    case Op::UMin:
      if (!plain) return a.low >= 0 || b.low >= 0 ? Range{0, a.low >= 0 ? a.high : b.high} : join(a, b);
      [[fallthrough]];
    case Op::SMin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::UMax:
      if (!plain) return join(a, b);
      [[fallthrough]];
    case Op::SMax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default: return all;
  }
}

/// Narrows the range of one side of a fact, given the other's.
Range refine(Range range, Op op, bool is_left, Range other) {
  const bool is_unsigned = op == Op::ULt || op == Op::ULe;
  const std::int64_t gap = op == Op::SLt || op == Op::ULt ? 1 : 0;
  if (op == Op::Eq) return meet(range, other);
  if (op == Op::Ne) {
    if (!other.is_point() || range.is_point()) return range;
    return {range.low + (range.low == other.low ? 1 : 0), range.high - (range.high == other.low ? 1 : 0)};
  }
  if (is_unsigned && (other.low < 0 || (!is_left && range.low < 0))) return range;
  if (is_left) return other.high == INT64_MIN ? range : meet(range, {is_unsigned ? 0 : INT64_MIN, other.high - gap});
  return other.low == INT64_MAX ? range : meet(range, {other.low + gap, INT64_MAX});
}

bool is_tracked(const Node* node) { return is_integer(node->type) || node->type == Type::Bool; }

}  // namespace

Range Range::of(Type type) {
  if (type == Type::Bool) return {0, 1};
  const std::int64_t most = INT64_MAX >> ((64 - bit_width(type)) % 64);
  return {-most - 1, most};
}

Ranges::Ranges(const Function& fn, const Facts& facts, const std::vector<KnownRange>& known)
    : fn_(fn), facts_(facts), ranges_(fn.node_count()) {
  for (const auto& [value, range] : known) set(value, range);
  // The first pass knows nothing of a loop's parameters. Each later one starts them from what the last one found.
  const bool has_loops = contains(fn.body, [](const Node* node) { return node->op == Op::Loop; });
  for (int pass = 0; pass < (has_loops ? 3 : 1); ++pass) visit(fn.body, pass == 0);
}

Range Ranges::of(const Node* value) const {
  if (!value->is_constant()) return ranges_[value->id].value_or(Range::of(value->type));
  const std::int64_t known =
      value->type == Type::Bool ? static_cast<std::int64_t>(value->immediate) : value->signed_value();
  return {known, known};
}

void Ranges::set(const Node* node, Range range) {
  if (is_tracked(node)) ranges_[node->id] = meet(of(node), range);
}

void Ranges::visit(const Region& region, bool first_pass) {
  for (const Node* node : region) {
    if (is_pure(node->op) && is_tracked(node)) set(node, compute(node, facts_.at(node), 1));
    for (const Node* param : node->params) {
      if (!first_pass && is_tracked(param)) set(param, of_param(param));
    }
    for (const Region& inner : node->regions) visit(inner, first_pass);
    for (const Node* result : node->results) {
      if (!is_tracked(result) || node->op == Op::Phase) continue;
      std::optional<Range> all;
      for (const Node* exit : facts_.exits(node)) {
        const Range one = at(exit->operands[result->immediate], facts_.at(exit), 0);
        all = join(all.value_or(one), one);
      }
      if (all) set(result, *all);
    }
  }
}

Range Ranges::of_param(const Node* param) const {
  const Node* loop = param->target;
  const Range first = at(loop->operands[param->immediate], facts_.at(loop), 0);
  Range range = first;
  for (const Node* repeat : facts_.repeats(loop))
    range = join(range, at(repeat->operands[param->immediate], facts_.at(repeat), 1));
  const auto step = step_of(param, facts_);
  if (!step) return range;
  if (step->kind == Step::Kind::Shrink) return first.low >= 0 ? Range{0, first.high} : range;
  if (!never_wraps(step->next)) return range;
  const Range amount = of(step->amount);
  const bool subtracts = step->kind == Step::Kind::Subtract;
  if (step->kind == Step::Kind::Multiply ? first.low >= 0 : amount.low >= 0 && !subtracts) range.low = first.low;
  if (step->kind != Step::Kind::Multiply && (subtracts ? amount.low >= 0 : amount.high <= 0)) range.high = first.high;
  return range;
}

Range Ranges::of_launch(const Node* node) const {
  const std::int64_t most_items = fn_.guarded ? small_limits::count : INT64_MAX;
  switch (node->op) {
    case Op::GlobalId:
    case Op::GroupId: return {0, most_items - 1};
    case Op::Extent: return {1, most_items};
    case Op::LocalId: return {0, most_group_items - 1};
    case Op::GroupSize: return {1, most_group_items};
    case Op::Lane: return {0, 63};
    case Op::SubgroupSize: return {1, 64};
    case Op::SharedBytes: return {0, small_limits::count};
    case Op::Argument:
      for (const Root& root : fn_.roots) {
        if (root.space != Space::Global || node->type != Type::I64 || node->immediate != root.argument_offset + 8)
          continue;
        const std::uint64_t bytes = fn_.guarded ? small_limits::bytes : abi::max_root_bytes;
        return {0, std::min(most_items, static_cast<std::int64_t>(bytes / root.element_bytes))};
      }
      [[fallthrough]];
    default: return Range::of(node->type);
  }
}

Range Ranges::compute(const Node* node, Place place, int depth) const {
  const Range all = Range::of(node->type);
  if (node->operands.empty()) return of_launch(node);
  const auto operand = [&](std::size_t i) { return at(node->operands[i], place, depth - 1); };
  if (!is_tracked(node->operands[0])) return all;
  if (info(node->op).signature == Signature::IntCompare) {
    if (proves(node->op, node->operands[0], node->operands[1], place)) return {1, 1};
    return proves(negated(node->op), node->operands[1], node->operands[0], place) ? Range{0, 0} : all;
  }
  const Range first = operand(0);
  switch (node->op) {
    case Op::Select: return first.is_point() ? operand(first.low != 0 ? 1 : 2) : join(operand(1), operand(2));
    case Op::SExt: return first;
    case Op::ZExt:
      return first.low >= 0 ? first
                            : Range{0, static_cast<std::int64_t>(truncate(~std::uint64_t{0}, node->operands[0]->type))};
    case Op::Trunc: return first.within(all) ? first : all;
    case Op::PopCount:
    case Op::LeadingZeros:
    case Op::TrailingZeros: return {0, bit_width(node->type)};
    default: return node->operands.size() == 2 ? binary(node, first, operand(1)) : all;
  }
}

Range Ranges::at(const Node* value, Place place, int depth) const {
  Range range = of(value);
  if (range.is_point()) return range;
  const bool recompute = depth > 0 && place != facts_.at(value) && is_pure(value->op) && !value->operands.empty();
  if (recompute && value->type != Type::Bool) range = meet(range, compute(value, place, depth));
  facts_.about(value, place, [&](const Fact& fact) {
    if (fact.right == nullptr) {
      range.low = range.high = fact.op == Op::Eq ? 1 : 0;
    } else {
      range = refine(range, fact.op, fact.left == value, of(fact.left == value ? fact.right : fact.left));
    }
  });
  facts_.about_sums(value, place, [&](const Fact& fact, const Node* sum) {
    const std::int64_t offset = sum->operands[1]->signed_value();
    if (!Exact{__int128_t{range.low} + offset, __int128_t{range.high} + offset}.fits(value->type)) return;
    const Range moved = refine({range.low + offset, range.high + offset}, fact.op, fact.left == sum,
                               of(fact.left == sum ? fact.right : fact.left));
    range = {moved.low - offset, moved.high - offset};
  });
  return range;
}

bool Ranges::proves(Op comparison, const Node* left, const Node* right, Place place) const {
  const Range a = at(left, place);
  const Range b = at(right, place);
  const bool strict = comparison == Op::SLt || comparison == Op::ULt;
  const bool is_signed = comparison == Op::SLt || comparison == Op::SLe;
  const bool signs_agree = (a.low >= 0 && b.low >= 0) || (a.high < 0 && b.high < 0);
  if (comparison == Op::Eq) {
    if (a.is_point() && b.within(a)) return true;
  } else if (comparison == Op::Ne) {
    if (a.high < b.low || b.high < a.low) return true;
  } else if ((is_signed || signs_agree) && (strict ? a.high < b.low : a.high <= b.low)) {
    return true;
  }

  bool known = false;
  facts_.about(left->is_constant() ? right : left, place, [&](const Fact& fact) {
    const bool fact_strict = fact.op == Op::SLt || fact.op == Op::ULt;
    const bool same_pair = fact.left == left && fact.right == right;
    if (comparison == Op::Eq || comparison == Op::Ne) {
      const bool implies = fact.op == comparison || (comparison == Op::Ne && fact_strict);
      known |= implies && (same_pair || (fact.left == right && fact.right == left));
    } else if (same_pair && fact.op != Op::Eq && fact.op != Op::Ne) {
      const bool fact_signed = fact.op == Op::SLt || fact.op == Op::SLe;
      known |= (fact_strict || !strict) && (fact_signed == is_signed || signs_agree || (fact_signed && a.low >= 0));
    }
  });
  // A remainder is below its divisor.
  return known || (comparison == Op::ULt && left->op == Op::URem && left->operands[1] == right && b.low > 0);
}

bool Ranges::never_wraps(const Node* node) const {
  if (node->no_wrap) return true;
  if (node->operands.size() != 2 || !is_integer(node->type) || !is_pure(node->op)) return false;
  const auto exact =
      exact_result(node, at(node->operands[0], facts_.at(node), 0), at(node->operands[1], facts_.at(node), 0));
  return exact && exact->fits(node->type);
}

}  // namespace dc::passes
