#include "passes/defer_checks.hpp"

#include <algorithm>
#include <set>

#include "ir/rewriter.hpp"

namespace dc::passes {
namespace {

using namespace ir;

/// The values in a loop that come from its own loads. After a failed check they mean nothing.
std::set<const Node*> find_loaded(const Node& loop) {
  std::set<const Node*> loaded;
  const auto is_loaded = [&](const Node* value) { return loaded.contains(value); };
  for (std::size_t before = SIZE_MAX; std::exchange(before, loaded.size()) != loaded.size();) {
    walk(loop.regions[0], [&](const Node* node) {
      if (node->op == Op::Load || (is_pure(node->op) && std::ranges::any_of(node->operands, is_loaded)))
        loaded.insert(node);
      if (node->op != Op::Repeat || node->target != &loop) return;
      for (const Node* param : loop.params) {
        if (is_loaded(node->operands[param->immediate])) loaded.insert(param);
      }
    });
  }
  return loaded;
}

/// Only gathers may be checked, and nothing that they gave may decide when the loop ends or what it reads unchecked.
bool can_defer(const Node& loop, const std::set<const Node*>& loaded) {
  const Region& body = loop.regions[0];
  const auto only_leaves = [&](const Node* branch) {
    return branch->results.empty() && std::ranges::all_of(branch->regions, [&](const Region& side) {
             return side.size() == 1 && side[0]->op == Op::Exit &&
                    (side[0]->target == &loop || side[0]->target == branch);
           });
  };
  bool checked = false;
  for (const Node* node : std::span(body).first(body.size() - 1)) {
    const bool from_load = !node->operands.empty() && loaded.contains(node->operands[0]);
    const bool fits = is_pure(node->op) || (node->op == Op::Load && (checked || !from_load)) ||
                      (node->op == Op::Check && from_load && !loaded.contains(node->operands[1])) ||
                      (node->op == Op::If && !from_load && only_leaves(node));
    if (!fits) return false;
    checked |= node->op == Op::Check;
  }
  return checked && body.back()->op == Op::Repeat && body.back()->target == &loop;
}

class Deferrer : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (hopeful_ != nullptr) return rewrite_hopefully(node);
    if (node.op != Op::Loop) return copy(node);
    loaded_ = find_loaded(node);
    if (!can_defer(node, loaded_)) return copy(node);

    std::vector<Type> types(node.results.size());
    std::ranges::transform(node.results, types.begin(), &Node::type);
    Node* whole = b.construct(Op::Block, {}, types);
    b.fill(whole, 0, [&] {
      std::vector<Node*> values = hopeful_loop(node, types)->results;
      Node* passed = values.back();
      values.pop_back();
      b.when(passed, [&] { b.exit(whole, values); });
      b.exit(whole, copy(node)->results);
    });
    map(node.results, whole->results);
    return whole;
  }

  /// Its last parameter and its last result say whether every check has passed.
  Node* hopeful_loop(const Node& loop, std::vector<Type> types) {
    std::vector<Node*> firsts = mapped(loop.operands);
    firsts.push_back(b.boolean(true));
    types.push_back(Type::Bool);
    Node* fresh = hopeful_ = b.construct(Op::Loop, firsts, types);
    map(&loop, fresh);
    map(loop.params, fresh->params);
    turn_passed_ = b.boolean(true);
    b.fill(fresh, 0, [&] { copy(loop.regions[0]); });
    hopeful_ = nullptr;
    return fresh;
  }

  Node* rewrite_hopefully(const Node& node) {
    if (node.op == Op::Check) {
      turn_passed_ = b.both(turn_passed_, b.apply(Op::ULt, mapped(node.operands)));
      return nullptr;
    }
    if (node.op == Op::Load && !turn_passed_->is_constant(1)) {
      Node* branch = b.construct(Op::If, {turn_passed_}, {node.type});
      b.fill(branch, 0, [&] { b.exit(branch, {copy(node)}); });
      b.fill(branch, 1, [&] { b.exit(branch, {result.constant(node.type, 0)}); });
      return branch->results[0];
    }
    if (is_terminator(node.op) && mapped(node.target) == hopeful_) {
      std::vector<Node*> values = mapped(node.operands);
      values.push_back(b.both(hopeful_->params.back(), turn_passed_));
      return node.op == Op::Exit ? b.exit(hopeful_, values) : b.repeat(hopeful_, values), nullptr;
    }
    if (!is_pure(node.op)) return copy(node);
    Attributes attributes = node.attributes();
    attributes.no_wrap &= !loaded_.contains(&node) && turn_passed_->is_constant(1);
    return b.emit(std::move(attributes), mapped(node.operands));
  }

  std::set<const Node*> loaded_;
  Node* hopeful_ = nullptr;
  Node* turn_passed_ = nullptr;
};

}  // namespace

Function defer_checks(const Function& fn) { return Deferrer(fn).run(); }

}  // namespace dc::passes
