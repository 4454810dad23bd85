#include "codegen/simd/shapes.hpp"

#include <algorithm>
#include <ranges>

namespace dc::simd {
namespace {

using namespace ir;

constexpr Shape varying{Shape::Varying};
constexpr std::int64_t most_stride = 1 << 20;
/// A guess is worked out again wherever it is used, so it must stay short.
constexpr unsigned most_guesses = 24;
/// A quotient by less than this changes within most vectors.
constexpr std::int64_t least_period = 16;

bool is_argument(const Node* value) {
  while (info(value->op).signature == Signature::Convert) value = value->operands[0];
  return value->op == Op::Argument;
}

}  // namespace

Shapes::Shapes(const Function& fn, bool has_lanes)
    : fn_(fn),
      facts_(fn),
      shapes_(fn.node_count()),
      received_(fn.node_count()),
      diverges_(fn.node_count()),
      leaks_(fn.node_count()),
      repeats_apart_(fn.node_count()),
      varying_roots_(fn.roots.size()) {
  // Everything starts as uniform, and only ever becomes less so.
  while (has_lanes && std::exchange(changed_, false)) visit(fn.body);
}

void Shapes::raise(std::vector<bool>& flags, std::size_t index) {
  changed_ |= !flags[index];
  flags[index] = true;
}

void Shapes::receive(const Node* carried, const Shape& incoming) {
  Shape& shape = shapes_[carried->id];
  Shape met = received_[carried->id] ? shape : incoming;
  met.exact &= incoming.exact;
  if (met.kind != incoming.kind || met.stride != incoming.stride || !incoming.certain || met.kind == Shape::Varying)
    met = varying;
  received_[carried->id] = true;
  changed_ |= std::exchange(shape, met) != met;
}

void Shapes::visit(const Region& region) {
  for (const Node* node : region) {
    if (node->op == Op::Exit || node->op == Op::Repeat || node->op == Op::Return) {
      visit_jump(node);
    } else if (is_construct(node->op)) {
      if (node->op == Op::If && !is_uniform(node->operands[0])) raise(diverges_, node->id);
      for (const Node* param : node->params) receive(param, (*this)[node->operands[param->immediate]]);
      enclosing_.push_back(node);
      for (const Region& inner : node->regions) visit(inner);
      enclosing_.pop_back();
    } else {
      shapes_[node->id] = is_pure(node->op) ? of_pure(node) : of_effect(node);
      for (const Node* result : node->results) shapes_[result->id] = shapes_[node->id];
    }
    if (writes_memory(node->op) && fn_.roots[node->access.root].space == Space::Private) {
      const auto splits = [&](const Node* construct) { return diverges(construct); };
      const auto is_scalar = [&](const Node* operand) { return is_uniform(operand); };
      if (node->op != Op::Store || std::ranges::any_of(enclosing_, splits) ||
          !std::ranges::all_of(node->operands, is_scalar)) {
        raise(varying_roots_, node->access.root);
      }
    }
  }
}

void Shapes::visit_jump(const Node* jump) {
  bool apart = false;
  bool crosses_loop = false;
  for (const Node* construct : std::views::reverse(enclosing_)) {
    if (apart) raise(diverges_, construct->id);
    apart = diverges(construct);
    if (construct == jump->target) break;
    leaks_[construct->id] = true;
    crosses_loop |= construct->op == Op::Loop;
  }
  if (jump->target == nullptr || jump->target->op == Op::Phase) return;
  if (jump->op == Op::Repeat) {
    if (apart && (crosses_loop || facts_.repeats(jump->target).size() > 1)) raise(repeats_apart_, jump->target->id);
    apart = !repeats_together(jump->target);
  }
  for (const Node* carried : jump->op == Op::Repeat ? jump->target->params : jump->target->results) {
    receive(carried, apart ? varying : (*this)[jump->operands[carried->immediate]]);
  }
}

Shape Shapes::of_effect(const Node* node) const {
  switch (node->op) {
    case Op::Load:
    case Op::LoadWide: return is_uniform(node->operands[0]) && is_uniform_root(node->access.root) ? Shape{} : varying;
    case Op::Shuffle: return is_uniform(node->operands[0]) || is_uniform(node->operands[1]) ? Shape{} : varying;
    case Op::Clock:
    case Op::HasPtx:
    case Op::Ptx:
    case Op::SubgroupSum:
    case Op::Ballot: return {};
    default: return varying;
  }
}

Shape Shapes::of_pure(const Node* node) const {
  if (node->op == Op::Lane || ((node->op == Op::GlobalId || node->op == Op::LocalId) && node->immediate == 0))
    return {Shape::Linear, 1};
  if (std::ranges::all_of(node->operands, [&](const Node* operand) { return is_uniform(operand); })) return {};
  Shape line{.kind = Shape::Linear, .divides = is_division(node->op) && !node->operands[1]->is_constant()};
  for (const Node* operand : node->operands) {
    const Shape& shape = (*this)[operand];
    if (shape.kind == Shape::Varying || is_float(operand->type) || is_float(node->type)) return varying;
    line.certain &= shape.certain;
    line.exact &= shape.exact;
    line.divides |= shape.divides;
    line.guesses = std::max(line.guesses, shape.guesses);
  }
  const auto stride = [&](std::size_t i) { return (*this)[node->operands[i]].stride; };
  const auto follow = [&](std::int64_t slope, bool exact) {
    line.stride = slope;
    line.exact = exact;
    line.guesses += line.certain ? 0 : 1;
    return std::abs(slope) > most_stride || line.guesses > most_guesses ? varying : line;
  };
  const auto guess = [&](std::int64_t slope) { return line.certain = false, follow(slope, true); };
  if (std::ranges::all_of(node->operands, [&](const Node* operand) { return (*this)[operand].stride == 0; }))
    return follow(0, true);

  const Node* right = node->operands.back();
  const bool never_wraps = line.exact && node->no_wrap;
  const bool one_slopes = node->operands.size() == 2 && (stride(0) == 0 || stride(1) == 0);
  const bool has_period = node->operands.size() == 2 && stride(0) > 0 && is_uniform(right) &&
                          (!right->is_constant() || right->signed_value() >= least_period - 1);
  switch (node->op) {
    case Op::Add: return follow(stride(0) + stride(1), never_wraps);
    case Op::Sub: return follow(stride(0) - stride(1), never_wraps);
    case Op::Shl:
      return right->is_constant() && right->immediate <= 20
                 ? follow(stride(0) * (std::int64_t{1} << right->immediate), never_wraps)
                 : varying;
    case Op::Mul:
      if (right->is_constant())
        return right->signed_value() >= -most_stride && right->signed_value() <= most_stride
                   ? follow(stride(0) * right->signed_value(), never_wraps)
                   : varying;
      // The innermost stride of a view is an argument, and is nearly always 1.
      return is_argument(right) || is_argument(node->operands[0])
                 ? (line.certain = false, follow(stride(0) + stride(1), line.exact))
                 : varying;
    case Op::Trunc: return follow(stride(0), false);
    case Op::SExt: return line.exact ? follow(stride(0), true) : guess(stride(0));
    case Op::ZExt: return guess(stride(0));
    case Op::SMin:
    case Op::SMax:
    case Op::UMin:
    case Op::UMax: return one_slopes ? guess(stride(0) + stride(1)) : varying;
    case Op::Select: {
      const std::int64_t slope = stride(1) == 0 || (stride(1) < 0 && stride(2) > 0) ? stride(2) : stride(1);
      line.certain &= stride(1) == stride(2);
      return follow(slope, line.exact);
    }
    case Op::And:
    case Op::SRem:
    case Op::URem: return has_period ? guess(stride(0)) : varying;
    case Op::SDiv:
    case Op::UDiv: return has_period ? guess(0) : varying;
    case Op::LShr:
    case Op::AShr:
      return stride(0) > 0 && right->is_constant() && right->immediate >= 4 && right->immediate < bit_width(node->type)
                 ? guess(0)
                 : varying;
    default: return info(node->op).signature == Signature::IntCompare && one_slopes ? guess(0) : varying;
  }
}

}  // namespace dc::simd
