#include "passes/gather_jumps.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/spine.hpp"

namespace dc::passes {
namespace {

using namespace ir;

void start_blocks_late(Region& region) {
  for (std::size_t i = 0; i < region.size(); ++i) {
    Node* node = region[i];
    for (Region& inner : node->regions) start_blocks_late(inner);
    if (node->op != Op::Block) continue;
    Region& body = node->regions[0];
    const auto first_exit = std::find_if(body.begin(), body.end() - 1, [&](Node* inner) {
      return contains({inner}, [&](const Node* jump) { return jump->target == node; });
    });
    region.insert(region.begin() + static_cast<std::ptrdiff_t>(i), body.begin(), first_exit);
    i += static_cast<std::size_t>(first_exit - body.begin());
    body.erase(body.begin(), first_exit);
  }
}

class Gatherer {
 public:
  Gatherer(Function& fn, Convergence convergence)
      : fn_(fn), convergence_(convergence), unreachable_(find_unreachable(fn)) {}

  void gather(Region& region) {
    auto tail = region.begin();
    for (auto at = region.begin(); at != region.end(); ++at) {
      if (!holds_meeting(*at, convergence_)) continue;
      for (Region& inner : (*at)->regions) gather(inner);
      tail = at + 1;
    }
    const std::vector<Node*> jumps = jumps_to_one_place({tail, region.end()});
    // Values that pass through a block would no longer count as uniform, and a loop's counter must.
    if (jumps.empty() || jumps[0] == region.back() || (jumps[0]->op == Op::Repeat && !jumps[0]->operands.empty()))
      return;
    tail = std::find_if(tail, region.end(),
                        [&](Node* node) { return contains({node}, [&](const Node* x) { return x == jumps[0]; }); });
    Node* block = fn_.create({.op = Op::Block, .location = (*tail)->location});
    block->regions.emplace_back(tail, region.end());
    for (const Node* value : jumps[0]->operands) fn_.add_result(block, value->type);
    Node* only_jump = fn_.create(jumps[0]->attributes(), block->results);
    only_jump->target = jumps[0]->target;
    for (Node* jump : jumps) {
      jump->op = Op::Exit;
      jump->target = block;
    }
    region.erase(tail, region.end());
    region.insert(region.end(), {block, only_jump});
  }

 private:
  /// The jumps that leave `nodes` for the same place as the last one does.
  [[nodiscard]] std::vector<Node*> jumps_to_one_place(const Region& nodes) const {
    std::vector<bool> inside(fn_.node_count());
    std::vector<Node*> jumps;
    walk(nodes, [&](Node* node) {
      inside[node->id] = true;
      if (is_jump(node) && !unreachable_[node->id] && (node->target == nullptr || !inside[node->target->id])) {
        jumps.push_back(node);
      }
    });
    if (jumps.empty()) return jumps;
    std::erase_if(jumps,
                  [last = jumps.back()](const Node* x) { return x->op != last->op || x->target != last->target; });
    return jumps;
  }

  Function& fn_;
  Convergence convergence_;
  std::vector<bool> unreachable_;
};

}  // namespace

Function gather_jumps(const Function& fn, Convergence convergence) {
  // Only the borders of blocks move, so a copy is edited in place.
  Function result = clone(fn);
  start_blocks_late(result.body);
  Gatherer(result, convergence).gather(result.body);
  return result;
}

}  // namespace dc::passes
