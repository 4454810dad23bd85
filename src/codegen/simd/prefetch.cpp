// A group reads its data a vector at a time, in an order that is made for a GPU and that the processor cannot predict.
// But the next group, or the next turn of a loop over tiles, reads the same pattern further on, so each load fetches
// its counterpart there.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {

using ir::Op;

/// A smaller buffer is probably in that cache already.
constexpr std::uint64_t least_prefetched_bytes = std::uint64_t{2} << 20U;
/// About what a core reads of one buffer while a line comes from memory.
constexpr std::uint64_t reading_ahead_bytes = 4096;

/// How much an index grows by the next turn of the loop around the phase or, if there is none, by the next group. This
/// is only a hint, so anything that is not a sum or a product counts as not growing, which is null.
Value* Emitter::drift(const Node* value, int depth) {
  const auto phase = std::ranges::find(loops_, Op::Phase, &Node::op);
  const Node* outer = phase != loops_.begin() ? phase[-1] : nullptr;
  if (value->op == Op::GroupId) return outer == nullptr && value->immediate == 0 ? v_.getInt64(1) : nullptr;
  if (depth == 0) return nullptr;
  const auto of = [&](std::size_t i) { return drift(value->operands[i], depth - 1); };
  switch (value->op) {
    case Op::Param: {
      if (value->target != outer) return drift(value->target->operands[value->immediate], depth - 1);
      const auto step = passes::step_of(value, shapes_.facts());
      return step && step->kind == passes::Step::Kind::Add && step->amount->is_constant() ? line(step->amount).base
                                                                                          : nullptr;
    }
    case Op::SExt:
    case Op::ZExt:
    case Op::Trunc: return of(0);
    case Op::Add: {
      Value* left = of(0);
      Value* right = of(1);
      if (left != nullptr && right != nullptr) return v_.CreateAdd(left, right);
      return left != nullptr ? left : right;
    }
    case Op::Mul:
      for (const std::size_t side : {0, 1}) {
        Value* growth = shapes_.is_uniform(value->operands[1 - side]) ? of(side) : nullptr;
        if (growth != nullptr) return v_.CreateMul(growth, line(value->operands[1 - side]).base);
      }
      return nullptr;
    default: return nullptr;
  }
}

void Emitter::prefetch_ahead(const Node& load, Value* start, std::int64_t bytes) {
  if (!body_.whole_vectors || fn_.choices.prefetch == 1 || fn_.roots[load.access.root].space != ir::Space::Global)
    return;
  Value* growth = fn_.kind == ir::Kind::Grid ? drift(load.operands[0], 10) : nullptr;
  if (growth == nullptr && !body_.reads_on) return;
  Value* ahead = v_.CreatePtrAdd(start, growth != nullptr ? v_.CreateMul(growth, v_.getInt64(load.access.scale))
                                                          : v_.getInt64(reading_ahead_bytes));
  for (std::int64_t offset = 0; offset < bytes; offset += 64)
    prefetches_[load.access.root].push_back(v_.CreatePtrAdd(ahead, v_.getInt64(offset)));
}

/// Emits those of a stretch of straight code together, under one test for each buffer.
void Emitter::emit_prefetches() {
  for (const auto& [root, lines] : std::exchange(prefetches_, {})) {
    llvm::BasicBlock* after = v_.block();
    v_.continue_if(v_.CreateICmpUGE(root_bytes_[root], v_.getInt64(least_prefetched_bytes)), after);
    // For reading, into the second-level cache, of data.
    for (Value* line : lines)
      v_.CreateIntrinsic(llvm::Intrinsic::prefetch, {v_.getPtrTy()},
                         {line, v_.getInt32(0), v_.getInt32(2), v_.getInt32(1)});
    v_.continue_at(after);
  }
}

}  // namespace dc::simd
