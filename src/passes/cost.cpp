#include "passes/cost.hpp"

#include <algorithm>

namespace dc::passes {

using namespace ir;

double turns_of(const Node& loop, const Facts& facts, const Ranges& ranges) {
  double turns = open_loop_turns;
  for (const Node* param : loop.params) {
    const auto step = is_integer(param->type) ? step_of(param, facts) : std::nullopt;
    if (!step) continue;
    const Range range = ranges.of(param);
    const Range amount = ranges.of(step->amount);
    const bool strides = step->kind == Step::Kind::Add && amount.low > 0;
    const double span = static_cast<double>(range.high) - static_cast<double>(range.low);
    turns = std::min(turns, (span / static_cast<double>(strides ? amount.low : 1)) + 1);
  }
  return turns;
}

double cost_of(const Region& region, const Facts& facts, const Ranges& ranges) {
  double cost = 0;
  for (const Node* node : region) {
    const double turns = node->op == Op::Loop ? turns_of(*node, facts, ranges) : 1;
    cost += info(node->op).signature == Signature::Math || is_atomic(node->op) ? 100 : 1;
    for (const Region& inner : node->regions) cost += turns * cost_of(inner, facts, ranges);
  }
  return std::min(cost, 1e15);
}

std::uint64_t cost_of(const Function& fn) {
  const Facts facts(fn);
  return static_cast<std::uint64_t>(cost_of(fn.body, facts, Ranges(fn, facts)));
}

}  // namespace dc::passes
