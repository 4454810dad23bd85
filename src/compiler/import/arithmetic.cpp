#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {

using ir::Op;
using ir::Type;
using llvm::CmpInst;
using llvm::Instruction;

Parts Importer::arithmetic(const Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  const auto* compare = llvm::dyn_cast<CmpInst>(&instruction);
  if (compare == nullptr && !instruction.isBinaryOp() && !instruction.isUnaryOp() && !instruction.isCast()) {
    refuse(instruction, std::string("uses a feature that devices lack ('") + instruction.getOpcodeName() +
                            "'); use plain C++ instead");
  }
  llvm::Type* operand_type = instruction.getOperand(0)->getType();
  if (operand_type->isPointerTy() && compare != nullptr)
    return {compare_pointers(llvm::cast<llvm::ICmpInst>(instruction))};
  if (Node* difference = subtract_pointers(instruction)) return {difference};
  const Pieces from = pieces(operand_type);
  const Pieces to = pieces(instruction.getType());
  if (std::max(operand_type->getScalarSizeInBits(), instruction.getType()->getScalarSizeInBits()) > 64)
    return wide_arithmetic(instruction);

  Parts lanes = parts(instruction.getOperand(0));
  const Parts others = parts(instruction.getOperand(instruction.getNumOperands() - 1));
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    Node* x = lanes[i];
    Node* y = others[i];
    lanes[i] = [&] {
      if (instruction.isCast()) return convert(opcode, x, from[i], to[i]);
      switch (opcode) {
        case Instruction::ICmp: return integer_compare(compare->getPredicate(), x, y, from[i].bits);
        case Instruction::FCmp: return float_compare(compare->getPredicate(), x, y);
        case Instruction::FNeg: return float_arithmetic(Op::FNeg, {x});
        case Instruction::FAdd: return float_arithmetic(Op::FAdd, {x, y});
        case Instruction::FSub: return float_arithmetic(Op::FSub, {x, y});
        case Instruction::FMul: return float_arithmetic(Op::FMul, {x, y});
        case Instruction::FDiv: return float_arithmetic(Op::FDiv, {x, y});
        case Instruction::FRem: return float_arithmetic(Op::Fmod, {x, y});
        default: return integer_arithmetic(opcode, x, y, from[i].bits);
      }
    }();
  }
  return lanes;
}

ir::Node* Importer::integer_arithmetic(unsigned opcode, Node* x, Node* y, int bits) {
  if (x->type == Type::Bool && !Instruction::isBitwiseLogicOp(opcode)) {
    return b_.with(
        Op::Ne, integer_arithmetic(opcode, b_.resize(x, Type::I8, Op::ZExt), b_.resize(y, Type::I8, Op::ZExt), 1), 0);
  }
  const auto plain = [&](Op op) { return keep_low(b_, b_.apply(op, {x, y}), bits); };
  const auto on_signed = [&](Op op, Node* right) {
    return keep_low(b_, b_.apply(op, {extend_sign(b_, x, bits), right}), bits);
  };
  switch (opcode) {
    case Instruction::Add: return plain(Op::Add);
    case Instruction::Sub: return plain(Op::Sub);
    case Instruction::Mul: return plain(Op::Mul);
    case Instruction::UDiv: return plain(Op::UDiv);
    case Instruction::URem: return plain(Op::URem);
    case Instruction::And: return plain(Op::And);
    case Instruction::Or: return plain(Op::Or);
    case Instruction::Xor: return plain(Op::Xor);
    case Instruction::Shl: return plain(Op::Shl);
    case Instruction::LShr: return plain(Op::LShr);
    case Instruction::AShr: return on_signed(Op::AShr, y);
    case Instruction::SDiv: return on_signed(Op::SDiv, extend_sign(b_, y, bits));
    default: return on_signed(Op::SRem, extend_sign(b_, y, bits));
  }
}

ir::Node* Importer::integer_compare(CmpInst::Predicate predicate, Node* x, Node* y, int bits) {
  if (x->type == Type::Bool) {
    if (predicate == CmpInst::ICMP_NE) return b_.apply(Op::Xor, {x, y});
    if (predicate == CmpInst::ICMP_EQ) return b_.negate(b_.apply(Op::Xor, {x, y}));
    return integer_compare(predicate, b_.resize(x, Type::I8, Op::ZExt), b_.resize(y, Type::I8, Op::ZExt), 1);
  }
  switch (predicate) {
    case CmpInst::ICMP_EQ: return b_.apply(Op::Eq, {x, y});
    case CmpInst::ICMP_NE: return b_.apply(Op::Ne, {x, y});
    case CmpInst::ICMP_ULT: return b_.apply(Op::ULt, {x, y});
    case CmpInst::ICMP_ULE: return b_.apply(Op::ULe, {x, y});
    case CmpInst::ICMP_SLT: return b_.apply(Op::SLt, {extend_sign(b_, x, bits), extend_sign(b_, y, bits)});
    case CmpInst::ICMP_SLE: return b_.apply(Op::SLe, {extend_sign(b_, x, bits), extend_sign(b_, y, bits)});
    default: return integer_compare(CmpInst::getSwappedPredicate(predicate), y, x, bits);
  }
}

ir::Node* Importer::float_compare(CmpInst::Predicate predicate, Node* x, Node* y) {
  if (ir::bit_width(x->type) == 16)
    return float_compare(predicate, convert_float(x, Type::F32), convert_float(y, Type::F32));
  switch (predicate) {
    case CmpInst::FCMP_FALSE: return b_.boolean(false);
    case CmpInst::FCMP_OEQ: return b_.apply(Op::FEq, {x, y});
    case CmpInst::FCMP_OLT: return b_.apply(Op::FLt, {x, y});
    case CmpInst::FCMP_OLE: return b_.apply(Op::FLe, {x, y});
    case CmpInst::FCMP_OGT: return b_.apply(Op::FLt, {y, x});
    case CmpInst::FCMP_OGE: return b_.apply(Op::FLe, {y, x});
    case CmpInst::FCMP_ONE: {
      Node* less = b_.apply(Op::FLt, {x, y});
      return b_.either(less, b_.apply(Op::FLt, {y, x}));
    }
    case CmpInst::FCMP_ORD: {
      Node* first = b_.apply(Op::FEq, {x, x});
      return b_.both(first, b_.apply(Op::FEq, {y, y}));
    }
    default: return b_.negate(float_compare(CmpInst::getInversePredicate(predicate), x, y));
  }
}

ir::Node* Importer::convert(unsigned opcode, Node* x, const Piece& from, const Piece& to) {
  if (opcode == Instruction::Trunc || opcode == Instruction::ZExt)
    return recut(b_, {x}, {{from.type, 0, from.bits}}, {{to.type, 0, to.bits}})[0];
  if (opcode == Instruction::FPExt || opcode == Instruction::FPTrunc) return convert_float(x, to.type);
  if (x->type == Type::Bool) x = b_.resize(x, Type::I8, Op::ZExt);
  if (opcode != Instruction::UIToFP) x = extend_sign(b_, x, from.bits);
  if (opcode == Instruction::SExt) return keep_low(b_, b_.resize(x, to.type), to.bits);
  const Type real = to.type == Type::F64 ? Type::F64 : Type::F32;
  return convert_float(b_.emit(opcode == Instruction::SIToFP ? Op::SToF : Op::UToF, real, {x}), to.type);
}

ir::Node* Importer::convert_float(Node* x, Type to) {
  if (x->type == to) return x;
  Node* single = b_.emit(Op::FConvert, Type::F32, {x});
  if (x->type == Type::F64 && to != Type::F32) {
    // Rounding twice could land on a false tie. Rounding to an odd last bit first cannot.
    Node* size = b_.apply(Op::FAbs, {x});
    Node* rounded = b_.apply(Op::FAbs, {b_.emit(Op::FConvert, Type::F64, {single})});
    Node* went_up = b_.resize(b_.apply(Op::FLt, {size, rounded}), Type::I32, Op::ZExt);
    Node* inexact = b_.resize(float_compare(CmpInst::FCMP_ONE, size, rounded), Type::I32, Op::ZExt);
    single = b_.bitcast(b_.either(b_.sub(b_.bitcast(single, Type::I32), went_up), inexact), Type::F32);
  }
  return b_.emit(Op::FConvert, to, {single});
}

/// The 16-bit types compute in f32 and round the result.
ir::Node* Importer::float_arithmetic(Op op, std::vector<Node*> operands) {
  const Type type = operands[0]->type;
  for (Node*& operand : operands) operand = convert_float(operand, type == Type::F64 ? Type::F64 : Type::F32);
  return convert_float(b_.apply(op, std::move(operands)), type);
}

}  // namespace dc::compiler
