#include "passes/combine_atomics.hpp"

#include <algorithm>
#include <limits>

#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"

namespace dc::passes {
namespace {

using namespace ir;
using abi::AtomicOp;

/// Each takes a register for the whole kernel.
constexpr std::size_t most_totals = 16;

bool orders_memory(const Node* node) {
  return node->op == Op::Fence || node->op == Op::GridBarrier ||
         (is_atomic(node->op) && node->atomic.order != abi::Order::relaxed);
}

bool are_apart(const Node* a, const Node* b) {
  if (a->access.root != b->access.root) return true;
  if (!a->operands[0]->is_constant() || !b->operands[0]->is_constant()) return false;
  const auto begin = [](const Node* x) { return (x->operands[0]->immediate * x->access.scale) + x->access.offset; };
  const auto end = [&](const Node* x) { return begin(x) + (size_bytes(accessed_type(*x)) * accessed_count(*x)); };
  return end(a) <= begin(b) || end(b) <= begin(a);
}

class AtomicCombiner : public Rewriter {
 public:
  explicit AtomicCombiner(const Function& fn) : Rewriter(fn), uses_(count_uses(fn)), uniform_(fn.node_count()) {
    if (!fn.guarded || contains(fn.body, orders_memory)) return;
    walk(fn.body, [&](const Node* node) {
      uniform_[node->id] = is_pure(node->op) && node->op != Op::LocalId && node->op != Op::Lane &&
                           std::ranges::all_of(node->operands, [&](const Node* x) { return is_uniform(x); });
      if (can_wait(node)) add_to_total(node);
    });
  }

  Function build() {
    if (totals_.empty()) return run();
    for (const Total& total : totals_) {
      total.value.store(b, identity(*total.first));
      total.touched.store(b, b.boolean(false));
    }
    body_ = b.construct(Op::Block);
    b.fill(body_, 0, [&] { copy(source.body); });
    for (const Total& total : totals_) send(total);
    b.emit(Op::Return, Type::Void);
    return std::move(result);
  }

 private:
  struct Total {
    const Node* first;
    Slot value;
    Slot touched;  ///< If no item made an update, nothing has checked the address.
  };

  [[nodiscard]] bool is_uniform(const Node* value) const { return value->is_constant() || uniform_[value->id]; }

  [[nodiscard]] bool is_blind_update(const Node* node) const {
    return node->op == Op::Atomic && node->atomic.op != AtomicOp::exchange && uses_[node->id] == 0;
  }

  [[nodiscard]] bool commute(const Node* update, const Node* other) const {
    return is_blind_update(other) && other->atomic.op == update->atomic.op && other->type == update->type;
  }

  /// The host may be watching an atomic of system scope while the kernel runs.
  [[nodiscard]] bool can_wait(const Node* node) const {
    return is_blind_update(node) && node->atomic.scope != abi::Scope::system && bit_width(node->type) >= 32 &&
           source.roots[node->access.root].space == Space::Global && is_uniform(node->operands[0]) &&
           !contains(source.body, [&](const Node* other) {
             return accesses_memory(other->op) && !are_apart(node, other) && !commute(node, other);
           });
  }

  void add_to_total(const Node* node) {
    const auto found = std::ranges::find_if(totals_, [&](const Total& total) {
      return total.first->access == node->access && total.first->operands[0] == node->operands[0] &&
             total.first->atomic.scope == node->atomic.scope;
    });
    const auto index = static_cast<std::size_t>(found - totals_.begin());
    if (index == most_totals) return;
    if (index == totals_.size())
      totals_.push_back({node, {result, "total", node->type}, {result, "touched", Type::Bool}});
    total_of_[node] = index;
  }

  Node* identity(const Node& update) {
    const AtomicOp op = update.atomic.op;
    const Type type = update.type;
    if (is_float(type)) {
      if (op == AtomicOp::add) return b.real(type, -0.0);
      if (!source.fast_math) return b.real(type, std::numeric_limits<double>::quiet_NaN());
      const double most = type == Type::F32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
      return b.real(type, op == AtomicOp::min ? most : -most);
    }
    const std::uint64_t sign = std::uint64_t{1} << (bit_width(type) - 1);
    if (op == AtomicOp::min || op == AtomicOp::max) return result.constant(type, op == AtomicOp::min ? sign - 1 : sign);
    return b.integer(type, op == AtomicOp::umin || op == AtomicOp::bit_and ? -1 : 0);
  }

  Node* rewrite(const Node& node) override {
    if (node.op == Op::Return && body_ != nullptr) return b.exit(body_), nullptr;
    const auto found = total_of_.find(&node);
    if (found == total_of_.end()) return copy(node);
    const Total& total = totals_[found->second];
    total.value.store(b, atomic_result(b, node.atomic.op, total.value.load(b), mapped(node.operands[1])));
    total.touched.store(b, b.boolean(true));
    return nullptr;
  }

  void send(const Total& total) {
    const Node& update = *total.first;
    b.location = update.location;
    Node* touched = b.with(Op::Ne, b.emit(Op::Ballot, Type::I64, {total.touched.load(b)}), 0);
    b.when(touched, [&] {
      Node* combined = reduce(update.atomic.op, total.value.load(b));
      b.when(b.with(Op::Eq, lane(), 0), [&] {
        std::map<const Node*, Node*> known;
        b.emit(update.attributes(), {recompute(update.operands[0], known), combined});
      });
    });
  }

  Node* lane() { return b.emit(Op::Lane, Type::I32); }

  /// The result is right in lane 0. A short subgroup lacks its last lanes.
  Node* reduce(AtomicOp op, Node* value) {
    if (op == AtomicOp::add && is_integer(value->type)) return b.apply(Op::SubgroupSum, {value});
    Node* lanes = b.resize(b.apply(Op::PopCount, {b.emit(Op::Ballot, Type::I64, {b.boolean(true)})}), Type::I32);
    Node* loop =
        b.construct(Op::Loop, {b.with(Op::LShr, b.emit(Op::SubgroupSize, Type::I32), 1), value}, {value->type});
    b.fill(loop, 0, [&] {
      Node* step = loop->params[0];
      Node* own = loop->params[1];
      b.when(b.with(Op::Eq, step, 0), [&] { b.exit(loop, {own}); });
      Node* partner = b.apply(Op::Xor, {lane(), step});
      Node* both = atomic_result(b, op, own, shuffle(b, own, partner));
      b.repeat(loop, {b.with(Op::LShr, step, 1), b.select(b.apply(Op::ULt, {partner, lanes}), both, own)});
    });
    return loop->results[0];
  }

  Node* recompute(const Node* value, std::map<const Node*, Node*>& known) {
    if (value->is_constant()) return mapped(value);
    if (const auto found = known.find(value); found != known.end()) return found->second;
    std::vector<Node*> operands;
    operands.reserve(value->operands.size());
    for (const Node* operand : value->operands) operands.push_back(recompute(operand, known));
    return known[value] = b.emit(value->attributes(), std::move(operands));
  }

  std::vector<std::uint32_t> uses_;
  std::vector<bool> uniform_;
  std::vector<Total> totals_;
  std::map<const Node*, std::size_t> total_of_;
  Node* body_ = nullptr;
};

}  // namespace

Function combine_atomics(const Function& fn) { return AtomicCombiner(fn).build(); }

}  // namespace dc::passes
