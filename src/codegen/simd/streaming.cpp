// An ordinary store first reads the line that it writes into. For an output that is too large to stay in the cache
// anyway, stores that bypass the cache save that read: a third of the traffic of a copy.
#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using ir::Op;

constexpr std::uint64_t least_streamed_bytes = std::uint64_t{32} << 20U;
/// The lines at the ends of a row get both kinds of store, which is slower than either.
constexpr std::uint64_t least_streamed_row_bytes = std::uint64_t{8} << 10U;
constexpr std::uint64_t line_bytes = 64;
/// Aligning a row can take one more vector, which a row of this many does not notice.
constexpr std::uint64_t long_row_vectors = 32;

std::uint64_t item_bytes(const ir::Node& store) {
  return ir::size_bytes(ir::accessed_type(store)) * ir::accessed_count(store);
}

}  // namespace

void Emitter::plan_streams() {
  std::uint64_t bytes = 0;
  for (const Node* node : fn_.body) {
    if (node->op != Op::Store || fn_.roots[node->access.root].space != ir::Space::Global ||
        ir::is_read(fn_, node->access.root))
      continue;
    if (words_apart(*node) != static_cast<std::int64_t>(ir::accessed_count(*node)) ||
        item_bytes(*node) * v_.lanes % 32 != 0)
      continue;
    streams_.push_back(node);
    bytes += item_bytes(*node);
  }
  streaming_ = v_.getFalse();
  if (streams_.empty() || !v_.target.has_streaming_stores || fn_.choices.streams == 1) return;
  const auto extent = [&](std::size_t axis) {
    return field(function_.getArg(launch_parameter), offsetof(abi::Launch, extent) + (8 * axis));
  };
  Value* row = v_.CreateMul(v_.getInt64(bytes), extent(0));
  Value* total = v_.CreateMul(v_.CreateMul(row, extent(1)), extent(2));
  streaming_ = v_.CreateAnd(v_.CreateICmpUGE(total, v_.getInt64(fn_.choices.streams == 2 ? 0 : least_streamed_bytes)),
                            v_.CreateICmpUGE(row, v_.getInt64(least_streamed_row_bytes)));
}

/// How many items before `first` a vector would have to start for its first store to be aligned.
Value* Emitter::skew_of_row(Value* first, Value* end) {
  Value* skew = v_.getInt64(0);
  if (streams_.empty() || ir::accessed_count(*streams_[0]) != 1) return skew;
  const Node& store = *streams_[0];
  const std::function<bool(const Node*)> emit_early = [&](const Node* node) {
    if (node->is_constant()) return true;
    if (!ir::is_pure(node->op) || node->target != nullptr || !llvm::all_of(node->operands, emit_early)) return false;
    return emit(*node), true;
  };
  ids_[0] = first;
  v_.scoped([&] {
    // An index that is just x starts where the buffer does, and that is aligned unless it is a slice.
    if (store.operands[0]->op == Op::GlobalId || !shapes_[store.operands[0]].certain || !emit_early(store.operands[0]))
      return;
    Value* start = v_.CreatePtrToInt(address(store, line(store.operands[0]).base), v_.getInt64Ty());
    Value* items = v_.CreateUDiv(v_.CreateAnd(start, std::min(line_bytes, item_bytes(store) * v_.lanes) - 1),
                                 v_.getInt64(item_bytes(store)));
    Value* is_long = v_.CreateICmpUGE(v_.CreateSub(end, first), v_.getInt64(long_row_vectors * v_.lanes));
    Value* is_free = v_.CreateICmpULE(items, v_.CreateAnd(v_.CreateSub(first, end), v_.lanes - 1));
    skew = v_.CreateSelect(v_.CreateOr({streaming_, is_long, is_free}), items, skew);
  });
  return skew;
}

void Emitter::store_whole(const Node& store, llvm::function_ref<Value*()> block, Value* start) {
  const auto plain = [&] {
    return tagged(v_.CreateAlignedStore(block(), start, llvm::Align(ir::size_bytes(ir::accessed_type(store)))), store),
           Values();
  };
  if (!llvm::is_contained(streams_, &store) || streaming_ == v_.getFalse()) return void(plain());
  const std::uint64_t alignment = llvm::MinAlign(line_bytes, item_bytes(store) * v_.lanes);
  // When not streaming, this is all of an address's bits, so that one test serves for both.
  Value* low_bits = v_.CreateSelect(streaming_, v_.getInt64(alignment - 1), v_.getInt64(UINT64_MAX));
  v_.branch(v_.CreateIsNotNull(v_.CreateAnd(v_.CreatePtrToInt(start, v_.getInt64Ty()), low_bits)), plain, [&] {
    llvm::MDNode* yes = llvm::MDNode::get(v_.getContext(), llvm::ConstantAsMetadata::get(v_.getInt32(1)));
    tagged(v_.CreateAlignedStore(block(), start, llvm::Align(alignment)), store)
        ->setMetadata(llvm::LLVMContext::MD_nontemporal, yes);
    return Values();
  });
}

/// Streaming stores are not ordered with the one that tells the host that the work is done.
void Emitter::finish_streams() {
  v_.rarely(streaming_, [&] { v_.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {}, {}); });
}

}  // namespace dc::simd
