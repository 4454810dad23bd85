// The group walks the spine as one. An item that takes a jump which the group cannot take notes in its state where it
// waits, skips each segment until the group gets there, and then runs again.
#include "passes/converge.hpp"

#include <algorithm>
#include <set>

#include "ir/rewriter.hpp"
#include "passes/gather_jumps.hpp"
#include "passes/idioms.hpp"
#include "passes/lower_faults.hpp"
#include "passes/spine.hpp"

namespace dc::passes {
namespace {

using namespace ir;

/// Where an item can wait.
struct Join {
  enum Kind : std::uint8_t { end, turn, otherwise };
  std::uint32_t construct;  ///< One more than its id; 0 for the function.
  Kind kind;

  Join(const Node* node, Kind kind) : construct(node == nullptr ? 0 : node->id + 1), kind(kind) {}
  explicit Join(const Node* jump) : Join(jump->target, jump->op == Op::Repeat ? turn : end) {}
  auto operator<=>(const Join&) const = default;
};

class Converger : public Rewriter {
 public:
  Converger(const Function& fn, Convergence convergence)
      : Rewriter(fn), spine_(fn, convergence), convergence_(convergence), fetched_in_(fn.node_count()) {
    votes_by_subgroup_ = !contains(fn.body, [](const Node* x) { return info(x->op).effects == Effects::Group; });
  }

  Function build() {
    if (spine_.diverges()) {
      state_ = Slot(result, "state", Type::I32);
      steps_.emplace_back([this] { state_.store(b, running()); });
    }
    region(source.body, nullptr, true);
    flush();
    b.emit(Op::Return, Type::Void);
    return std::move(result);
  }

 private:
  using Step = Builder::Fill;

  // Private scalars.

  const Slot& slot(const Node* value) {
    return slots_.try_emplace(value->id, result, value->name, value->type).first->second;
  }

  // The state.

  Node* running() { return b.i32(0); }
  Node* code(Join join) { return b.i32(codes_.try_emplace(join, std::ssize(codes_) + 1).first->second); }
  Node* is_running() { return b.apply(Op::Eq, {state_.load(b), running()}); }

  void resume(Join join) {
    waiting_.erase(join);
    steps_.emplace_back([this, join] {
      Node* state = state_.load(b);
      state_.store(b, b.select(b.apply(Op::Eq, {state, code(join)}), running(), state));
    });
  }

  // Phases.

  Node* flush(bool with_vote = false) {
    may_have_faulted_ = false;
    if (steps_.empty() && !with_vote) return nullptr;
    Node* phase = b.construct(Op::Phase);
    b.fill(phase, 0, [&] {
      for (const Step& step : std::exchange(steps_, {})) step();
      if (with_vote) b.exit(phase, {is_running()});
    });
    return with_vote ? result.add_result(phase, Type::Bool) : nullptr;
  }

  /// Whether any item is running.
  Node* vote() {
    if (!votes_by_subgroup_) return flush(true);
    flush();
    return b.with(Op::Ne, b.emit(Op::Ballot, Type::I64, {is_running()}), 0);
  }

  /// Makes a value from another segment available in this one.
  void fetch(Node* value) {
    const Spine::Facts& facts = spine_[value];
    if ((facts.cost == 0 && !facts.stored) || std::exchange(fetched_in_[value->id], serial_) == serial_) return;
    for (Node* operand : facts.stored ? Region{} : value->operands) fetch(operand);
    map(value, facts.stored ? slot(value).load(b) : copy(*value));
  }

  static std::vector<Node*> values_of(Node* node) { return node->results.empty() ? Region{node} : node->results; }

  void emit_segment(const Region& nodes, const std::vector<Node*>& inputs, const Step& finish) {
    ++serial_;
    for (Node* node : nodes) {
      for (const Node* value : values_of(node)) fetched_in_[value->id] = serial_;
    }
    for (Node* node : nodes) {
      b.location = node->location;
      walk({node}, [&](const Node* user) { std::ranges::for_each(user->operands, [&](Node* x) { fetch(x); }); });
      copy(Region{node});
      for (const Node* value : values_of(node)) {
        if (spine_[value].stored) slot(value).store(b, mapped(value));
      }
    }
    for (Node* input : inputs) fetch(input);
    if (finish) finish();
  }

  /// Queues what the running items do next: the nodes seen since the last segment, and then `finish`, which uses
  /// `inputs`.
  void end_segment(const std::vector<Node*>& inputs = {}, const Step& finish = {}) {
    if (nodes_.empty() && !finish) return;
    const bool guarded = !waiting_.empty();
    bool left_early = false;
    walk(nodes_, [&](const Node* node) {
      left_early |= spine_.leaves_segment(node) || node->op == Op::Fail;
      if (spine_.leaves_segment(node) && spine_.is_reachable(node)) waiting_.emplace(node);
    });
    steps_.emplace_back([=, this, nodes = std::exchange(nodes_, {})] {
      if (!guarded && !left_early) return emit_segment(nodes, inputs, finish);
      segment_ = guarded ? b.construct(Op::If, {is_running()}) : b.construct(Op::Block);
      b.fill(segment_, 0, [&] { emit_segment(nodes, inputs, finish); });
      if (guarded) b.fill(segment_, 1, [] {});
    });
  }

  /// Ends the segment by handing the operands of `sender` to those receivers that are not uniform.
  void end_segment_sending(const Node* sender, const std::vector<Node*>& to) {
    std::vector<Node*> inputs;
    std::vector<Node*> outputs;
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (spine_.is_uniform(to[i]) || sender->operands[i] == to[i]) continue;
      inputs.push_back(sender->operands[i]);
      outputs.push_back(to[i]);
    }
    end_segment(inputs, inputs.empty() ? Step{} : [=, this] { send(inputs, outputs); });
  }

  void send(const std::vector<Node*>& values, const std::vector<Node*>& to) {
    for (std::size_t i = 0; i < to.size(); ++i) slot(to[i]).store(b, mapped(values[i]));
  }

  Node* rewrite(const Node& node) override {
    if (!spine_.leaves_segment(&node)) return copy(node);
    if (spine_.is_reachable(&node)) {
      send(node.operands, receivers(&node));
      state_.store(b, code(Join(&node)));
    }
    b.exit(segment_);
    return nullptr;
  }

  // The spine.

  /// The new values of the operands of `sender` whose receivers are uniform.
  std::vector<Node*> uniform_operands(const Node* sender, const std::vector<Node*>& to) {
    std::vector<Node*> values;
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (spine_.is_uniform(to[i])) values.push_back(mapped(sender->operands[i]));
    }
    return values;
  }

  [[nodiscard]] std::vector<Node*> only_uniform(std::vector<Node*> values) const {
    std::erase_if(values, [&](const Node* value) { return !spine_.is_uniform(value); });
    return values;
  }

  /// The results of a construct that no item leaves by its end.
  std::vector<Node*> unused_results(const Node* node) {
    std::vector<Node*> values = only_uniform(node->results);
    for (Node*& value : values) value = result.constant(value->type, 0);
    return values;
  }

  /// Emits a construct of the group's, with the uniform results of `node`.
  Node* construct(Op op, const Node* node, std::vector<Node*> operands) {
    b.location = node->location;
    Node* fresh = b.construct(op, std::move(operands));
    for (const Node* value : only_uniform(node->results)) result.add_result(fresh, value->type)->name = value->name;
    return fresh;
  }

  void fill(const Node* node, std::size_t side) {
    region(node->regions[side], node, true);
    flush();
    if (spine_[node].rejoins_turn) b.repeat(mapped(node));
    b.exit(mapped(node), unused_results(node));
  }

  /// `ends_owner` says that the end of the region leads straight to the end of `owner`, or to its next turn.
  void region(const Region& nodes, const Node* owner, bool ends_owner) {
    const Node* barrier = nullptr;
    for (Node* node : nodes) {
      b.location = node->location;
      const Spine::Facts& facts = spine_[node];
      if (facts.uniform) {
        // It now runs even if no item would have reached it.
        Attributes attributes = node->attributes();
        attributes.no_wrap &= waiting_.empty() && !may_have_faulted_;
        map(node, b.emit(std::move(attributes), mapped(node->operands)));
      } else if (facts.trails) {
        barrier = node;
      } else if (is_jump(node)) {
        return jump(node, owner, ends_owner, barrier);
      } else if (spine_.ends_segment(node)) {
        facts.on_spine ? spine_construct(node) : meeting(node);
      } else if (facts.cost == 0) {
        nodes_.push_back(node);
        may_have_faulted_ |= contains({node}, [&](const Node* x) {
          return info(x->op).effects == Effects::Fault || x->op == Op::Fail || spine_.leaves_segment(x);
        });
      }
    }
    end_segment();  // The region ends in a `fail`.
  }

  [[nodiscard]] bool votes_each_turn(const Node* loop) const {
    return spine_[loop].rejoins_turn || !spine_[loop].leaks.empty();
  }

  [[nodiscard]] bool is_flattened(const Node* node) const {
    return node != nullptr && (spine_[node].splits || (node->op == Op::Block && !spine_[node].has_early_exit));
  }

  void jump(Node* node, const Node* owner, bool ends_owner, const Node* barrier) {
    const bool reachable = spine_.is_reachable(node);
    const bool together = reachable && spine_[node].together;
    const bool falls_through =
        ends_owner && node->target == owner && (node->op == Op::Repeat ? !together : is_flattened(owner));
    const std::vector<Node*> to = reachable ? receivers(node) : Region{};
    if (reachable && !together && !falls_through) {
      nodes_.push_back(node);
      end_segment();
    } else {
      end_segment_sending(node, to);
    }
    // Between threads a vote is a barrier too.
    const bool vote_follows = convergence_ == Convergence::Threads && node->op == Op::Repeat && reachable &&
                              (together || falls_through) && votes_each_turn(node->target);
    if (barrier != nullptr && !vote_follows) meeting(barrier);
    if (!together) return;
    if (falls_through) return map(only_uniform(to), uniform_operands(node, to));
    flush();
    b.location = node->location;
    b.emit(node->op, Type::Void, uniform_operands(node, to))->target =
        node->target == nullptr ? nullptr : mapped(node->target);
  }

  void meeting(const Node* node) {
    if (node->op == Op::GridBarrier) return meet_other_groups(node);
    std::vector<Slot> offered;
    offered.reserve(node->operands.size());
    for (const Node* operand : node->operands) offered.emplace_back(result, operand->name, operand->type);
    const Step offer = [=, this] {
      for (std::size_t i = 0; i < offered.size(); ++i) offered[i].store(b, mapped(node->operands[i]));
    };
    end_segment(node->operands, offered.empty() ? Step{} : offer);
    flush();
    b.location = node->location;
    std::vector<Node*> operands;
    for (const Slot& each : offered) {
      Node* value = each.load(b);
      operands.push_back(waiting_.empty() ? value : b.select(is_running(), value, result.constant(value->type, 0)));
    }
    Node* met = b.emit(node->attributes(), std::move(operands));
    if (node->type != Type::Void) slot(node).store(b, met);
    for (const Node* value : node->results) slot(value).store(b, result.add_result(met, value->type));
  }

  /// The group passes meetings that none of its items has reached. Other groups must not see that.
  void meet_other_groups(const Node* node) {
    end_segment();
    Node* reached = waiting_.empty() ? (flush(), b.boolean(true)) : vote();
    b.location = node->location;
    b.when(reached, [&] { b.emit(Op::GridBarrier, Type::Void); });
  }

  void spine_construct(const Node* node) {
    if (spine_[node].splits) {
      take_both_sides(node);
    } else if (node->op == Op::Loop) {
      loop(node);
    } else if (is_flattened(node)) {
      end_segment();
      map(only_uniform(node->results), unused_results(node));
      region(node->regions[0], node, true);
    } else {
      end_segment();
      flush();
      map(node, construct(node->op, node, mapped(node->operands)));
      for (std::size_t side = 0; side < node->regions.size(); ++side)
        b.fill(mapped(node), side, [&] { fill(node, side); });
      map(only_uniform(node->results), mapped(node)->results);
    }
    if (waiting_.contains({node, Join::end})) resume({node, Join::end});
  }

  void take_both_sides(const Node* node) {
    const Node* last = node->regions[1].back();
    const bool has_else = node->regions[1].size() > 1 || !last->operands.empty() || last->op == Op::Fail;
    const Join skipped = has_else ? Join(node, Join::otherwise) : Join(last);
    end_segment(node->operands,
                [=, this] { state_.store(b, b.select(mapped(node->operands[0]), running(), code(skipped))); });
    waiting_.insert(skipped);
    region(node->regions[0], node, !has_else);
    if (!has_else) return;
    resume(skipped);
    region(node->regions[1], node, true);
  }

  void loop(const Node* node) {
    end_segment_sending(node, node->params);
    if (votes_each_turn(node) || waiting_.empty()) {
      flush();
      return map(only_uniform(node->results), emit_loop(node)->results);
    }
    // The loop need not end if no item is there to run it.
    Node* entered = construct(Op::If, node, {vote()});
    b.fill(entered, 0, [&] { b.exit(entered, emit_loop(node)->results); });
    b.fill(entered, 1, [&] { b.exit(entered, unused_results(node)); });
    map(only_uniform(node->results), entered->results);
  }

  Node* emit_loop(const Node* node) {
    Node* fresh = construct(Op::Loop, node, uniform_operands(node, node->params));
    map(node, fresh);
    const std::vector<Node*> params = only_uniform(node->params);
    map(params, fresh->params);
    for (const Node* param : params) mapped(param)->name = param->name;
    for (const Node* leak : spine_[node].leaks) waiting_.emplace(leak);
    b.fill(fresh, 0, [&] {
      if (spine_[node].rejoins_turn) resume({node, Join::turn});
      if (votes_each_turn(node)) b.when(b.negate(vote()), [&] { b.exit(fresh, unused_results(node)); });
      fill(node, 0);
    });
    waiting_.erase({node, Join::turn});
    return fresh;
  }

  Spine spine_;
  Convergence convergence_;
  bool votes_by_subgroup_;
  std::map<std::uint32_t, Slot> slots_;
  Slot state_;
  std::map<Join, std::int64_t> codes_;

  std::set<Join> waiting_;         ///< Where items may be waiting when the group is here.
  bool may_have_faulted_ = false;  ///< Or left, in the code that is still queued.
  Region nodes_;                   ///< Of the next segment.
  std::vector<Step> steps_;        ///< Of the next phase.

  Node* segment_ = nullptr;  ///< What an item exits to leave the segment that is being emitted.
  unsigned serial_ = 0;      ///< Of that segment.
  std::vector<unsigned> fetched_in_;
};

}  // namespace

Function converge(const Function& fn, Convergence convergence) {
  const Function gathered =
      convergence == Convergence::Threads ? gather_jumps(lower_faults(fn), convergence) : gather_jumps(fn, convergence);
  return Converger(gathered, convergence).build();
}

}  // namespace dc::passes
