// Each item becomes a coroutine, and the group runs in rounds. In a round, each item that can goes on to its next
// pause: a `barrier_sync` or a group op. To resume, it walks down the same constructs and skips all that comes before
// its pause, so the control flow stays structured. Values that outlive a pause go through private slots.
#include "passes/named_barriers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"
#include "passes/simplify.hpp"
#include "passes/spine.hpp"

namespace dc::passes {
namespace {

using namespace ir;

bool is_named(const Node* node) { return is_named_barrier(node->op); }
bool is_group_op(const Node* node) { return info(node->op).effects == Effects::Group; }

class Scheduler : public Rewriter {
 public:
  explicit Scheduler(const Function& fn) : Rewriter(fn), last_pause_(fn.node_count()), home_(fn.node_count()) {
    number_pauses(fn.body);
  }

  Function build() {
    for (const auto& [id, count] : counts_) b.store(arrivals_, b.i32(id), b.i32(0));
    for (const Slot& each : {pause_, barrier_, ticket_}) each.store(b, b.i32(0));
    b.emit(Op::Barrier, Type::Void);
    Node* rounds = b.construct(Op::Loop, {b.boolean(true)});
    b.fill(rounds, 0, [&] {
      turn_ = b.construct(Op::If, {rounds->params[0]});
      b.fill(turn_, 0, [&] { resumable(source.body); });
      b.fill(turn_, 1, [] {});
      b.repeat(rounds, {end_round()});
    });
    b.emit(Op::Return, Type::Void);
    return std::move(result);
  }

 private:
  /// The home of the parameters and results of a construct that holds a pause.
  static constexpr unsigned in_slot = ~0U;

  void number_pauses(const Region& region) {
    for (const Node* node : region) {
      const std::size_t before = pauses_.size();
      if (node->op == Op::BarrierSync || is_group_op(node)) pauses_.push_back(node);
      if (is_named(node)) counts_[node->operands[0]->signed_value()] = node->operands[1]->signed_value();
      has_subgroup_ops_ |= info(node->op).effects == Effects::Subgroup;
      for (const Region& inner : node->regions) number_pauses(inner);
      if (pauses_.size() != before) last_pause_[node->id] = std::ssize(pauses_);
    }
  }

  /// Returns whether the item runs in the next round.
  Node* end_round() {
    b.emit(Op::Barrier, Type::Void);
    Node* own = barrier_.load(b);
    Node* completed = b.i32(0);
    std::map<std::int64_t, Node*> left;
    for (const auto& [id, count] : counts_) {
      Node* arrived = b.load(Type::I32, arrivals_, b.i32(id));
      left[id] = b.with(Op::URem, arrived, count);
      completed = b.select(b.with(Op::Eq, own, id), b.sub(arrived, left[id]), completed);
    }
    Node* ticket = ticket_.load(b);
    Node* passes = b.apply(Op::ULt, {ticket, completed});
    ticket_.store(b, b.sub(ticket, completed));

    // The low half counts the items that pass a named barrier, and the high half those that are at one.
    Node* is_at_one = b.select(b.with(Op::Ne, own, 0), b.i32(1 << 16), b.i32(0));
    Node* tally = b.apply(Op::GroupSum, {b.either(is_at_one, b.resize(passes, Type::I32, Op::ZExt))});
    for (const auto& [id, arrived] : left) b.store(arrivals_, b.i32(id), arrived);
    b.emit(Op::Barrier, Type::Void);

    Node* moves = b.with(Op::Ne, b.with(Op::And, tally, 0xffff), 0);
    for (const Node* node : pauses_) {
      if (node->op != Op::BarrierSync) continue;
      b.location = node->location;
      Node* is_elsewhere = b.with(Op::Ne, pause_.load(b), last_pause_[node->id]);
      b.emit(Op::Assert, Type::Void, {b.either(moves, is_elsewhere)}, node->immediate);
    }
    return b.either(passes, b.with(Op::Eq, tally, 0));
  }

  /// Returns the item's place among the arrivals that no round has completed yet.
  Node* arrive(const Node& node) {
    const auto add = [&](Node* items) {
      return b.emit({.op = Op::Atomic,
                     .type = Type::I32,
                     .access = arrivals_,
                     .atomic = {.op = abi::AtomicOp::add, .scope = abi::Scope::group}},
                    {mapped(node.operands[0]), items});
    };
    if (!has_subgroup_ops_) return add(b.i32(1));
    Node* size = b.emit(Op::SubgroupSize, Type::I32);
    Node* present = b.resize(b.apply(Op::PopCount, {b.emit(Op::Ballot, Type::I64, {b.boolean(true)})}), Type::I32);
    Node* divides = b.with(Op::Eq, b.apply(Op::URem, {mapped(node.operands[1]), size}), 0);
    b.emit(Op::Assert, Type::Void, {b.both(divides, b.apply(Op::Eq, {present, size}))}, node.immediate + 1);
    Node* first = b.construct(Op::If, {b.with(Op::Eq, b.emit(Op::Lane, Type::I32), 0)}, {Type::I32});
    b.fill(first, 0, [&] { b.exit(first, {add(size)}); });
    b.fill(first, 1, [&] { b.exit(first, {b.i32(0)}); });
    return shuffle(b, first->results[0], b.i32(0));
  }

  // Values.

  const Slot& slot(const Node* value) {
    return slots_.try_emplace(value->id, result, value->name, value->type).first->second;
  }

  void fetch_operands(const Node& node) {
    for (const Node* value : node.operands) {
      if (home_[value->id] == 0 || home_[value->id] == segment_) continue;
      const bool is_query = is_pure(value->op) && value->operands.empty() && value->target == nullptr;
      map(value, is_query ? copy(*value) : slot(value).load(b));
    }
  }

  void send(const std::vector<Node*>& values, const std::vector<Node*>& to) {
    for (std::size_t i = 0; i < to.size(); ++i) slot(to[i]).store(b, mapped(values[i]));
  }

  Node* rewrite(const Node& node) override {
    fetch_operands(node);
    if (node.op == Op::BarrierArrive) return arrive(node), nullptr;
    if (node.target == nullptr || last_pause_[node.target->id] == 0) return copy(node);
    send(node.operands, receivers(&node));
    node.op == Op::Exit ? b.exit(mapped(node.target)) : b.repeat(mapped(node.target));
    return nullptr;
  }

  /// Copies code that has no pause. It keeps every value; those that nothing loads are dead code.
  void segment(std::span<Node* const> nodes) {
    ++segment_;
    for (Node* node : nodes) {
      copy(Region{node});
      for (const Node* value : node->type != Type::Void ? Region{node} : node->results) {
        home_[value->id] = segment_;
        slot(value).store(b, mapped(value));
      }
    }
  }

  // Control flow.

  Node* is_running() { return b.with(Op::Eq, pause_.load(b), 0); }
  /// Whether the item is running, or resumes no later than at `pause`.
  Node* reaches(std::int64_t pause) { return b.with(Op::ULe, pause_.load(b), pause); }

  void resumable(const Region& nodes) {
    auto begin = nodes.begin();
    for (auto at = begin; at != nodes.end(); ++at) {
      Node* node = *at;
      if (last_pause_[node->id] == 0) continue;
      b.when(is_running(), [&] {
        segment({begin, at});
        enter(*node);
      });
      b.when(reaches(last_pause_[node->id]), [&] { is_construct(node->op) ? construct(*node) : resume(node); });
      begin = at + 1;
    }
    segment({begin, nodes.end()});
  }

  /// What a running item does when it gets to a node that holds a pause.
  void enter(const Node& node) {
    b.location = node.location;
    if (is_construct(node.op)) {
      fetch_operands(node);
      return send(node.operands, node.params);
    }
    if (is_named(&node)) ticket_.store(b, arrive(node));
    barrier_.store(b, is_named(&node) ? mapped(node.operands[0]) : b.i32(0));
    pause_.store(b, b.i32(last_pause_[node.id]));
    b.exit(turn_);
  }

  void resume(Node* node) {
    pause_.store(b, b.i32(0));
    if (node->op != Op::BarrierSync && node->op != Op::Barrier) segment(std::span(&node, 1));
  }

  void construct(const Node& node) {
    for (const auto* values : {&node.params, &node.results}) {
      for (const Node* value : *values) home_[value->id] = in_slot;
    }
    std::vector<Node*> operands;
    if (node.op == Op::If) {
      ++segment_;
      fetch_operands(node);
      std::int64_t last_of_first_side = 0;
      for (const Node* inner : node.regions[0])
        last_of_first_side = std::max(last_of_first_side, last_pause_[inner->id]);
      Node* running = is_running();
      operands = {b.select(running, mapped(node.operands[0]), reaches(last_of_first_side))};
    }
    Node* fresh = b.construct(node.op, std::move(operands));
    map(&node, fresh);
    for (std::size_t side = 0; side < node.regions.size(); ++side)
      b.fill(fresh, side, [&] { resumable(node.regions[side]); });
  }

  std::vector<const Node*> pauses_;
  std::vector<std::int64_t> last_pause_;  ///< By id, the number of the last pause in a node. They count from 1.
  std::map<std::int64_t, std::int64_t> counts_;
  bool has_subgroup_ops_ = false;

  Access arrivals_{result.add_root({"arrivals", Space::Group, std::uint64_t{4} * (abi::last_barrier_id + 1), 4}), 4, 0,
                   4};
  Slot pause_{result, "pause", Type::I32};      ///< Where the item resumes; 0 while it runs.
  Slot barrier_{result, "barrier", Type::I32};  ///< The id that it waits for; 0 at a group op.
  Slot ticket_{result, "ticket", Type::I32};
  Node* turn_ = nullptr;

  std::map<std::uint32_t, Slot> slots_;
  std::vector<unsigned> home_;  ///< By id, the segment that defines a value; 0 if no other can see it.
  unsigned segment_ = 0;
};

}  // namespace

Function lower_named_barriers(const Function& fn) {
  return contains(fn.body, is_named) ? remove_dead_code(Scheduler(fn).build()) : clone(fn);
}

bool suits_hardware_barriers(const Function& fn) {
  const auto rules_them_out = [](const Node* node) {
    if (!is_named(node)) return info(node->op).effects == Effects::Fault || node->op == Op::Fail;
    return !node->operands[2]->is_constant(0) || node->operands[1]->immediate % abi::warp_items != 0;
  };
  if (contains(fn.body, rules_them_out)) return false;
  if (!contains(fn.body, is_group_op)) return true;
  bool has_begun = false;
  bool walks_together = false;
  for (Node* node : fn.body) {
    const bool holds_one = contains({node}, is_named);
    has_begun |= holds_one;
    walks_together |= has_begun && is_construct(node->op) && holds_meeting(node, Convergence::Threads);
    if (holds_one && walks_together) return false;
  }
  return true;
}

std::string deadlock_reason(std::uint32_t id, std::uint32_t items) {
  return fmt::format("named barrier {} waits for {} items, but the rest have returned or wait elsewhere", id, items);
}

}  // namespace dc::passes
