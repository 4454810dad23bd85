#include "passes/lower_faults.hpp"

#include "ir/rewriter.hpp"
#include "passes/idioms.hpp"

namespace dc::passes {
namespace {

using namespace ir;

class FaultLowering : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    if (info(node.op).effects != Effects::Fault && node.op != Op::Fail) return copy(node);
    const std::vector<Node*> operands = mapped(node.operands);
    const auto fault = [&] {
      Node* index = node.op == Op::Check ? b.resize(operands[0], Type::I64) : b.i64(0);
      Node* extent = node.op == Op::Check ? b.resize(operands[1], Type::I64, Op::ZExt) : b.i64(0);
      b.emit(Op::Report, Type::Void, {index, extent, global_id(0), global_id(1), global_id(2)}, node.immediate);
      b.emit(Op::Return, Type::Void);
    };
    if (node.op == Op::Fail) {
      fault();
    } else {
      b.when(node.op == Op::Check ? b.apply(Op::ULe, {operands[1], operands[0]}) : b.negate(operands[0]), fault);
    }
    return nullptr;
  }

  Node* global_id(std::uint64_t axis) {
    if (source.kind != Kind::ForEach) return passes::global_id(b, axis);
    return axes_[axis] ? b.emit(Op::GlobalId, Type::I64, {}, axis) : b.i64(0);
  }

  std::array<bool, 3> axes_ = used_axes(source);
};

}  // namespace

std::array<bool, 3> used_axes(const Function& fn) {
  std::array<bool, 3> used{true, false, false};
  walk(fn.body, [&](const Node* node) {
    if (node->op == Op::GlobalId) used[node->immediate] = true;
  });
  return used;
}

Function lower_faults(const Function& fn) { return FaultLowering(fn).run(); }

}  // namespace dc::passes
