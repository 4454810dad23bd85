#include "passes/unroll.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"

namespace dc::passes {
namespace {

using namespace ir;

constexpr std::size_t max_turns = 16;
constexpr std::size_t max_nodes = 1024;

/// Runs a loop on the values that are known at compile time.
class TurnCounter {
 public:
  /// A guess at how many turns begin, or nothing if that is unknown or too many.
  std::optional<std::size_t> count(const Node& loop) {
    const Node* sender = &loop;
    for (std::size_t turns = 1; turns <= max_turns + 1; ++turns) {
      std::vector<std::optional<std::uint64_t>> values;
      for (const Node* operand : sender->operands) values.push_back(value(operand));
      for (const Node* param : loop.params) known_[param] = values[param->immediate];
      sender = follow(loop.regions[0]);
      if (sender->op != Op::Repeat || sender->target != &loop) return turns > 1 ? std::optional(turns) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  std::optional<std::uint64_t> value(const Node* node) { return node->is_constant() ? node->immediate : known_[node]; }

  /// The jump that ends a region, unless an unknown branch leaves it first.
  const Node* follow(const Region& region) {
    for (const Node* node : region) {
      std::vector<std::uint64_t> operands;
      for (const Node* operand : node->operands) {
        if (const auto bits = value(operand)) operands.push_back(*bits);
      }
      known_[node].reset();
      if (operands.empty() || operands.size() != node->operands.size()) continue;
      if (is_pure(node->op)) known_[node] = evaluate(node->op, node->type, node->operands[0]->type, operands);
      if (node->op != Op::If) continue;
      const Node* jump = follow(node->regions[operands[0] != 0 ? 0 : 1]);
      if (jump->target != node) return jump;
    }
    return region.back();
  }

  std::map<const Node*, std::optional<std::uint64_t>> known_;
};

/// The nodes of a region once it is unrolled.
std::size_t unrolled_size(const Region& region) {
  std::size_t size = region.size();
  for (const Node* node : region) {
    const std::size_t copies = node->op == Op::Loop ? TurnCounter().count(*node).value_or(1) : 1;
    for (const Region& inner : node->regions) size += std::min(copies * unrolled_size(inner), max_nodes + 1);
  }
  return size;
}

class Unroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  /// Peels the turns off, and leaves it to `simplify` to see that the loop after them is dead.
  Node* rewrite(const Node& node) override {
    if (const auto found = turn_of_.find(node.target); node.op == Op::Repeat && found != turn_of_.end()) {
      b.exit(found->second, mapped(node.operands));
      return nullptr;
    }
    const std::optional<std::size_t> turns = node.op == Op::Loop ? TurnCounter().count(node) : std::nullopt;
    if (!turns || *turns * unrolled_size(node.regions[0]) > max_nodes) return copy(node);
    Node* whole = block(node.results);
    b.fill(whole, 0, [&] {
      std::vector<Node*> values = mapped(node.operands);
      map(&node, whole);
      for (std::size_t i = 0; i < *turns; ++i) {
        Node* turn = turn_of_[&node] = block(node.params);
        map(node.params, std::exchange(values, turn->results));
        b.fill(turn, 0, [&] { copy(node.regions[0]); });
      }
      turn_of_.erase(&node);
      Node* rest = b.construct(Op::Loop, values);
      for (const Node* value : node.results) result.add_result(rest, value->type);
      map(&node, rest);
      map(node.params, rest->params);
      b.fill(rest, 0, [&] { copy(node.regions[0]); });
      b.exit(whole, rest->results);
    });
    map(node.results, whole->results);
    return whole;
  }

  Node* block(const std::vector<Node*>& values) {
    Node* fresh = b.construct(Op::Block);
    for (const Node* value : values) result.add_result(fresh, value->type)->name = value->name;
    return fresh;
  }

  std::map<const Node*, Node*> turn_of_;
};

}  // namespace

Function unroll(const Function& fn) { return Unroller(fn).run(); }

}  // namespace dc::passes
