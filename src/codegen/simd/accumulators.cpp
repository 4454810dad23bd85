// Where all items update one place and none looks at its old value, as in a reduction, each lane gathers its updates in
// a register. The lanes are combined once: for a buffer when the box ends, and for group memory when the phase does.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;

bool is_fixed(const ir::Node* value, int depth = 4) {
  if (value->is_constant() || value->op == Op::Argument) return true;
  return depth > 0 && ir::is_cheap(value->op) && !value->operands.empty() &&
         llvm::all_of(value->operands, [&](const ir::Node* operand) { return is_fixed(operand, depth - 1); });
}

}  // namespace

void Emitter::open_accumulators(const ir::Region& region, ir::Space space) {
  ir::walk(region, [&](const Node* node) {
    if (node->op != Op::Atomic || fn_.roots[node->access.root].space != space || !is_fixed(node->operands[0])) return;
    const bool is_total =
        llvm::any_of(body_.totals, [&](const Total& total) { return total.update->access.root == node->access.root; });
    if (space == ir::Space::Global ? !is_total : !only_updates(region, *node, uses_)) return;
    llvm::Constant* start = identity(v_, *node);
    Value* lanes = v_.lanes > 1 ? v_.splat(start) : start;
    v_.CreateStore(lanes, accumulators_[node->id] = v_.variable(lanes->getType()));
  });
}

bool Emitter::accumulate(const Node& update) {
  const auto found = accumulators_.find(update.id);
  if (found == accumulators_.end()) return false;
  Value* old = v_.get(found->second);
  Value* value = v_.lanes > 1 ? vector(update.operands[1]) : scalar(update.operands[1]);
  v_.CreateStore(v_.blend(mask_, combine(v_, update.atomic.op, old, value), old), found->second);
  return true;
}

void Emitter::close_accumulators(const ir::Region& region, ir::Space space) {
  const std::function<void(const Node*)> emit_again = [&](const Node* value) {
    if (value->is_constant()) return;
    llvm::for_each(value->operands, emit_again);
    emit(*value);
  };
  ir::walk(region, [&](const Node* node) {
    if (!accumulators_.contains(node->id) || fn_.roots[node->access.root].space != space) return;
    Value* lanes = v_.get(accumulators_.extract(node->id).mapped());
    Value* total = v_.lanes > 1 ? reduce(v_, node->atomic.op, nullptr, lanes) : lanes;
    // If no item got there, the index may not have been checked.
    unless_identity(*node, total, [&] {
      emit_again(node->operands[0]);
      atomic_at(*node, address(*node, scalar(node->operands[0])), {total}, space == ir::Space::Global);
    });
  });
}

}  // namespace dc::simd
