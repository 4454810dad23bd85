#include <llvm/IR/Module.h>

#include <stdexcept>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {

using ir::Op;

void Emitter::emit(const ir::Region& region) {
  for (const Node* node : region) {
    if (debug_scope_ != nullptr && node->location.line != 0) {
      llvm::DIFile* file = llvm::DIFile::get(v_.getContext(), fn_.files[node->location.file], "");
      v_.SetCurrentDebugLocation(
          llvm::DILocation::get(v_.getContext(), node->location.line, 0,
                                llvm::DILexicalBlockFile::get(v_.getContext(), debug_scope_, file, 0)));
    }
    if (ir::is_construct(node->op) || ir::is_terminator(node->op)) emit_prefetches();
    if (node->op == Op::Load && load_with_neighbours(region, *node)) continue;
    const bool repeats = node->op == Op::Loop || node->op == Op::Phase;
    if (repeats) loops_.push_back(node);
    emit(*node);
    if (repeats) loops_.pop_back();
  }
}

void Emitter::emit(const Node& node) {
  Value*& value = values_[node.id];
  if (ir::is_pure(node.op)) {
    if (node.operands.empty()) {
      value = query(node);
    } else if (shapes_.is_uniform(&node)) {
      value =
          compute(v_, node, llvm::map_to_vector<4>(node.operands, [&](const Node* operand) { return scalar(operand); }),
                  nullptr, fn_.fast_math);
    } else if (!shapes_.is_linear(&node)) {
      value = compute_vector(node);
    }
    return;
  }
  if (ir::is_atomic(node.op) || node.op == Op::Fence) return emit_atomic(node);
  switch (node.op) {
    case Op::Load:
    case Op::LoadWide: return emit_load(node);
    case Op::Store: return emit_store(node);
    case Op::Check: return emit_check(node);
    case Op::Assert: return emit_assert(node);
    case Op::Print: return emit_print(node);
    case Op::Fail: return fault(node, v_.first_lane(mask_), v_.getInt64(0), v_.getInt64(0));
    case Op::Prefetch:
      if (!shapes_.is_uniform(node.operands[0])) return;
      v_.CreateIntrinsic(llvm::Intrinsic::prefetch, {v_.getPtrTy()},
                         {v_.CreatePtrAdd(roots_[node.immediate], scalar(node.operands[0])), v_.getInt32(0),
                          v_.getInt32(3), v_.getInt32(1)});
      return;
    case Op::Clock: value = call_runtime("dc_clock_ns", v_.getInt64Ty()); return;
    case Op::HasPtx: value = v_.getFalse(); return;
    case Op::Ptx:  // No item gets here.
      for (const Node* output : node.results)
        values_[output->id] = llvm::Constant::getNullValue(v_.scalar_type(output->type));
      return;
    case Op::GridBarrier: call_runtime("dc_meet_groups", v_.getVoidTy()); return;
    case Op::Barrier:  // The phase before it has ended.
    case Op::SubgroupBarrier: return;
    case Op::SubgroupSum:
    case Op::Shuffle:
    case Op::Ballot: value = subgroup_op(node); return;
    case Op::Phase: return emit_phase(node);
    case Op::If:
    case Op::Loop:
    case Op::Block: return emit_construct(node);
    case Op::Exit:
    case Op::Repeat:
    case Op::Return: return emit_jump(node);
    default: throw std::logic_error("the SIMD lowering was given '" + std::string(ir::info(node.op).text) + "'");
  }
}

Value* Emitter::call_runtime(const char* name, llvm::Type* result) {
  return v_.CreateCall(function_.getParent()->getOrInsertFunction(name, result));
}

Value* Emitter::scalar(const Node* node) {
  if (!node->is_constant()) return values_[node->id];
  return v_.CreateBitCast(v_.getIntN(ir::bit_width(node->type), node->immediate), v_.scalar_type(node->type));
}

Value* Emitter::vector(const Node* node) {
  const Shape& shape = shapes_[node];
  if (shape.kind == Shape::Varying) return values_[node->id];
  if (const Cached<Value*>& cached = vectors_[node->id]; cached.value != nullptr && v_.is_open(cached.scope))
    return cached.value;
  const auto from_line = [&] {
    llvm::Type* element = v_.scalar_type(node->type);
    Value* lanes = v_.splat(v_.CreateTrunc(line(node).base, element));
    return Values{shape.stride != 0 ? v_.CreateAdd(lanes, v_.ramp(element, shape.stride)) : lanes};
  };
  Value* value = nullptr;
  if (shape.kind == Shape::Uniform) {
    value = v_.splat(scalar(node));
  } else if (shape.certain || (shape.divides && !v_.is_rare())) {
    value = v_.usually(line(node).holds, from_line, [&] { return Values{compute_vector(*node)}; })[0];
  } else {
    value = compute_vector(*node);
  }
  vectors_[node->id] = {value, v_.scope()};
  return value;
}

Value* Emitter::compute_vector(const Node& node) {
  if (Value* mask = compare_line(node)) return mask;
  if (const Shape& line = shapes_[node.operands[0]];
      node.op == Op::Mul && node.operands[1]->is_constant() && line.kind == Shape::Linear && line.certain) {
    // A hash of a counter is too steep to be of use as an index, but is still a sum, and that is cheaper.
    llvm::Type* element = v_.scalar_type(node.type);
    Value* first = v_.CreateMul(v_.CreateTrunc(this->line(node.operands[0]).base, element), scalar(node.operands[1]));
    return v_.CreateAdd(v_.splat(first), v_.CreateMul(v_.ramp(element, line.stride), vector(node.operands[1])));
  }
  Values operands;
  // A select on a scalar needs no mask.
  for (const Node* operand : node.operands)
    operands.push_back(node.op == Op::Select && operands.empty() ? either(operand) : vector(operand));
  return compute(v_, node, operands, mask_, fn_.fast_math);
}

/// A test such as `x < width` is true in a run of lanes, which scalar code can find. Null for any other op.
Value* Emitter::compare_line(const Node& node) {
  if ((node.op != Op::SLt && node.op != Op::SLe) || node.operands[0]->type != ir::Type::I32) return nullptr;
  const bool line_first = shapes_.is_uniform(node.operands[1]);
  const Node* rising = node.operands[line_first ? 0 : 1];
  const Node* limit = node.operands[line_first ? 1 : 0];
  const bool gains = v_.target.has_masks && v_.lanes * 32 > v_.target.register_bits;
  if (!gains || !shapes_.is_uniform(limit) || shapes_[rising] != Shape{Shape::Linear, 1}) return nullptr;
  Value* gap = v_.CreateSub(line(limit).base, line(rising).base);
  Value* below = v_.lanes_below(v_.CreateAdd(gap, v_.getInt64((node.op == Op::SLe) == line_first ? 1 : 0)));
  return line_first ? below : v_.CreateNot(below);
}

}  // namespace dc::simd
