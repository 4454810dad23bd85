#include "codegen/source/lowering.hpp"
#include "ir/rewriter.hpp"
#include "passes/lower_mma.hpp"
#include "passes/named_barriers.hpp"
#include "passes/simplify.hpp"

namespace dc::source {
namespace {

using namespace ir;

class PtxChooser : public Rewriter {
 public:
  PtxChooser(const Function& fn, const Target& target) : Rewriter(fn), target_(target) {}

 private:
  Node* rewrite(const Node& node) override {
    return node.op == Op::HasPtx ? b.boolean(target_.ptx && target_.level >= node.immediate) : copy(node);
  }

  const Target& target_;
};

}  // namespace

Function lower_low_level(const Function& fn, const Target& target) {
  const bool has_choices = contains(fn.body, [](const Node* node) { return node->op == Op::HasPtx; });
  const Function chosen = has_choices ? passes::simplify(PtxChooser(fn, target).run()) : clone(fn);
  std::vector<Op> products{Op::MmaF16, Op::MmaBF16};
  std::erase_if(products, [&](Op op) { return !has_op(target, op, Type::Void); });
  Function direct = passes::lower_mma(chosen, products);
  if (target.ptx && has_op(target, Op::BarrierSync, Type::Void) && passes::suits_hardware_barriers(direct))
    return direct;
  return passes::lower_mma(passes::lower_named_barriers(chosen), products);
}

}  // namespace dc::source
