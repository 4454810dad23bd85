#include "passes/unroll.hpp"

#include <algorithm>
#include <cmath>

#include "ir/rewriter.hpp"
#include "passes/cost.hpp"
#include "passes/simplify.hpp"

namespace dc::passes {
namespace {

using namespace ir;

/// For one loop once it is written out.
constexpr std::size_t most_nodes = 1024;
constexpr int most_nesting = 3;

std::size_t size_of(const Region& region) {
  std::size_t size = 0;
  walk(region, [&](const Node*) { ++size; });
  return size;
}

std::size_t count_loops(const Function& fn) {
  std::size_t count = 0;
  walk(fn.body, [&](const Node* node) { count += node->op == Op::Loop ? 1 : 0; });
  return count;
}

/// Items must meet at the same place in the code.
bool is_plain_inner_loop(const Node& node) {
  return node.op == Op::Loop && !contains(node.regions[0], [](const Node* inner) {
           const Effects effects = info(inner->op).effects;
           return inner->op == Op::Loop || inner->op == Op::Phase || effects == Effects::Group ||
                  effects == Effects::Subgroup;
         });
}

/// Puts copies of a loop's body ahead of the loop, or ahead of the body inside it. Each copy keeps its tests, so either
/// is right however many turns the loop takes.
class Unroller : public Rewriter {
 public:
  struct Copies {
    unsigned ahead = 0;
    unsigned inside = 0;
  };

  Unroller(const Function& fn, std::function<Copies(const Node&)> copies_for)
      : Rewriter(fn), copies_for_(std::move(copies_for)) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::Repeat && turn_ != nullptr && node.target == loop_)
      return b.exit(turn_, mapped(node.operands)), nullptr;
    const Copies copies = is_plain_inner_loop(node) ? copies_for_(node) : Copies{};
    const unsigned count = copies.ahead + copies.inside;
    if (count == 0 || (count + 1) * size_of(node.regions[0]) > most_nodes) return copy(node);

    loop_ = &node;
    Node* whole = b.construct(Op::Block);
    for (const Node* value : node.results) result.add_result(whole, value->type);
    b.fill(whole, 0, [&] {
      map(&node, whole);
      Node* rest = b.construct(Op::Loop, run_turns(copies.ahead, mapped(node.operands)));
      for (const Node* value : node.results) result.add_result(rest, value->type);
      map(&node, rest);
      b.fill(rest, 0, [&] {
        map(node.params, run_turns(copies.inside, rest->params));
        copy(node.regions[0]);
      });
      b.exit(whole, rest->results);
    });
    map(node.results, whole->results);
    return whole;
  }

  /// Returns the parameters of the turn after them.
  std::vector<Node*> run_turns(unsigned count, std::vector<Node*> values) {
    for (unsigned i = 0; i < count; ++i) {
      map(loop_->params, values);
      turn_ = b.construct(Op::Block);
      for (const Node* param : loop_->params) result.add_result(turn_, param->type);
      b.fill(turn_, 0, [&] { copy(loop_->regions[0]); });
      values = std::exchange(turn_, nullptr)->results;
    }
    return values;
  }

  std::function<Copies(const Node&)> copies_for_;
  const Node* loop_ = nullptr;
  Node* turn_ = nullptr;  ///< The block whose end starts the next turn, while a copy is emitted.
};

}  // namespace

Function unroll_fixed_loops(const Function& fn) {
  Function current = simplify(fn);
  for (int level = 0; level < most_nesting; ++level) {
    const Facts facts(current);
    const Ranges ranges(current, facts);
    const auto all_turns = [&](const Node& loop) {
      const auto counts = [&](const Node* param) {
        const auto step = is_integer(param->type) ? step_of(param, facts) : std::nullopt;
        return step && step->amount->is_constant() && loop.operands[param->immediate]->is_constant();
      };
      const double turns = std::ranges::any_of(loop.params, counts) ? std::ceil(turns_of(loop, facts, ranges)) : 0;
      return Unroller::Copies{.ahead = static_cast<unsigned>(turns)};
    };
    Function next = simplify(Unroller(current, all_turns).run());
    if (count_loops(next) >= count_loops(current)) break;
    current = std::move(next);
  }
  return current;
}

Function unroll_inner_loops(const Function& fn, unsigned turns) {
  return Unroller(fn, [&](const Node&) { return Unroller::Copies{.inside = turns - 1}; }).run();
}

}  // namespace dc::passes
