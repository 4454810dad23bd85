#include <llvm/Support/SaveAndRestore.h>

#include "codegen/simd/emitter.hpp"

namespace dc::simd {
namespace {

using abi::AtomicOp;
using ir::Op;
using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
namespace Intrinsic = llvm::Intrinsic;

/// A load cannot release, nor a store acquire.
AtomicOrdering ordering_of(const ir::Node& node) {
  const bool acquires = node.op != Op::AtomicStore;
  const bool releases = node.op != Op::AtomicLoad;
  switch (node.atomic.order) {
    case abi::Order::relaxed: return AtomicOrdering::Monotonic;
    case abi::Order::acquire: return acquires ? AtomicOrdering::Acquire : AtomicOrdering::Monotonic;
    case abi::Order::release: return releases ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
    case abi::Order::acq_rel:
      if (acquires && releases) return AtomicOrdering::AcquireRelease;
      return acquires ? AtomicOrdering::Acquire : AtomicOrdering::Release;
    default: return AtomicOrdering::SequentiallyConsistent;
  }
}

/// In the order of `AtomicOp`.
constexpr std::array integer_ops{AtomicRMWInst::Xchg, AtomicRMWInst::Add,  AtomicRMWInst::Min,
                                 AtomicRMWInst::Max,  AtomicRMWInst::UMin, AtomicRMWInst::UMax,
                                 AtomicRMWInst::And,  AtomicRMWInst::Or,   AtomicRMWInst::Xor};

/// For each lane, the sum of the lanes of `mask` before it.
Value* sums_before(Vectors& v, Value* mask, Value* values) {
  const int lanes = static_cast<int>(v.lanes);
  const auto moved_up = [&](Value* vector, int by) {
    return v.shuffle(vector, lanes, [&](int lane) { return lane >= by ? lane - by : lanes; });
  };
  Value* sums = moved_up(v.blend(mask, values, llvm::Constant::getNullValue(values->getType())), 1);
  for (int by = 1; by < lanes; by *= 2) sums = combine(v, AtomicOp::add, sums, moved_up(sums, by));
  return sums;
}

Value* compare_exchange(Vectors& v, Value* address, Value* expected, Value* value, AtomicOrdering ordering) {
  llvm::Type* bits = v.getIntNTy(value->getType()->getScalarSizeInBits());
  Value* outcome = v.CreateAtomicCmpXchg(address, v.CreateBitCast(expected, bits), v.CreateBitCast(value, bits), {},
                                         ordering, llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering));
  return v.CreateBitCast(v.CreateExtractValue(outcome, 0), value->getType());
}

}  // namespace

Value* combine(Vectors& v, AtomicOp op, Value* old, Value* value) {
  if (op == AtomicOp::exchange) return value;
  if (old->getType()->isFPOrFPVectorTy()) {
    if (op == AtomicOp::add) return v.CreateFAdd(old, value);
    Value* low = op == AtomicOp::min ? value : old;
    Value* high = op == AtomicOp::min ? old : value;
    llvm::Type* bits = old->getType()->getWithNewType(v.getIntNTy(old->getType()->getScalarSizeInBits()));
    Value* by_sign = v.CreateAnd(v.CreateFCmpOEQ(low, high), v.CreateIsNeg(v.CreateBitCast(low, bits)));
    return v.CreateSelect(v.CreateOr({v.CreateFCmpOLT(low, high), by_sign, v.CreateFCmpUNO(old, old)}), value, old);
  }
  switch (op) {
    case AtomicOp::add: return v.CreateAdd(old, value);
    case AtomicOp::min: return v.CreateBinaryIntrinsic(Intrinsic::smin, old, value);
    case AtomicOp::max: return v.CreateBinaryIntrinsic(Intrinsic::smax, old, value);
    case AtomicOp::umin: return v.CreateBinaryIntrinsic(Intrinsic::umin, old, value);
    case AtomicOp::umax: return v.CreateBinaryIntrinsic(Intrinsic::umax, old, value);
    case AtomicOp::bit_and: return v.CreateAnd(old, value);
    case AtomicOp::bit_or: return v.CreateOr(old, value);
    default: return v.CreateXor(old, value);
  }
}

/// For every op but `add` and `xor`, a lane may count twice.
Value* reduce(Vectors& v, AtomicOp op, Value* mask, Value* values) {
  if (op == AtomicOp::add) return v.sum(mask, values);
  if (mask != nullptr) {
    values = v.blend(mask, values,
                     op == AtomicOp::bit_xor ? llvm::Constant::getNullValue(values->getType())
                                             : v.splat(v.CreateExtractElement(values, v.first_lane(mask))));
  }
  for (int half = static_cast<int>(v.lanes) / 2; half > 0; half /= 2) {
    values = combine(v, op, v.shuffle(values, half, [](int lane) { return lane; }),
                     v.shuffle(values, half, [&](int lane) { return half + lane; }));
  }
  return v.CreateExtractElement(values, std::uint64_t{0});
}

/// One item's atomic op. Only memory that `is_shared` with other threads needs the processor's atomics.
Value* Emitter::atomic_at(const Node& atomic, Value* address, const Values& operands, bool is_shared) {
  llvm::Type* type = v_.scalar_type(ir::accessed_type(atomic));

  const AtomicOrdering ordering = is_shared ? ordering_of(atomic) : AtomicOrdering::NotAtomic;
  const AtomicOp op = atomic.atomic.op;
  const auto load = [&](AtomicOrdering order) {
    llvm::LoadInst* old = v_.CreateLoad(type, address);
    old->setAtomic(order);
    return is_shared ? old : tagged(old, atomic);
  };
  const auto store = [&](Value* value) {
    llvm::StoreInst* written = v_.CreateStore(value, address);
    written->setAtomic(ordering);
    return is_shared ? written : tagged(written, atomic);
  };
  if (atomic.op == Op::AtomicLoad) return load(ordering);
  if (atomic.op == Op::AtomicStore) return store(operands[0]);
  if (!is_shared) {
    Value* old = load(ordering);
    store(atomic.op == Op::Atomic ? combine(v_, op, old, operands[0])
                                  : v_.CreateSelect(v_.CreateICmpEQ(old, operands[0]), operands[1], old));
    return old;
  }
  if (atomic.op == Op::CompareExchange) return compare_exchange(v_, address, operands[0], operands[1], ordering);
  const bool limits = op >= AtomicOp::min && op <= AtomicOp::umax;
  if (op == AtomicOp::exchange || (type->isIntegerTy() && !limits)) {
    return v_.CreateAtomicRMW(integer_ops[static_cast<std::size_t>(op)], address, operands[0], {}, ordering);
  }

  llvm::AllocaInst* seen = v_.variable(type);
  v_.CreateStore(load(AtomicOrdering::Monotonic), seen);
  llvm::BasicBlock* retry = v_.block("retry");
  llvm::BasicBlock* done = v_.block();
  v_.continue_at(retry);
  Value* old = v_.get(seen);
  Value* wanted = combine(v_, op, old, operands[0]);
  llvm::Type* bits = v_.getIntNTy(type->getScalarSizeInBits());
  const auto differ = [&](Value* a, Value* b) {
    return v_.CreateICmpNE(v_.CreateBitCast(a, bits), v_.CreateBitCast(b, bits));
  };
  // Most minima change nothing, and not writing leaves the cache line shared.
  if (ordering == AtomicOrdering::Monotonic) v_.continue_if(differ(old, wanted), done);
  Value* found = compare_exchange(v_, address, old, wanted, ordering);
  v_.CreateStore(found, seen);
  v_.CreateCondBr(differ(found, old), retry, done);
  v_.continue_at(done);
  return old;
}

void Emitter::emit_atomic(const Node& atomic) {
  if (atomic.op == Op::Fence) {
    if (atomic.atomic.order != abi::Order::relaxed) v_.CreateFence(ordering_of(atomic));
    return;
  }
  if (accumulate(atomic)) return;
  const std::uint32_t root = atomic.access.root;
  const auto total =
      std::ranges::find(body_.totals, root, [](const Total& candidate) { return candidate.update->access.root; });
  if (total == body_.totals.end()) return emit_update(atomic, fn_.roots[root].space == ir::Space::Global);
  const auto update_copy = [&] {
    const llvm::SaveAndRestore redirected(
        roots_[root], v_.CreatePtrAdd(function_.getArg(scratch_parameter), v_.getInt64(total->offset)));
    return emit_update(atomic, false), Values();
  };
  v_.usually(own_totals_.at(root), update_copy, [&] { return emit_update(atomic, true), Values(); });
}

void Emitter::emit_update(const Node& atomic, bool is_shared) {
  const Node* index = atomic.operands[0];
  const bool is_used = uses_[atomic.id] != 0;
  const AtomicOp op = atomic.atomic.op;
  const bool one_target =
      v_.lanes > 1 && shapes_.is_uniform(index) && fn_.roots[atomic.access.root].space != ir::Space::Private;
  if (one_target && atomic.op == Op::Atomic && (op == AtomicOp::add || (op != AtomicOp::exchange && !is_used))) {
    Value* values = vector(atomic.operands[1]);
    Value* old = atomic_at(atomic, address(atomic, scalar(index)), {reduce(v_, op, mask_, values)}, is_shared);
    if (is_used) values_[atomic.id] = combine(v_, op, v_.splat(old), sums_before(v_, mask_, values));
    return;
  }
  values_[atomic.id] = v_.for_lanes(
      mask_, llvm::map_to_vector<4>(atomic.operands, [&](const Node* operand) { return either(operand); }),
      is_used ? llvm::Constant::getNullValue(v_.vector_type(atomic.type)) : nullptr,
      [&](const Values& operands, Value* lane) {
        return atomic_at(atomic, address(atomic, operands[0], 0, lane), Values(llvm::drop_begin(operands)), is_shared);
      });
}

}  // namespace dc::simd
