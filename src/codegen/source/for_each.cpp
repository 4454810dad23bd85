#include "codegen/source/for_each.hpp"

#include "passes/lower_faults.hpp"

namespace dc::source {

using namespace ir;

ItemRewriter::ItemRewriter(const Function& fn) : Rewriter(fn), id_type_(fn.guarded ? Type::I32 : Type::I64) {
  result.kind = Kind::Grid;
  const std::array<bool, 3> used = passes::used_axes(fn);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!used[axis]) continue;
    const auto query = [&](Op op) { return b.emit(op, id_type_, {}, axis); };
    Node* first =
        b.emit({.op = Op::Mul, .type = id_type_, .no_wrap = true}, {query(Op::GroupId), query(Op::GroupSize)});
    item[axis] =
        b.emit({.op = Op::Add, .type = id_type_, .no_wrap = true, .name = {"xyz"[axis]}}, {first, query(Op::LocalId)});
    if (axis > 0) b.when(b.apply(Op::ULe, {extent(axis), item[axis]}), [&] { b.emit(Op::Return, Type::Void); });
  }
}

Node* ItemRewriter::extent(std::size_t axis) { return b.emit(Op::Extent, id_type_, {}, axis); }

Node* ItemRewriter::rewrite(const Node& node) {
  if (node.op == Op::GlobalId) return b.resize(item[node.immediate], node.type);
  if (node.op != Op::Return || done_ == nullptr) return copy(node);
  b.exit(done_);
  return nullptr;
}

void ItemRewriter::run_item() {
  done_ = b.construct(Op::If, {b.apply(Op::ULt, {item[0], extent(0)})});
  b.fill(done_, 0, [&] { copy(source.body); });
  b.fill(done_, 1, [] {});
  done_ = nullptr;
}

Function assign_items(const Function& fn) {
  struct OneItem : ItemRewriter {
    explicit OneItem(const Function& fn) : ItemRewriter(fn) {}
    Function build() {
      run_item();
      b.emit(Op::Return, Type::Void);
      return std::move(result);
    }
  };
  return OneItem(fn).build();
}

}  // namespace dc::source
