// A box's own copy of a buffer that it only adds to; see `Total`.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {

using abi::AtomicOp;

llvm::Constant* identity(Vectors& v, const ir::Node& update) {
  llvm::Type* type = v.scalar_type(update.type);
  const unsigned bits = ir::bit_width(update.type);
  if (ir::is_float(update.type))
    return update.atomic.op == AtomicOp::add ? llvm::ConstantFP::getNegativeZero(type) : llvm::ConstantFP::getNaN(type);
  switch (update.atomic.op) {
    case AtomicOp::min: return v.getInt(llvm::APInt::getSignedMaxValue(bits));
    case AtomicOp::max: return v.getInt(llvm::APInt::getSignedMinValue(bits));
    case AtomicOp::umin:
    case AtomicOp::bit_and: return llvm::Constant::getAllOnesValue(type);
    default: return llvm::Constant::getNullValue(type);
  }
}

/// Visits the copy by byte offset, `step` bytes at a time, if this box has one.
void Emitter::for_copy(const Total& total, std::uint64_t step, llvm::function_ref<void(Value*, Value*)> body) {
  const std::uint32_t root = total.update->access.root;
  llvm::BasicBlock* after = v_.block();
  v_.continue_if(own_totals_.at(root), after);
  Value* copy = v_.CreatePtrAdd(function_.getArg(scratch_parameter), v_.getInt64(total.offset));
  v_.count(v_.getInt64(0), root_bytes_[root], step,
           [&](Value* offset) { body(v_.CreatePtrAdd(copy, offset), offset); });
  v_.continue_at(after);
}

void Emitter::unless_identity(const Node& update, Value* value, Vectors::Body body) {
  llvm::Type* bits = v_.getIntNTy(ir::bit_width(update.type));
  llvm::BasicBlock* next = v_.block();
  v_.continue_if(v_.CreateICmpNE(v_.CreateBitCast(value, bits), v_.CreateBitCast(identity(v_, update), bits)), next);
  v_.scoped(body);
  v_.continue_at(next);
}

/// A box has a copy of all that a part of it would, so an item of a border can use its caller's.
void Emitter::choose_totals() {
  const Corners box = own_box();
  Value* items = v_.getInt64(1);
  for (std::size_t axis = 0; axis < 3; ++axis)
    items = v_.CreateMul(items, v_.CreateMul(v_.CreateSub(box[3 + axis], box[axis]), group_size_[axis]));
  for (const Total& total : body_.totals) {
    // An atomic update costs about as much as clearing and scanning this many bytes of the copy.
    constexpr std::uint64_t bytes_an_item = 64;
    Value* most = v_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, v_.getInt64(total.most_bytes),
                                           v_.CreateMul(items, v_.getInt64(bytes_an_item)));
    own_totals_[total.update->access.root] = v_.CreateICmpULE(root_bytes_[total.update->access.root], most);
  }
}

void Emitter::open_totals() {
  choose_totals();
  open_accumulators(fn_.body, ir::Space::Global);
  for (const Total& total : body_.totals) {
    Value* empty =
        v_.CreateVectorSplat(Scratch::alignment / ir::size_bytes(total.update->type), identity(v_, *total.update));
    for_copy(total, Scratch::alignment, [&](Value* line, Value* /*offset*/) {
      v_.CreateAlignedStore(empty, line, llvm::Align(Scratch::alignment));
    });
  }
}

void Emitter::close_totals() {
  close_accumulators(fn_.body, ir::Space::Global);
  for (const Total& total : body_.totals) {
    const Node& update = *total.update;
    for_copy(total, ir::size_bytes(update.type), [&](Value* word, Value* offset) {
      Value* value = v_.CreateLoad(v_.scalar_type(update.type), word);
      unless_identity(update, value,
                      [&] { atomic_at(update, v_.CreatePtrAdd(roots_[update.access.root], offset), {value}, true); });
    });
  }
}

}  // namespace dc::simd
