#include "passes/sink_loads.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace dc::passes {
namespace {

using namespace ir;

constexpr std::size_t most_waiting = 4;

class LoadSinker : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Node* rewrite(const Node& node) override {
    const bool may_pass = is_pure(node.op) || node.op == Op::Load || node.op == Op::Check;
    if (!may_pass || waiting_.size() == most_waiting ||
        std::ranges::find_first_of(node.operands, waiting_) != node.operands.end()) {
      for (const Node* load : std::exchange(waiting_, {})) map(load, copy(*load));
    }
    if (node.op != Op::Load) return copy(node);
    waiting_.push_back(&node);
    return nullptr;
  }

  std::vector<const Node*> waiting_;
};

}  // namespace

Function sink_loads(const Function& fn) { return LoadSinker(fn).run(); }

}  // namespace dc::passes
