#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"

namespace dc::source {
namespace {

using namespace ir;
using passes::group_items;
using passes::linear_id;
using passes::shuffle;

constexpr std::int64_t max_group_items = 1024;

class LaneLowering : public Rewriter {
 public:
  LaneLowering(const Function& fn, const Target& target) : Rewriter(fn), size_(target.subgroup_size) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::SubgroupSize) return b.integer(node.type, size_);
    if (node.op == Op::Lane) return b.resize(b.with(Op::And, linear_id(b), size_ - 1), node.type, Op::ZExt);
    if (size_ > 1 || info(node.op).effects != Effects::Subgroup) return copy(node);
    return node.operands.empty() ? nullptr : b.resize(mapped(node.operands[0]), node.type, Op::ZExt);
  }

  std::int64_t size_;
};

/// A group's sum has two levels. The lower is a subgroup, or without those, a run of 32 items that one of them adds.
/// Two barriers keep one use of the scratch memory apart from the next.
class CollectiveLowering : public Rewriter {
 public:
  CollectiveLowering(const Function& fn, const Target& target)
      : Rewriter(fn), target_(target), width_(target.subgroup_size > 1 ? target.subgroup_size : 32) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::Phase && !node.results.empty() && target_.dialect->vote.empty()) {
      Node* phase = copy(node);
      phase->op = Op::Block;
      map(node.results[0], b.with(Op::Ne, group_sum(b.resize(phase->results[0], Type::I32, Op::ZExt), false), 0));
      return phase;
    }
    if (node.op == Op::GridBarrier && !has_grid_barrier_) return barrier(), nullptr;  // There is only one group.
    if (node.op == Op::Return && has_grid_barrier_ && meets_other_groups_) b.emit(Op::GridBarrier, Type::Void, {}, 1);
    if (info(node.op).signature != Signature::Collective) return copy(node);
    Node* x = mapped(node.operands[0]);
    return node.op == Op::SubgroupSum ? subgroup_sum(x) : group_sum(x, node.op == Op::GroupExclusiveSum);
  }

  Node* zero(Type type) { return result.constant(type, 0); }
  Node* sum(Node* x, Node* y) { return b.apply(is_float(x->type) ? Op::FAdd : Op::Add, {x, y}); }
  Node* below(Node* x, Node* y) { return b.apply(Op::ULt, {x, y}); }
  Node* lane() { return b.with(Op::And, linear_id(b), width_ - 1); }
  Node* own_run() { return b.with(Op::UDiv, linear_id(b), width_); }
  Node* runs() { return b.with(Op::UDiv, b.with(Op::Add, group_items(b), width_ - 1), width_); }
  Node* run_length() { return b.with(Op::UMin, b.sub(group_items(b), b.with(Op::Mul, own_run(), width_)), width_); }
  void barrier() { b.emit(Op::Barrier, Type::Void); }

  Access scratch(const std::string& name, Type type, std::uint64_t slots, abi::Sizing sizing = abi::Sizing::fixed) {
    const auto [at, fresh] = scratch_.try_emplace(name);
    if (fresh) at->second = result.add_root({name, Space::Group, 8 * slots, 8, sizing});
    return {.root = at->second, .scale = 8, .alignment = size_bytes(type)};
  }

  /// The sum of `term(i, sum so far)` for each `i` below `count`.
  Node* series(Node* count, Type type, const std::function<Node*(Node*, Node*)>& term) {
    Node* loop = b.construct(Op::Loop, {b.i32(0), zero(type)}, {type});
    b.fill(loop, 0, [&] {
      Node* i = loop->params[0];
      Node* total = loop->params[1];
      b.when(b.apply(Op::ULe, {count, i}), [&] { b.exit(loop, {total}); });
      Node* next = sum(total, term(i, total));
      b.repeat(loop, {b.with(Op::Add, i, 1), next});
    });
    return loop->results[0];
  }

  Node* subgroup_sum(Node* x) {
    if (has_op(target_, Op::SubgroupSum, x->type)) return b.apply(Op::SubgroupSum, {x});
    Node* choice = b.construct(Op::If, {b.with(Op::Eq, run_length(), width_)}, {x->type});
    b.fill(choice, 0, [&] {
      Node* total = x;
      for (std::int64_t step = width_ / 2; step > 0; step /= 2)
        total = sum(total, shuffle(b, total, b.with(Op::Xor, lane(), step)));
      b.exit(choice, {total});
    });
    b.fill(choice, 1,
           [&] { b.exit(choice, {series(run_length(), x->type, [&](Node* i, Node*) { return shuffle(b, x, i); })}); });
    return choice->results[0];
  }

  /// The sum over the lower lanes.
  Node* subgroup_prefix(Node* x) {
    const auto from_below = [&](Node* value, std::int64_t step) {
      return b.select(b.with(Op::ULt, lane(), step), zero(x->type), shuffle(b, value, b.with(Op::Sub, lane(), step)));
    };
    Node* total = from_below(x, 1);
    for (std::int64_t step = 1; step < width_; step *= 2) total = sum(total, from_below(total, step));
    return total;
  }

  Node* group_sum(Node* x, bool exclusive) {
    const Type type = x->type;
    const Access totals = scratch("totals", type, max_group_items / width_);
    if (target_.subgroup_size == 1) return group_sum_in_memory(x, exclusive, totals);
    const Access answers = scratch("answers", type, max_group_items / width_);
    const auto combine = [&](Node* value) { return exclusive ? subgroup_prefix(value) : subgroup_sum(value); };
    Node* near = combine(x);
    b.when(b.apply(Op::Eq, {b.with(Op::Add, lane(), 1), run_length()}),
           [&] { b.store(totals, own_run(), exclusive ? sum(near, x) : near); });
    barrier();
    b.when(b.with(Op::Eq, own_run(), 0), [&] {
      Node* used = below(lane(), runs());
      Node* total = b.load(type, totals, b.select(used, lane(), b.i32(0)));
      Node* answer = combine(b.select(used, total, zero(type)));
      b.when(used, [&] { b.store(answers, lane(), answer); });
    });
    barrier();
    Node* far = b.load(type, answers, own_run());
    return exclusive ? sum(far, near) : far;
  }

  Node* group_sum_in_memory(Node* x, bool exclusive, Access totals) {
    const Type type = x->type;
    const Access terms = scratch("terms", type, 1, abi::Sizing::per_item);
    Node* self = linear_id(b);
    b.store(terms, self, x);
    barrier();
    b.when(b.with(Op::Eq, lane(), 0), [&] {
      b.store(totals, own_run(), series(run_length(), type, [&](Node* i, Node* before) {
                Node* term = b.load(type, terms, b.add(self, i));
                if (exclusive) b.store(terms, b.add(self, i), before);
                return term;
              }));
    });
    barrier();
    Node* far = series(exclusive ? own_run() : runs(), type, [&](Node* i, Node*) { return b.load(type, totals, i); });
    return exclusive ? sum(far, b.load(type, terms, self)) : far;
  }

  const Target& target_;
  std::int64_t width_;
  bool has_grid_barrier_ = has_op(target_, Op::GridBarrier, Type::Void);
  bool meets_other_groups_ = contains(source.body, [](const Node* node) { return node->op == Op::GridBarrier; });
  std::map<std::string, std::uint32_t> scratch_;
};

}  // namespace

Function lower_lanes(const Function& fn, const Target& target) { return LaneLowering(fn, target).run(); }

Function lower_collectives(const Function& fn, const Target& target) { return CollectiveLowering(fn, target).run(); }

}  // namespace dc::source
