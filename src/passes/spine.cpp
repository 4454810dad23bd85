#include "passes/spine.hpp"

#include <algorithm>

namespace dc::passes {

using namespace ir;

namespace {

constexpr unsigned max_cost = 32;

bool is_dear(Op op) {
  return info(op).signature == Signature::Math || op == Op::FDiv || op == Op::Sqrt || op == Op::Rsqrt;
}

}  // namespace

bool is_meeting(const Node* node, Convergence convergence) {
  const Effects effects = info(node->op).effects;
  return effects == Effects::Group || (effects == Effects::Subgroup && convergence == Convergence::Threads);
}

bool holds_meeting(const Node* node, Convergence convergence) {
  const auto meets = [&](const Node* inner) { return is_meeting(inner, convergence); };
  return meets(node) || std::ranges::any_of(node->regions, [&](const Region& inner) { return contains(inner, meets); });
}

std::vector<bool> find_unreachable(const Function& fn) {
  std::vector<bool> exited(fn.node_count());
  std::vector<bool> unreachable(fn.node_count());
  const auto visit = [&](const auto& self, const Region& region) -> void {
    bool reached = true;
    for (const Node* node : region) {
      for (const Region& inner : node->regions) self(self, inner);
      if (is_construct(node->op)) reached &= exited[node->id];
    }
    const Node* last = region.back();
    unreachable[last->id] = !reached;
    if (reached && last->op == Op::Exit) exited[last->target->id] = true;
  };
  visit(visit, fn.body);
  return unreachable;
}

std::vector<Node*> receivers(const Node* jump) {
  if (jump->op == Op::Return) return {};
  return jump->op == Op::Exit ? jump->target->results : jump->target->params;
}

Spine::Spine(const Function& fn, Convergence convergence)
    : convergence_(convergence),
      facts_(fn.node_count()),
      unreachable_(find_unreachable(fn)),
      segment_of_(fn.node_count()) {
  // Start from the hope that all is uniform. Each round only takes hopes away, so this ends.
  std::vector<bool> meets(fn.node_count());
  walk(fn.body, [&](const Node* node) {
    meets[node->id] = is_construct(node->op) && holds_meeting(node, convergence);
    // A loop without a meeting runs faster inside a phase, whatever leaves it.
    facts_[node->id].on_spine = meets[node->id] || node->op == Op::If || node->op == Op::Block;
    for (const Node* value : node->params) facts_[value->id].uniform = true;
    for (const Node* value : node->results) facts_[value->id].uniform = is_construct(node->op);
  });
  while (std::exchange(changed_, false)) {
    needed_ = meets;
    diverges_ = false;
    refine(fn.body, true);
  }
  find_segments(fn.body);
}

bool Spine::ends_segment(const Node* node) const {
  return (*this)[node].on_spine || (is_meeting(node, convergence_) && !(*this)[node].trails);
}

bool Spine::leaves_segment(const Node* node) const {
  return is_jump(node) && (node->op == Op::Return || (*this)[node->target].on_spine);
}

void Spine::set(bool& fact, bool value) { changed_ |= std::exchange(fact, value) != value; }

void Spine::refine(const Region& region, bool on_spine) {
  for (const Node* node : region) {
    if (is_construct(node->op)) {
      refine_construct(node, on_spine);
    } else if (is_pure(node->op)) {
      facts_[node->id].uniform = on_spine && node->op != Op::LocalId && node->op != Op::Lane &&
                                 std::ranges::all_of(node->operands, [&](const Node* x) { return is_uniform(x); });
    } else if (leaves_segment(node) && is_reachable(node)) {
      refine_jump(node, on_spine);
    }
  }
}

void Spine::refine_construct(const Node* node, bool on_spine) {
  Facts& facts = facts_[node->id];
  set(facts.on_spine, facts.on_spine && on_spine);
  if (node->op == Op::If) set(facts.splits, !is_uniform(node->operands[0]));
  if (node->op == Op::Loop) pass_values(node, node->params, facts.on_spine);
  facts.has_early_exit = false;
  facts.leaks.clear();
  open_.push_back(node);
  for (const Region& inner : node->regions) refine(inner, facts.on_spine);
  open_.pop_back();
  set(facts.on_spine, facts.on_spine && needed_[node->id]);
  diverges_ |= facts.on_spine && facts.splits;
  if (facts.on_spine && !facts.splits) return;
  for (const Node* value : node->results) set(facts_[value->id].uniform, false);
}

void Spine::refine_jump(const Node* jump, bool on_spine) {
  const Node* target = jump->target;
  const auto first_left = target == nullptr ? open_.begin() : std::ranges::find(open_, target) + 1;
  const std::span<const Node*> left(first_left, open_.end());
  const bool skips_a_join = std::ranges::any_of(left, [&](const Node* construct) {
    const Facts& facts = (*this)[construct];
    return facts.splits || facts.rejoins || facts.rejoins_turn;
  });
  const bool together =
      on_spine && !skips_a_join && (target == nullptr || !((*this)[target].splits || (*this)[target].rejoins_turn));
  facts_[jump->id].together = together;
  diverges_ |= !together;
  for (const Node* construct : left) {
    if (together) needed_[construct->id] = true;
    if (!together) facts_[construct->id].leaks.push_back(jump);
  }
  if (target == nullptr) return;
  pass_values(jump, receivers(jump), together);
  Facts& facts = facts_[target->id];
  if (together) {
    facts.has_early_exit |= !left.empty();
  } else if (jump->op == Op::Repeat) {
    set(facts.rejoins_turn, true);
  } else {
    set(facts.rejoins, true);
    facts.leaks.push_back(jump);
  }
}

void Spine::pass_values(const Node* jump, const std::vector<Node*>& receivers, bool together) {
  for (std::size_t i = 0; i < receivers.size(); ++i) {
    if (!together || !is_uniform(jump->operands[i])) set(facts_[receivers[i]->id].uniform, false);
  }
}

void Spine::price(const Node* node) {
  if (!is_pure(node->op) || is_uniform(node) || is_dear(node->op)) return;
  unsigned cost = 1;
  for (const Node* operand : node->operands) {
    if (!is_uniform(operand)) cost += (*this)[operand].cost == 0 ? max_cost : (*this)[operand].cost;
  }
  if (cost <= max_cost) facts_[node->id].cost = cost;
}

void Spine::find_segments(const Region& region) {
  const auto last_effect =
      std::find_if(region.rbegin() + 1, region.rend(), [](const Node* x) { return !is_pure(x->op); });
  if (last_effect != region.rend() && is_jump(region.back()))
    facts_[(*last_effect)->id].trails = (*last_effect)->op == Op::Barrier;
  const auto use_operands = [&](const Node* user) {
    for (const Node* value : user->operands) {
      const unsigned home = segment_of_[value->id];
      if (home != 0 && home != segment_) facts_[value->id].stored = true;
    }
  };
  ++segment_;
  for (const Node* node : region) {
    price(node);
    if (is_uniform(node) || (*this)[node].cost != 0) continue;
    use_operands(node);
    if (!ends_segment(node)) {
      for (const Region& inner : node->regions) walk(inner, use_operands);
      segment_of_[node->id] = segment_;
      for (const Node* value : node->results) segment_of_[value->id] = segment_;
      continue;
    }
    facts_[node->id].stored = node->type != Type::Void;
    for (const Node* value : node->params) facts_[value->id].stored = !is_uniform(value);
    for (const Node* value : node->results) facts_[value->id].stored = !is_uniform(value);
    for (const Region& inner : node->regions) find_segments(inner);
    ++segment_;
  }
}

}  // namespace dc::passes
