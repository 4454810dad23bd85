#include "passes/facts.hpp"

#include <ranges>

namespace dc::passes {

using namespace ir;

/// As far as a stencil reaches.
constexpr std::int64_t nearest_offset = 1024;

Facts::Facts(const Function& fn)
    : facts_(1),
      places_(fn.node_count(), &facts_.front()),
      mentions_(fn.node_count()),
      sums_(fn.node_count()),
      exits_(fn.node_count()),
      repeats_(fn.node_count()) {
  visit(fn.body, &facts_.front());

  // Until now `begin` was the position in `facts_`, where each fact comes after those that it builds on.
  std::vector<std::size_t> parents;
  parents.reserve(facts_.size());
  for (const Fact& fact : facts_) parents.push_back(fact.before != nullptr ? fact.before->begin : 0);
  for (std::size_t i = facts_.size() - 1; i > 0; --i) facts_[parents[i]].size += facts_[i].size;
  std::vector<std::size_t> free(facts_.size(), 1);
  for (std::size_t i = 1; i < facts_.size(); ++i) {
    facts_[i].begin = std::exchange(free[parents[i]], free[parents[i]] + facts_[i].size);
    free[i] = facts_[i].begin + 1;
  }
}

Place Facts::last_branch(Place place) {
  while (place->before != nullptr && !place->from_branch) place = place->before;
  return place;
}

Place Facts::add(Fact fact) {
  fact.begin = facts_.size();
  const Fact* added = &facts_.emplace_back(fact);
  for (const Node* side : {fact.left, fact.right}) {
    if (side == nullptr || side->is_constant()) continue;
    mentions_[side->id].push_back(added);
    if (fact.from_branch && side->op == Op::Add && side->operands[1]->is_constant() &&
        side->operands[1]->signed_value() >= -nearest_offset && side->operands[1]->signed_value() <= nearest_offset) {
      sums_[side->operands[0]->id].emplace_back(added, side);
    }
  }
  return added;
}

Place Facts::assume(const Node* condition, bool holds, bool from_branch, Place place, int depth) {
  const auto& operands = condition->operands;
  if (condition->op == Op::Xor && operands[1]->is_constant(1))
    return assume(operands[0], !holds, from_branch, place, depth);
  if (info(condition->op).signature == Signature::IntCompare) {
    if (holds) return add({condition->op, operands[0], operands[1], from_branch, place});
    return add({negated(condition->op), operands[1], operands[0], from_branch, place});
  }
  if (condition->op == (holds ? Op::And : Op::Or) && depth > 0) {
    for (const Node* part : operands) place = assume(part, holds, from_branch, place, depth - 1);
  }
  return add({holds ? Op::Eq : Op::Ne, condition, nullptr, from_branch, place});
}

void Facts::visit(const Region& region, Place place) {
  for (const Node* node : region) {
    places_[node->id] = place;
    for (const Node* param : node->params) places_[param->id] = place;
    if (node->op == Op::Exit) exits_[node->target->id].push_back(node);
    if (node->op == Op::Repeat) repeats_[node->target->id].push_back(node);
    if (node->op == Op::Check) place = add({Op::ULt, node->operands[0], node->operands[1], false, place});
    if (node->op == Op::Assert) place = assume(node->operands[0], true, false, place);
    for (std::size_t i = 0; i < node->regions.size(); ++i) {
      visit(node->regions[i], node->op == Op::If ? assume(node->operands[0], i == 0, true, place) : place);
    }
    // With one way out, as after an early return, what was known there still is.
    if (node->op != Op::Loop && exits(node).size() == 1) place = at(exits(node)[0]);
    for (const Node* result : node->results) places_[result->id] = place;
  }
}

std::optional<Step> step_of(const Node* param, const Facts& facts) {
  if (param->target == nullptr || facts.repeats(param->target).size() != 1) return std::nullopt;
  const Node* repeat = facts.repeats(param->target)[0];
  const Node* next = repeat->operands[param->immediate];
  if (next->operands.size() != 2 || !is_pure(next->op)) return std::nullopt;
  const Node* amount = next->operands[1];
  if (next->op == Op::Add && amount == param) return Step{Step::Kind::Add, next->operands[0], next, repeat};
  if (next->operands[0] != param) return std::nullopt;
  if (next->op == Op::Add || next->op == Op::Sub)
    return Step{next->op == Op::Add ? Step::Kind::Add : Step::Kind::Subtract, amount, next, repeat};
  if (!amount->is_constant() || amount->signed_value() <= 0) return std::nullopt;
  if (next->op == Op::Mul || next->op == Op::Shl) return Step{Step::Kind::Multiply, amount, next, repeat};
  const bool shrinks = next->op == Op::LShr || next->op == Op::AShr || next->op == Op::SDiv || next->op == Op::UDiv;
  return shrinks ? std::optional(Step{Step::Kind::Shrink, amount, next, repeat}) : std::nullopt;
}

}  // namespace dc::passes
