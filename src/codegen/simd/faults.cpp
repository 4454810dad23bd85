// What a kernel reports to the host. A fault abandons the rest of the box.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {

void Emitter::fault(const Node& node, Value* lane, Value* index, Value* extent) {
  if (fault_exit_ == nullptr) {
    fault_exit_ = v_.block("fault");
    for (llvm::AllocaInst*& word : fault_words_) word = v_.variable(v_.getInt64Ty());
  }
  const auto id = [&](std::size_t axis) {
    return fn_.kind == ir::Kind::Grid ? v_.CreateAdd(v_.CreateMul(group_ids_[axis], group_size_[axis]), ids_[axis])
                                      : ids_[axis];
  };
  const std::array<Value*, sizeof(abi::Fault) / 8> words{v_.getInt64(node.immediate + 1),
                                                         v_.CreateAdd(id(0), lane),
                                                         id(1),
                                                         id(2),
                                                         v_.CreateSExt(index, v_.getInt64Ty()),
                                                         v_.CreateZExt(extent, v_.getInt64Ty())};
  for (std::size_t i = 0; i < words.size(); ++i) v_.CreateStore(words[i], fault_words_[i]);
  // With nothing of its own to do, this block would be folded away, and the site be loaded ahead of each check.
  v_.CreateStore(words[0], function_.getArg(fault_parameter), true);
  v_.CreateBr(fault_exit_);
}

void Emitter::emit_fault_exit() {
  if (fault_exit_ == nullptr) return;
  v_.continue_at(fault_exit_);
  Value* record = function_.getArg(fault_parameter);
  for (std::size_t i = 1; i < fault_words_.size(); ++i)
    v_.CreateStore(v_.get(fault_words_[i]), v_.CreateConstGEP1_64(v_.getInt64Ty(), record, i));
  v_.CreateRetVoid();
}

void Emitter::emit_check(const Node& check) {
  const Node* index = check.operands[0];
  const Node* extent = check.operands[1];
  if (shapes_.is_uniform(index) && shapes_.is_uniform(extent)) {
    return fault_if(v_.CreateICmpUGE(scalar(index), scalar(extent)),
                    [&] { fault(check, v_.first_lane(mask_), scalar(index), scalar(extent)); });
  }
  const auto check_each_lane = [&] {
    Value* indices = vector(index);
    Value* failing = v_.restrict(mask_, v_.to_mask(v_.CreateICmpUGE(indices, vector(extent))));
    fault_if(v_.any(failing), [&] {
      Value* lane = v_.first_lane(failing);
      fault(check, lane, v_.get_lane(v_.spill(indices, 0), lane), v_.get_lane(v_.spill(either(extent), 1), lane));
    });
  };
  if (!shapes_.is_linear(index) || !shapes_.is_uniform(extent)) return check_each_lane();
  // If both ends of a line are in range, so is every lane, running or not.
  const Line at = exact_line(index);
  const auto [least, most] = extremes(at.base, index);
  v_.rarely(
      v_.CreateNot(both(at.holds, v_.CreateAnd(v_.CreateIsNotNeg(least), v_.CreateICmpSLT(most, line(extent).base)))),
      check_each_lane);
}

void Emitter::emit_assert(const Node& assertion) {
  const Node* condition = assertion.operands[0];
  const bool is_uniform = shapes_.is_uniform(condition);
  Value* failing = is_uniform ? mask_ : v_.restrict(mask_, v_.CreateNot(vector(condition)));
  fault_if(is_uniform ? v_.CreateNot(scalar(condition)) : v_.any(failing),
           [&] { fault(assertion, v_.first_lane(failing), v_.getInt64(0), v_.getInt64(0)); });
}

/// The code after it needs a block to go into, even if it can never run.
void Emitter::fault_if(Value* condition, Vectors::Body report) {
  v_.rarely(condition, report);
  if (v_.GetInsertBlock()->getTerminator() != nullptr) v_.continue_at(v_.block());
}

void Emitter::emit_print(const Node& print) {
  Value* launch = function_.getArg(launch_parameter);
  Value* words = v_.allocate(llvm::ArrayType::get(v_.getInt64Ty(), print.operands.size()));
  llvm::FunctionType* type =
      llvm::FunctionType::get(v_.getVoidTy(), {v_.getPtrTy(), v_.getInt64Ty(), v_.getPtrTy()}, false);
  v_.for_lanes(mask_, llvm::map_to_vector<4>(print.operands, [&](const Node* operand) { return either(operand); }),
               nullptr, [&](const Values& values, Value* /*lane*/) {
                 for (std::size_t i = 0; i < values.size(); ++i)
                   v_.CreateStore(values[i], v_.CreateConstGEP1_64(v_.getInt64Ty(), words, i));
                 return v_.CreateCall(type, field(launch, offsetof(abi::Launch, print), v_.getPtrTy()),
                                      {launch, v_.getInt64(print.immediate), words});
               });
}

}  // namespace dc::simd
