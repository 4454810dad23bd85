#include "fusion/affine.hpp"

#include <algorithm>

namespace dc::fusion {
namespace {

using namespace ir;
using passes::Range;

constexpr Range word{INT32_MIN, INT32_MAX};

Range range_over(const Affine& value, const std::array<Range, 3>& box) {
  Range range{value.low, value.high};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto [least, most] = std::minmax({value.slopes[axis] * box[axis].low, value.slopes[axis] * box[axis].high});
    range = {range.low + least, range.high + most};
  }
  const Range limits = value.limits.value_or(range);
  return {std::max(range.low, limits.low), std::min(range.high, limits.high)};
}

std::array<Range, 3> box_of(const Triple& extent) {
  std::array<Range, 3> box{};
  for (std::size_t axis = 0; axis < 3; ++axis) box[axis].high = static_cast<std::int64_t>(extent[axis]) - 1;
  return box;
}

bool is_empty(const std::array<Range, 3>& box) {
  return std::ranges::any_of(box, [](Range side) { return side.low > side.high; });
}

Affine constant(std::int64_t value) { return {{}, value, value}; }

}  // namespace

Range Affine::over(const Triple& extent) const { return range_over(*this, box_of(extent)); }

Affine add(Affine a, const Affine& b, std::int64_t factor) {
  const auto limits_of = [](const Affine& form) {
    return form.is_flat() && !form.limits ? Range{form.low, form.high} : form.limits;
  };
  const std::optional<Range> first = limits_of(a);
  const std::optional<Range> second = limits_of(b);
  a.limits.reset();
  if (first && second) {
    const auto [least, most] = std::minmax({factor * second->low, factor * second->high});
    a.limits = {first->low + least, first->high + most};
  }
  for (std::size_t axis = 0; axis < 3; ++axis) a.slopes[axis] += factor * b.slopes[axis];
  a.low += factor * (factor < 0 ? b.high : b.low);
  a.high += factor * (factor < 0 ? b.low : b.high);
  return a;
}

Affines::Box Affines::whole() const { return box_of(extent_); }

std::optional<Affine> Affines::at(const Node* value, passes::Place place) {
  if (!is_integer(value->type)) return std::nullopt;
  place = passes::Facts::last_branch(place);
  if (const auto found = known_.find({value, place}); found != known_.end()) return found->second;
  const Range range = ranges_.at(value, place);
  std::optional<Affine> form = range.is_point() ? std::nullopt : derive(value, place);
  // A form that leaves the type's range describes the value only until it wraps.
  const auto fits = [&](const Affine& each) {
    return Affine{each.slopes, each.low, each.high}.over(extent_).within(word) &&
           each.over(extent_).within(Range::of(value->type));
  };
  if (form && !fits(*form)) form.reset();
  if (form && form->is_flat() && range.low <= form->high && form->low <= range.high)
    form = Affine{{}, std::max(form->low, range.low), std::min(form->high, range.high)};
  if (!form && range.within(word)) form = Affine{{}, range.low, range.high};
  if (form) form->limits = form->over(extent_);
  return known_[{value, place}] = form;
}

std::optional<Affine> Affines::derive(const Node* value, passes::Place place) {
  if (value->op == Op::GlobalId || value->op == Op::GroupId) {
    if (!axes_[value->immediate]) return std::nullopt;
    Affine id;
    id.slopes[value->immediate] = 1;
    return id;
  }
  if (value->op == Op::Select) return of_selection(value, place);
  if (!is_pure(value->op) || value->operands.empty()) return std::nullopt;
  const std::optional<Affine> x = at(value->operands[0], place);
  if (!x) return std::nullopt;
  const auto is_natural = [&](std::size_t i) { return ranges_.at(value->operands[i], place).low >= 0; };
  if (value->op == Op::SExt || value->op == Op::Trunc || (value->op == Op::ZExt && is_natural(0))) return x;
  const std::optional<Affine> y = value->operands.size() == 2 ? at(value->operands[1], place) : std::nullopt;
  if (!y) return std::nullopt;
  const auto is_number = [](const Affine& form) { return form.is_flat() && form.is_exact(); };
  switch (value->op) {
    case Op::Add: return add(*x, *y);
    case Op::Sub: return add(*x, *y, -1);
    case Op::Mul:
      if (is_number(*x)) return add({}, *y, x->low);
      return is_number(*y) ? std::optional(add({}, *x, y->low)) : std::nullopt;
    case Op::Shl:
      if (!is_number(*y) || y->low < 0 || y->low >= std::min(31U, bit_width(value->type))) return std::nullopt;
      return add({}, *x, std::int64_t{1} << y->low);
    case Op::UMin:
    case Op::UMax:
      if (!is_natural(0) || !is_natural(1)) return std::nullopt;
      [[fallthrough]];
    case Op::SMin:
    case Op::SMax:
      return value->op == Op::SMax || value->op == Op::UMax ? choose(add(*x, *y, -1), *x, *y)
                                                            : choose(add(*y, *x, -1), *x, *y);
    default: return std::nullopt;
  }
}

std::optional<Affine> Affines::of_selection(const Node* value, passes::Place place) {
  const Node* test = value->operands[0];
  const std::optional<Affine> first = at(value->operands[1], place);
  const std::optional<Affine> second = at(value->operands[2], place);
  if (!first || !second) return std::nullopt;
  const auto side = [&](std::size_t i) -> std::optional<Affine> {
    if (info(test->op).signature != Signature::IntCompare) return std::nullopt;
    const bool is_unsigned = test->op == Op::ULt || test->op == Op::ULe;
    return is_unsigned && ranges_.at(test->operands[i], place).low < 0 ? std::nullopt : at(test->operands[i], place);
  };
  const std::optional<Affine> left = side(0);
  const std::optional<Affine> right = side(1);
  if (!left || !right) return join(*first, whole(), *second, whole());
  const Affine gap = add(*right, *left, -1);
  if (test->op != Op::Eq && test->op != Op::Ne)
    return choose(add(gap, constant(test->op == Op::SLt || test->op == Op::ULt ? -1 : 0)), *first, *second);
  const Box equal = where_natural(add({}, gap, -1), where_natural(gap, whole()));
  return test->op == Op::Eq ? join(*first, equal, *second, whole()) : join(*first, whole(), *second, equal);
}

Affine Affines::choose(const Affine& margin, const Affine& first, const Affine& second) const {
  return join(first, where_natural(margin, whole()), second, where_natural(add(constant(-1), margin, -1), whole()));
}

/// The part of `box` in which `value` can be 0 or more.
Affines::Box Affines::where_natural(const Affine& value, Box box) {
  if (is_empty(box)) return box;
  const std::int64_t most = range_over({value.slopes, value.low, value.high}, box).high;
  if (most < 0) return {Range{1, 0}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t slope = value.slopes[axis];
    if (slope > 0) box[axis].low = std::max(box[axis].low, box[axis].high - (most / slope));
    if (slope < 0) box[axis].high = std::min(box[axis].high, box[axis].low + (most / -slope));
  }
  return box;
}

/// One form for two values that each hold in a box. It has the slopes of whichever leaves less unknown.
Affine Affines::join(const Affine& first, const Box& first_box, const Affine& second, const Box& second_box) {
  if (is_empty(first_box)) return second;
  if (is_empty(second_box)) return first;
  const Range x = range_over(first, first_box);
  const Range y = range_over(second, second_box);
  const auto with = [&](const Slopes& slopes) {
    const Range a = range_over(add(first, {slopes}, -1), first_box);
    const Range b = range_over(add(second, {slopes}, -1), second_box);
    return Affine{slopes, std::min(a.low, b.low), std::max(a.high, b.high),
                  Range{std::min(x.low, y.low), std::max(x.high, y.high)}};
  };
  return std::ranges::min({with(first.slopes), with(second.slopes)}, {},
                          [](const Affine& form) { return form.high - form.low; });
}

}  // namespace dc::fusion
