#include "passes/lower_faults.hpp"

#include "ir/rewriter.hpp"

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
      b.emit(Op::Report, Type::Void, node.op == Op::Check ? operands : std::vector{b.i32(0), b.i32(0)}, node.immediate);
      b.emit(Op::Return, Type::Void);
    };
    if (node.op == Op::Fail) {
      fault();
    } else {
      b.when(node.op == Op::Check ? b.apply(Op::ULe, {operands[1], operands[0]}) : b.negate(operands[0]), fault);
    }
    return nullptr;
  }
};

}  // namespace

Function lower_faults(const Function& fn) { return FaultLowering(fn).run(); }

}  // namespace dc::passes
