#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/facts.hpp"
#include "passes/simplify.hpp"

namespace dc::passes {
namespace {

using namespace ir;

class DeadCodeRemover : public Rewriter {
 public:
  explicit DeadCodeRemover(const Function& fn)
      : Rewriter(fn),
        facts_(fn),
        live_(fn.node_count()),
        parent_(fn.node_count()),
        stores_(fn.roots.size()),
        root_is_live_(fn.roots.size()) {
    find_effects(fn.body, nullptr);
    while (!work_.empty()) {
      const Node* node = work_.back();
      work_.pop_back();
      propagate(node);
    }
    result.roots.clear();
    for (std::size_t i = 0; i < fn.roots.size(); ++i) {
      new_root_.push_back(static_cast<std::uint32_t>(result.roots.size()));
      if (root_is_live_[i] || fn.roots[i].space == Space::Global) result.add_root(fn.roots[i]);
    }
  }

 private:
  void mark(const Node* node) {
    if (node == nullptr || live_[node->id]) return;
    live_[node->id] = true;
    work_.push_back(node);
  }

  void find_effects(const Region& region, const Node* parent) {
    for (const Node* node : region) {
      parent_[node->id] = parent;
      const Effects effects = info(node->op).effects;
      if (node->op == Op::Store && source.roots[node->access.root].space != Space::Global) {
        stores_[node->access.root].push_back(node);  // It matters only if something reads that root.
      } else if (node->op != Op::Exit && node->op != Op::Repeat && effects != Effects::Pure &&
                 effects != Effects::Read && effects != Effects::Construct) {
        mark(node);
      }
      for (const Region& inner : node->regions) find_effects(inner, node);
    }
  }

  void propagate(const Node* node) {
    if (node->op == Op::Param || node->op == Op::Result) {
      if (node->target == nullptr) return;
      mark(node->target);
      if (node->op == Op::Param) mark(node->target->operands[node->immediate]);
      for (const Node* jump : node->op == Op::Param ? facts_.repeats(node->target) : facts_.exits(node->target))
        mark(jump->operands[node->immediate]);
      return;
    }
    mark(parent_[node->id]);
    if (node->op == Op::Exit || node->op == Op::Repeat) return;
    if (is_construct(node->op)) {
      // A construct that stays needs every jump to it, and so the constructs that those jumps leave.
      for (const Node* jump : facts_.exits(node)) mark(jump);
      for (const Node* jump : facts_.repeats(node)) mark(jump);
      if (node->op == Op::Phase) std::ranges::for_each(node->results, [&](const Node* vote) { mark(vote); });
      if (node->op != Op::If) return;
    }
    for (const Node* operand : node->operands) mark(operand);
    if (accesses_memory(node->op) && !root_is_live_[node->access.root]) {
      root_is_live_[node->access.root] = true;
      for (const Node* store : stores_[node->access.root]) mark(store);
    }
  }

  /// The new values of those `operands` whose counterpart in `receivers` is live.
  std::vector<Node*> for_live(const std::vector<Node*>& operands, const std::vector<Node*>& receivers) {
    std::vector<Node*> kept;
    for (const Node* receiver : receivers) {
      if (live_[receiver->id]) kept.push_back(mapped(operands[receiver->immediate]));
    }
    return kept;
  }

  Node* rewrite(const Node& node) override {
    if (!live_[node.id]) return nullptr;
    if (node.op == Op::Exit) return b.exit(mapped(node.target), for_live(node.operands, node.target->results)), nullptr;
    if (node.op == Op::Repeat)
      return b.repeat(mapped(node.target), for_live(node.operands, node.target->params)), nullptr;
    if (!is_construct(node.op)) {
      Node* kept = copy(node);
      if (accesses_memory(node.op)) kept->access.root = new_root_[node.access.root];
      return kept;
    }
    Node* kept =
        b.construct(node.op, node.op == Op::Loop ? for_live(node.operands, node.params) : mapped(node.operands));
    map(&node, kept);
    auto fresh_param = kept->params.begin();
    for (const auto* values : {&node.params, &node.results}) {
      for (const Node* value : *values) {
        if (!live_[value->id]) continue;
        Node* fresh = value->op == Op::Param ? *fresh_param++ : result.add_result(kept, value->type);
        fresh->name = value->name;
        map(value, fresh);
      }
    }
    for (std::size_t i = 0; i < node.regions.size(); ++i) b.fill(kept, i, [&] { copy(node.regions[i]); });
    return kept;
  }

  Facts facts_;
  std::vector<bool> live_;
  std::vector<const Node*> parent_;
  std::vector<const Node*> work_;
  std::vector<std::vector<const Node*>> stores_;
  std::vector<bool> root_is_live_;
  std::vector<std::uint32_t> new_root_;
};

}  // namespace

Function remove_dead_code(const Function& fn) { return DeadCodeRemover(fn).run(); }

}  // namespace dc::passes
