// A subgroup is one vector.
#include "codegen/simd/emitter.hpp"

namespace dc::simd {

Value* Emitter::subgroup_op(const Node& node) {
  const Node* operand = node.operands[0];
  if (node.op == ir::Op::Ballot) {
    // As a plain number, it lets LLVM work out which lanes the shuffles that follow from it take.
    if (mask_ == nullptr && operand->is_constant(1)) return v_.getInt64(UINT64_MAX >> (64 - v_.lanes));
    return v_.CreateZExt(v_.lanes == 1 ? scalar(operand) : v_.to_bits(v_.restrict(mask_, vector(operand))),
                         v_.getInt64Ty());
  }
  if (node.op == ir::Op::SubgroupSum) return v_.lanes == 1 ? scalar(operand) : v_.sum(mask_, vector(operand));
  if (shapes_.is_uniform(operand)) return scalar(operand);
  Value* values = vector(operand);
  Value* source = v_.CreateAnd(either(node.operands[1]), v_.lanes - 1);
  if (shapes_.is_uniform(&node)) return v_.CreateExtractElement(values, source);
  // Targets with a variable permute recognise this.
  Value* shuffled = llvm::PoisonValue::get(values->getType());
  for (std::uint64_t lane = 0; lane < v_.lanes; ++lane) {
    shuffled =
        v_.CreateInsertElement(shuffled, v_.CreateExtractElement(values, v_.CreateExtractElement(source, lane)), lane);
  }
  return shuffled;
}

}  // namespace dc::simd
