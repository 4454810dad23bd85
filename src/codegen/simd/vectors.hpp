#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "codegen/simd/target.hpp"
#include "ir/ir.hpp"

namespace dc::simd {

using llvm::Value;
using Values = llvm::SmallVector<Value*, 4>;

/// LLVM's builder, with vectors of one width, masks, variables and structured control flow.
///
/// A mask is a vector of bools, or null for every lane. Without mask registers each bool is an integer of all ones or
/// all zeros, which is what comparisons give and blends take.
class Vectors : public llvm::IRBuilder<> {
 public:
  using Body = llvm::function_ref<void()>;

  Vectors(llvm::Function& fn, const Target& target, unsigned lanes);

  const Target& target;  // NOLINT(*-non-private-member-variables-in-classes)
  const unsigned lanes;  // NOLINT(*-non-private-member-variables-in-classes)

  /// The 16-bit floats are held as integers.
  llvm::Type* scalar_type(ir::Type type);
  llvm::Type* vector_type(ir::Type type);
  /// `element`, in as many lanes as `model` has, if it has any.
  static llvm::Type* like(Value* model, llvm::Type* element) { return model->getType()->getWithNewType(element); }

  Value* splat(Value* scalar);
  /// `lane * stride` in each lane.
  llvm::Constant* ramp(llvm::Type* element, std::int64_t stride);
  /// A `source` past the end gives zero, and -1 anything.
  Value* shuffle(Value* vector, unsigned count, llvm::function_ref<int(int)> source);

  /// Between LLVM's bools and ours. Both leave a scalar alone.
  Value* to_mask(Value* bools);
  Value* to_bools(Value* mask);
  /// An integer with a bit for each lane.
  Value* to_bits(Value* mask);
  Value* all_lanes() { return llvm::Constant::getAllOnesValue(vector_type(ir::Type::Bool)); }
  Value* no_lanes() { return llvm::Constant::getNullValue(vector_type(ir::Type::Bool)); }
  /// The lanes below an i64, which may be negative or large.
  Value* lanes_below(Value* count);
  Value* restrict(Value* mask, Value* condition) { return mask != nullptr ? CreateAnd(mask, condition) : condition; }
  Value* any(Value* mask) { return CreateIsNotNull(to_bits(mask)); }
  Value* all(Value* mask) { return CreateIsNull(CreateNot(to_bits(mask))); }
  Value* first_lane(Value* mask);
  Value* blend(Value* mask, Value* chosen, Value* other) {
    return mask != nullptr ? CreateSelect(to_bools(mask), chosen, other) : chosen;
  }
  /// The sum of the lanes in `mask`, in any order.
  Value* sum(Value* mask, Value* vector);

  llvm::AllocaInst* allocate(llvm::Type* type);
  llvm::AllocaInst* variable(llvm::Type* type);
  Value* get(llvm::AllocaInst* variable) { return CreateLoad(variable->getAllocatedType(), variable); }
  /// Turns the variables into SSA values. Call it last.
  void promote_variables();

  llvm::BasicBlock* block(const char* name = "");
  /// Ends the current block with a branch to `next`, unless it has ended, and goes on there.
  void continue_at(llvm::BasicBlock* next);
  /// Goes to `elsewhere` unless `condition` holds.
  void continue_if(Value* condition, llvm::BasicBlock* elsewhere);
  /// The rest of `body` is out of the way of the common path.
  void rarely(Value* condition, Body body);
  /// The values of one side or the other. Only one is emitted if `condition` is a constant.
  Values branch(Value* condition, llvm::function_ref<Values()> then, llvm::function_ref<Values()> otherwise,
                llvm::MDNode* weights = nullptr);
  Values usually(Value* condition, llvm::function_ref<Values()> common, llvm::function_ref<Values()> rare);
  [[nodiscard]] bool is_rare() const { return is_rare_; }
  /// Runs `body` for `begin`, and then in steps while the counter is below `end`.
  void count(Value* begin, Value* end, std::uint64_t step, llvm::function_ref<void(Value*)> body);

  /// A vector in memory, where a loop can get at its lanes.
  struct Spill {
    Value* address;
    llvm::Type* element;
    Value* uniform;  ///< Instead, if it is a scalar.
  };
  /// Spills with different `slot`s can be alive together.
  Spill spill(Value* value, unsigned slot);
  Value* lane_address(const Spill& spill, Value* lane) { return CreateGEP(spill.element, spill.address, lane); }
  Value* get_lane(const Spill& spill, Value* lane) {
    return spill.uniform != nullptr ? spill.uniform : CreateLoad(spill.element, lane_address(spill, lane));
  }
  /// Runs `body` for each lane of `mask` in order, on that lane's `operands`. If it gives values, they replace those
  /// lanes of `results`, which is returned.
  Value* for_lanes(Value* mask, const Values& operands, Value* results,
                   llvm::function_ref<Value*(const Values&, Value* lane)> body);

  /// Marks code whose values are not available after it. `is_open` says whether those of a scope still are.
  void scoped(Body body);
  [[nodiscard]] std::size_t scope() const { return scope_; }
  [[nodiscard]] bool is_open(std::size_t scope) const { return open_[scope]; }

 private:
  llvm::Function& fn_;
  std::vector<llvm::AllocaInst*> variables_;
  std::vector<llvm::AllocaInst*> slots_;
  std::vector<bool> open_{true};
  std::size_t scope_ = 0;
  bool is_rare_ = false;
};

}  // namespace dc::simd
