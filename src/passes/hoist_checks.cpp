#include "passes/hoist_checks.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/bounds.hpp"
#include "passes/narrow_integers.hpp"
#include "passes/simplify.hpp"

namespace dc::passes {
namespace {

using namespace ir;

bool is_check(const Node* node) { return node->op == Op::Check || node->op == Op::Assert; }

/// The test for `small_limits`.
Node* launch_is_small(Builder& b, const Function& kernel) {
  Node* small = b.boolean(true);
  const auto limit = [&](Node* value, std::int64_t most) { small = b.both(small, b.with(Op::ULe, value, most)); };
  for (std::uint64_t axis = 0; axis < 3; ++axis) {
    Node* extent = b.emit(Op::Extent, Type::I64, {}, axis);
    limit(extent, small_limits::count);
    limit(b.emit(Op::BoxBegin, Type::I64, {}, axis), small_limits::count);
    limit(b.emit(Op::BoxEnd, Type::I64, {}, axis), small_limits::count);
    if (kernel.kind == Kind::Grid)
      limit(b.mul(extent, b.emit(Op::GroupSize, Type::I64, {}, axis)), small_limits::count);
  }
  for (const Root& root : kernel.roots) {
    if (root.space != Space::Global) continue;
    limit(b.emit(Op::Argument, Type::I64, {}, root.argument_offset + 8),
          std::min(small_limits::count, small_limits::bytes / static_cast<std::int64_t>(root.element_bytes)));
  }
  return small;
}

void erase(Region& region, const std::set<const Node*>& nodes) {
  std::erase_if(region, [&](const Node* node) { return nodes.contains(node); });
  for (Node* node : region) {
    for (Region& inner : node->regions) erase(inner, nodes);
  }
}

class LoopVersioner : public Rewriter {
 public:
  LoopVersioner(const Function& fn, std::function<bool(const Node&)> is_wanted)
      : Rewriter(fn), facts_(fn), is_wanted_(std::move(is_wanted)) {}

 private:
  Node* rewrite(const Node& node) override {
    if (fast_ != nullptr) {
      if (hoisted_.contains(&node)) return nullptr;
      if (!fast_->never_wraps(&node)) return copy(node);
      Attributes exact = node.attributes();
      exact.no_wrap = true;
      return b.emit(std::move(exact), mapped(node.operands));
    }
    // Items must not part ways around a meeting.
    const auto rules_out = [](const Node* inner) {
      return inner->op == Op::Loop || inner->op == Op::Phase || info(inner->op).effects == Effects::Group ||
             info(inner->op).effects == Effects::Subgroup;
    };
    return node.op == Op::Loop && is_wanted_(node) && !contains(node.regions[0], rules_out) ? version(node)
                                                                                            : copy(node);
  }

  Node* version(const Node& loop) {
    std::set<const Node*> inside{&loop};
    walk(loop.regions[0], [&](const Node* node) { inside.insert(node); });
    const auto known = [&](const Node* value) -> Node* {
      if (value->operands.empty() && value->target == nullptr && is_pure(value->op))
        return b.emit(value->op, value->type, {}, value->immediate);
      return visible_.contains(value) ? mapped(value) : nullptr;
    };
    visible_.clear();
    for (const Node* node : inside) {
      for (const Node* operand : node->operands) {
        if (!inside.contains(operand) && !inside.contains(operand->target)) visible_.insert(operand);
      }
    }
    Bounds bounds(facts_, {known, [](const Node*) { return std::nullopt; }, facts_.at(&loop)}, b);
    hoisted_.clear();
    walk(loop.regions[0], [&](const Node* node) {
      if (is_check(node) && bounds.hoist(node)) hoisted_.insert(node);
    });
    if (hoisted_.empty()) return copy(loop);

    Node* choice = b.construct(Op::If, {bounds.test()});
    for (const Node* value : loop.results) result.add_result(choice, value->type);
    for (const std::size_t side : {0, 1}) {
      fast_ = side == 0 ? &bounds : nullptr;
      b.fill(choice, side, [&] { b.exit(choice, copy(loop)->results); });
    }
    map(loop.results, choice->results);
    return choice;
  }

  Facts facts_;
  std::function<bool(const Node&)> is_wanted_;
  std::set<const Node*> visible_;
  std::set<const Node*> hoisted_;
  const Bounds* fast_ = nullptr;  ///< Set while the copy without checks is emitted.
};

}  // namespace

GuardedKernel hoist_checks(const Function& fn) {
  Function kernel = clone(fn);
  const Facts facts(kernel);

  Function guard;
  guard.name = fn.name;
  guard.kind = Kind::Helper;
  guard.argument_bytes = fn.argument_bytes;
  Builder b(guard);
  // With this known first, most of the tests that a step fits in 32 bits fold away.
  b.when(launch_is_small(b, fn), [] {}, [&] { b.emit(Op::Return, Type::Void, {b.boolean(false)}); });
  Bounds bounds(facts, launch_scope(b, facts.at(kernel.body.front())), b);
  std::set<const Node*> hoisted;
  walk(kernel.body, [&](const Node* node) {
    if (is_check(node) && bounds.hoist(node)) hoisted.insert(node);
    bounds.hoist_size(node);
    if (accesses_memory(node->op)) bounds.hoist_index(node->operands[0]);
  });
  b.emit(Op::Return, Type::Void, {bounds.test()});

  walk(kernel.body, [&](Node* node) { node->no_wrap |= bounds.never_wraps(node); });
  erase(kernel.body, hoisted);
  kernel.guarded = true;
  return {simplify(guard), simplify(narrow_integers(kernel, Type::I32, bounds.small()))};
}

Function version_loops(const Function& fn) {
  return simplify(LoopVersioner(fn, [](const Node&) { return true; }).run());
}

Function version_batch_loops(const Function& fn) {
  const Facts facts(fn);
  const Ranges ranges(fn, facts);
  const auto counts_a_batch = [&](const Node* param) {
    return is_integer(param->type) && step_of(param, facts) && ranges.of(param).within({0, 1024}) &&
           ranges.of(param).high >= 128;
  };
  return simplify(
      LoopVersioner(fn, [&](const Node& loop) { return std::ranges::any_of(loop.params, counts_a_batch); }).run());
}

}  // namespace dc::passes
