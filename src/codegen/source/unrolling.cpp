#include "codegen/source/unrolling.hpp"

#include <algorithm>
#include <bit>

namespace dc::source {
namespace {

using namespace ir;

// In nodes after unrolling.
constexpr std::size_t fixed_loop_budget = 2048;
constexpr std::size_t open_loop_budget = 256;

/// Whether a value is a short expression of the launch's own numbers.
bool is_known_at_launch(const Node* value, unsigned depth = 8) {
  return depth > 0 && is_pure(value->op) && value->op != Op::Param && value->op != Op::Result &&
         value->op != Op::LocalId && std::ranges::all_of(value->operands, [&](const Node* operand) {
           return is_known_at_launch(operand, depth - 1);
         });
}

}  // namespace

unsigned turns_to_unroll(const Node& loop, const Choices& choices) {
  const Region& body = loop.regions[0];
  const auto is_load = [](const Node* node) { return node->op == Op::Load || node->op == Op::LoadWide; };
  const auto is_heavy = [](const Node* node) {
    return node->op == Op::Loop || info(node->op).effects == Effects::Group;
  };
  if (choices.unroll != 0 && !contains(body, is_heavy)) return choices.unroll;
  const auto test = std::ranges::find(body, Op::If, &Node::op);
  if (test == body.end() || std::ranges::none_of(body, is_load) || contains(body, is_heavy)) return 0;

  // Only a counter with limits that all items share.
  bool is_fixed = true;
  for (const Node* side : (*test)->operands[0]->operands) {
    const Node* limit = side->op == Op::Param && side->target == &loop ? loop.operands[side->immediate] : side;
    if (!is_known_at_launch(limit)) return 0;
    is_fixed &= limit->is_constant();
  }
  // Loads cannot overlap across branches, and written out in full they would all be held in registers.
  if (std::any_of(test + 1, body.end(),
                  [](const Node* node) { return is_construct(node->op) && node->regions[0].front()->op != Op::Load; }))
    return 2;
  const std::size_t turns = std::bit_floor((is_fixed ? fixed_loop_budget : open_loop_budget) / body.size());
  return turns < 8 ? 0 : std::min<unsigned>(turns, 32);
}

}  // namespace dc::source
