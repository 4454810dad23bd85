#include "fusion/splice.hpp"

namespace dc::fusion {

using namespace ir;

void Splice::emit() {
  const Location outer = b.location;
  const bool returns_early =
      contains(source.body, [&](const Node* node) { return (node->op == Op::Return) != (node == source.body.back()); });
  if (returns_early) {
    end_ = b.construct(Op::Block);
    b.fill(end_, 0, [&] { copy(source.body); });
    arrives(end_);
  } else {
    copy(source.body);
  }
  b.location = outer;
}

Node* Splice::rewrite(const Node& node) {
  b.location = assembly.location(part, node.location);
  switch (node.op) {
    case Op::Argument: return assembly.argument(part, node);
    case Op::GlobalId: return ids_[node.immediate] != nullptr ? b.resize(ids_[node.immediate], node.type) : copy(node);
    case Op::Prefetch: return nullptr;
    case Op::Check:
    case Op::Assert: return part.always_passes(node) ? nullptr : copy(node);
    case Op::Return:
      if (end_ != nullptr) {
        Node* jump = b.emit(Op::Exit, Type::Void);
        jump->target = end_;
        leaves(jump);
      }
      return nullptr;
    default: return copy(node);
  }
}

}  // namespace dc::fusion
