#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t most_unrolled_words = 64;

/// The size of the first scalar in a local variable, or 8. A local array is fastest when all its accesses have one
/// size.
std::uint64_t preferred_bytes(const Value* address) {
  const auto* local = dyn_cast<AllocaInst>(getUnderlyingObject(address));
  if (local == nullptr) return 8;
  Type* type = local->getAllocatedType();
  while (type->getNumContainedTypes() != 0) type = type->getContainedType(0);
  return std::max<std::uint64_t>(bit_floor<std::uint64_t>(local->getDataLayout().getTypeStoreSize(type)), 1);
}

class Copy {
 public:
  explicit Copy(MemIntrinsic& call) : call_(call), transfer_(dyn_cast<MemTransferInst>(&call)), builder_(&call) {
    const unsigned zeros = computeKnownBits(call.getLength(), call.getDataLayout()).countMinTrailingZeros();
    bytes_ = std::min({std::uint64_t{1} << std::min(zeros, 3U), call.getDestAlign().valueOrOne().value(),
                       preferred_bytes(call.getDest())});
    if (transfer_ != nullptr) {
      bytes_ =
          std::min({bytes_, transfer_->getSourceAlign().valueOrOne().value(), preferred_bytes(transfer_->getSource())});
    }
    word_ = builder_.getIntNTy(bytes_ * 8);
  }

  void expand() {
    Value* count = builder_.CreateLShr(builder_.CreateZExt(call_.getLength(), builder_.getInt64Ty()), Log2_64(bytes_));
    if (const auto* known = dyn_cast<ConstantInt>(count);
        known != nullptr && known->getZExtValue() <= most_unrolled_words) {
      SmallVector<Value*> words;  // All are read before any is written, in case the two overlap.
      for (std::uint64_t i = 0; i < known->getZExtValue(); ++i) words.push_back(read(builder_.getInt64(i)));
      for (std::size_t i = 0; i < words.size(); ++i) write(builder_.getInt64(i), words[i]);
    } else {
      expand_to_loop(count);
    }
    call_.eraseFromParent();
  }

 private:
  Value* read(Value* index) {
    if (transfer_ != nullptr) {
      return builder_.CreateAlignedLoad(word_, builder_.CreateGEP(word_, transfer_->getSource(), index), Align(bytes_));
    }
    return builder_.CreateMul(builder_.CreateZExt(cast<MemSetInst>(call_).getValue(), word_),
                              builder_.getInt(APInt::getSplat(bytes_ * 8, APInt(8, 1))));
  }

  void write(Value* index, Value* word) {
    builder_.CreateAlignedStore(word, builder_.CreateGEP(word_, call_.getDest(), index), Align(bytes_));
  }

  void expand_to_loop(Value* count) {
    const auto is_local = [](const Value* address) { return isa<AllocaInst>(getUnderlyingObject(address)); };
    const bool may_overlap = isa<MemMoveInst>(call_) &&
                             (getUnderlyingObject(call_.getDest()) == getUnderlyingObject(transfer_->getSource()) ||
                              !(is_local(call_.getDest()) && is_local(transfer_->getSource())));
    Value* backward = may_overlap ? builder_.CreateICmpUGT(call_.getDest(), transfer_->getSource()) : nullptr;
    BasicBlock* before = call_.getParent();
    BasicBlock* after = before->splitBasicBlock(&call_);
    BasicBlock* header = BasicBlock::Create(call_.getContext(), "", call_.getFunction(), after);
    BasicBlock* body = BasicBlock::Create(call_.getContext(), "", call_.getFunction(), after);
    before->getTerminator()->setSuccessor(0, header);

    builder_.SetInsertPoint(header);
    PHINode* done = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.CreateCondBr(builder_.CreateICmpULT(done, count), body, after);
    builder_.SetInsertPoint(body);
    Value* next = builder_.CreateAdd(done, builder_.getInt64(1));
    Value* index = may_overlap ? builder_.CreateSelect(backward, builder_.CreateSub(count, next), done) : done;
    write(index, read(index));
    builder_.CreateBr(header);
    done->addIncoming(builder_.getInt64(0), before);
    done->addIncoming(next, body);
  }

  MemIntrinsic& call_;
  MemTransferInst* transfer_;
  IRBuilder<> builder_;
  std::uint64_t bytes_;
  IntegerType* word_;
};

}  // namespace

bool expand_copies(Function& fn) {
  bool changed = false;
  for (const WeakVH& handle : snapshot(fn)) {
    if (auto* call = dyn_cast_or_null<MemIntrinsic>(handle)) {
      Copy(*call).expand();
      changed = true;
    }
  }
  return changed;
}

}  // namespace dc::compiler
