// Integers of more than 64 bits: `__int128`, as in random number engines and hashes, and small structs held as one.
#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {

using ir::Op;
using ir::Type;
using llvm::Instruction;

Parts Importer::wide_arithmetic(const Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  const llvm::Value* last = instruction.getOperand(instruction.getNumOperands() - 1);
  const Pieces from = pieces(last->getType());
  const Pieces to = pieces(instruction.getType());
  Parts x = parts(instruction.getOperand(0));
  const Parts y = parts(last);
  const auto carry = [&](Node* a, Node* b) { return b_.resize(b_.apply(Op::ULt, {a, b}), Type::I64, Op::ZExt); };

  const auto shifted = [&](const Parts& value, int count) {
    if (opcode == Instruction::Shl || opcode == Instruction::LShr)
      return recut(b_, value, from, to, opcode == Instruction::Shl ? -count : count);
    Parts extended = value;
    Pieces longer = from;
    Node* sign = b_.with(Op::AShr, convert(Instruction::SExt, value.back(), from.back(), {Type::I64, 0, 64}), 63);
    for (std::size_t i = 0; i < to.size(); ++i) {
      extended.push_back(sign);
      longer.push_back({Type::I64, longer.back().offset + longer.back().bits, 64});
    }
    return recut(b_, extended, longer, to, count);
  };

  if (instruction.getType()->isIntegerTy()) {
    if (opcode == Instruction::Trunc || opcode == Instruction::ZExt) return recut(b_, x, from, to);
    if (opcode == Instruction::SExt) return shifted(x, 0);
    if (instruction.isBitwiseLogicOp()) {
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = integer_arithmetic(opcode, x[i], y[i], 64);
      return x;
    }
    if (instruction.isShift()) {
      if (y[0]->is_constant()) return shifted(x, static_cast<int>(y[0]->immediate));
      for (int step = 1; step < static_cast<int>(last->getType()->getIntegerBitWidth()); step *= 2) {
        const Parts further = shifted(x, step);
        Node* wanted = b_.with(Op::Ne, b_.with(Op::And, y[0], step), 0);
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = b_.select(wanted, further[i], x[i]);
      }
      return x;
    }
    if (const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      // The highest limb that differs decides, and only the top one has a sign.
      Node* answer = b_.boolean(compare->isTrueWhenEqual());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const auto predicate = i + 1 == x.size() ? compare->getPredicate() : compare->getUnsignedPredicate();
        Node* same = b_.apply(Op::Eq, {x[i], y[i]});
        answer = b_.select(same, answer, integer_compare(predicate, x[i], y[i], from[i].bits));
      }
      return {answer};
    }
  }
  if (last->getType()->isIntegerTy(128)) {
    if (opcode == Instruction::Add) {
      Node* low = b_.add(x[0], y[0]);
      Node* high = b_.add(x[1], y[1]);
      return {low, b_.add(high, carry(low, x[0]))};
    }
    if (opcode == Instruction::Sub) {
      Node* high = b_.sub(x[1], y[1]);
      return {b_.sub(x[0], y[0]), b_.sub(high, carry(x[0], y[0]))};
    }
    if (opcode == Instruction::Mul) {
      Node* high = b_.apply(Op::UMulHigh, {x[0], y[0]});
      high = b_.add(high, b_.mul(x[0], y[1]));
      return {b_.mul(x[0], y[0]), b_.add(high, b_.mul(x[1], y[0]))};
    }
  }
  refuse(instruction,
         "converts between a float and an integer of more than 64 bits, or does arithmetic on a _BitInt that wide; use "
         "64-bit integers for that step");
}

}  // namespace dc::compiler
