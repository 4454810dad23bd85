#include "passes/lower_group_sums.hpp"

#include "ir/rewriter.hpp"
#include "passes/lower_mma.hpp"
#include "passes/named_barriers.hpp"

namespace dc::passes {
namespace {

using namespace ir;

class GroupSumLowering : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (node.op != Op::GroupSum && node.op != Op::GroupExclusiveSum) {
      const bool outer = std::exchange(in_loop_, in_loop_ || node.op == Op::Loop);
      Node* value = copy(node);
      in_loop_ = outer;
      return value;
    }
    const std::uint64_t bytes = size_bytes(node.type);
    const Access total{result.add_root({"total", Space::Group, bytes, bytes}), bytes, 0, bytes};
    if (in_loop_) b.emit(Op::Barrier, Type::Void);  // Some items may not have read the last turn's total yet.
    b.store(total, b.i32(0), b.integer(node.type, 0));
    b.emit(Op::Barrier, Type::Void);
    Node* before = b.emit({.op = Op::Atomic,
                           .type = node.type,
                           .access = total,
                           .atomic = {.op = abi::AtomicOp::add, .scope = abi::Scope::group}},
                          {b.i32(0), mapped(node.operands[0])});
    b.emit(Op::Barrier, Type::Void);
    return node.op == Op::GroupSum ? b.load(node.type, total, b.i32(0)) : before;
  }

  bool in_loop_ = false;
};

}  // namespace

Function lower_group_sums(const Function& fn) { return GroupSumLowering(lower_mma(lower_named_barriers(fn))).run(); }

}  // namespace dc::passes
