#include "passes/lower_group_sums.hpp"

#include "ir/rewriter.hpp"

namespace dc::passes {
namespace {

using namespace ir;

class GroupSumLowering : public Rewriter {
 public:
  /// Clears the totals that are used once, all in one phase.
  explicit GroupSumLowering(const Function& fn) : Rewriter(fn) {
    clear_totals(fn.body);
    if (!totals_.empty()) b.emit(Op::Barrier, Type::Void);
  }

 private:
  static bool is_sum(const Node& node) { return node.op == Op::GroupSum || node.op == Op::GroupExclusiveSum; }

  Access new_total(Type type) {
    const std::uint64_t bytes = size_bytes(type);
    const Access total{result.add_root({"total", Space::Group, bytes, bytes}), bytes, 0, bytes};
    b.store(total, b.i32(0), b.integer(type, 0));
    return total;
  }

  void clear_totals(const Region& region) {
    for (const Node* node : region) {
      if (is_sum(*node)) totals_.emplace(node, new_total(node->type));
      for (const Region& inner : node->regions) {
        if (node->op != Op::Loop) clear_totals(inner);
      }
    }
  }

  Node* rewrite(const Node& node) override {
    if (!is_sum(node)) return copy(node);
    if (!totals_.contains(&node)) {
      b.emit(Op::Barrier, Type::Void);  // Some items may not have read the last turn's total yet.
      totals_.emplace(&node, new_total(node.type));
      b.emit(Op::Barrier, Type::Void);
    }
    const Access total = totals_.at(&node);
    Node* before = b.emit({.op = Op::Atomic,
                           .type = node.type,
                           .access = total,
                           .atomic = {.op = abi::AtomicOp::add, .scope = abi::Scope::group}},
                          {b.i32(0), mapped(node.operands[0])});
    b.emit(Op::Barrier, Type::Void);
    return node.op == Op::GroupSum ? b.load(node.type, total, b.i32(0)) : before;
  }

  std::map<const Node*, Access> totals_;
};

}  // namespace

Function lower_group_sums(const Function& fn) { return GroupSumLowering(fn).run(); }

}  // namespace dc::passes
