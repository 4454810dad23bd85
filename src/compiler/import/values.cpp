#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"
#include "dotcompute/detail/attempt.hpp"

namespace dc::compiler {

using ir::Op;
using llvm::Instruction;

void Importer::visit(const Instruction& instruction) {
  current_ = &instruction;
  const auto [place, is_new] = locations_.try_emplace(instruction.getDebugLoc().get());
  if (is_new || !instruction.getDebugLoc() || instruction.getDebugLoc().getLine() == 0) {
    const std::vector<Frame> frames = frames_of(instruction);
    const auto users = std::ranges::find_if(frames, [&](const Frame& frame) { return !is_library_(frame.file); });
    place->second = b_.location;
    if (users != frames.end()) {
      const auto file =
          static_cast<std::uint32_t>(std::ranges::find(result_.files, users->file) - result_.files.begin());
      if (file == result_.files.size()) result_.files.push_back(users->file);
      place->second = {file, users->line};
    }
  }
  b_.location = place->second;

  if (llvm::isa<llvm::UnreachableInst>(instruction)) fail("did something that C++ leaves undefined");
  // Pointer arithmetic is looked at where it is used.
  if (instruction.isTerminator() || llvm::isa<llvm::GetElementPtrInst, llvm::AllocaInst>(instruction)) return;
  const Parts value = translate(instruction);
  if (value.size() == 1 && !value[0]->is_constant() && value[0]->name.empty())
    value[0]->name = instruction.getName().split('.').first;
  values_[&instruction] = value;
}

Pieces Importer::pieces(llvm::Type* type) {
  if (auto known = pieces_of(type, layout_)) return *std::move(known);
  refuse(*current_,
         "computes with 'long double' or another type that devices lack; use double, and drop any L after a number");
}

Parts Importer::parts(const llvm::Value* value) {
  if (value->getType()->isPointerTy()) return {address(pointer(value))};
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_parts(*constant);
  if (!values_.contains(value)) refuse(*current_, "uses a feature that devices lack; use plain C++ instead");
  return values_.at(value);
}

Parts Importer::constant_parts(const llvm::Constant& constant) {
  const Pieces shape = pieces(constant.getType());
  Parts result;
  if (llvm::isa<llvm::UndefValue>(constant) || constant.isNullValue()) {
    for (const Piece& piece : shape) result.push_back(b_.integer(piece.type, 0));
  } else if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(constant)) {
    const llvm::APInt bits = llvm::isa<llvm::ConstantInt>(constant)
                                 ? constant.getUniqueInteger()
                                 : llvm::cast<llvm::ConstantFP>(constant).getValue().bitcastToAPInt();
    for (const Piece& piece : shape)
      result.push_back(result_.constant(piece.type, bits.extractBitsAsZExtValue(piece.bits, piece.offset)));
  } else if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
    const std::unique_ptr<Instruction, llvm::ValueDeleter> spelled_out(expression->getAsInstruction());
    return translate(*spelled_out);
  } else {
    for (unsigned i = 0; result.size() < shape.size(); ++i)
      llvm::append_range(result, parts(constant.getAggregateElement(i)));
  }
  return result;
}

Parts Importer::translate(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::Load: return load(llvm::cast<llvm::LoadInst>(instruction));
    case Instruction::Store: store(llvm::cast<llvm::StoreInst>(instruction)); return {};
    case Instruction::AtomicRMW:
    case Instruction::AtomicCmpXchg:
    case Instruction::Fence: return atomic(instruction);
    case Instruction::Call: return call(llvm::cast<llvm::CallInst>(instruction));
    case Instruction::Freeze: return parts(instruction.getOperand(0));
    case Instruction::BitCast:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
      return recut(b_, parts(instruction.getOperand(0)), pieces(instruction.getOperand(0)->getType()),
                   pieces(instruction.getType()));
    case Instruction::Select: {
      const Parts conditions = parts(instruction.getOperand(0));
      Parts chosen = merge_input(instruction, instruction.getOperand(1));
      const Parts otherwise = merge_input(instruction, instruction.getOperand(2));
      for (std::size_t i = 0; i < chosen.size(); ++i)
        chosen[i] = b_.select(conditions[i * conditions.size() / chosen.size()], chosen[i], otherwise[i]);
      return chosen;
    }
    case Instruction::ExtractValue:
    case Instruction::InsertValue:
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector: return rearrange(instruction);
    default: return arithmetic(instruction);
  }
}

Parts Importer::rearrange(const Instruction& instruction) {
  Parts whole = parts(instruction.getOperand(0));
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    llvm::append_range(whole, parts(instruction.getOperand(1)));
    Parts picked;
    for (const int lane : shuffle->getShuffleMask()) picked.push_back(whole[std::max(lane, 0)]);
    return picked;
  }
  if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    Node* lane = b_.resize(scalar(instruction.getOperand(instruction.getNumOperands() - 1)), ir::Type::I64);
    check(lane, b_.i64(static_cast<std::int64_t>(whole.size())), site(abi::SiteKind::range, "access to a vector"));
    const bool inserts = llvm::isa<llvm::InsertElementInst>(instruction);
    Node* element = inserts ? scalar(instruction.getOperand(1)) : whole[0];
    for (std::size_t i = 0; i < whole.size(); ++i) {
      Node* here = b_.with(Op::Eq, lane, static_cast<std::int64_t>(i));
      if (inserts) {
        whole[i] = b_.select(here, element, whole[i]);
      } else {
        element = b_.select(here, whole[i], element);
      }
    }
    return inserts ? whole : Parts{element};
  }

  const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction);
  llvm::Type* type = instruction.getOperand(0)->getType();
  auto* first = whole.begin();
  for (const unsigned index :
       insert != nullptr ? insert->getIndices() : llvm::cast<llvm::ExtractValueInst>(instruction).getIndices()) {
    for (unsigned i = 0; i < index; ++i) first += pieces(llvm::ExtractValueInst::getIndexedType(type, i)).size();
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  if (insert == nullptr) return Parts(first, first + pieces(type).size());
  llvm::copy(parts(instruction.getOperand(1)), first);
  return whole;
}

std::uint64_t Importer::site(abi::SiteKind kind, std::string text, std::string types) {
  const ir::Site wanted{kind, std::move(text), std::move(types), b_.location};
  const auto index = static_cast<std::uint64_t>(std::ranges::find(result_.sites, wanted) - result_.sites.begin());
  if (index == result_.sites.size()) result_.sites.push_back(wanted);
  return index;
}

void Importer::catch_fault(std::uint64_t site, Node* index, Node* extent) {
  b_.exit(exit_to_.at(handlers_.at(current_->getParent())), {result_.constant(ir::Type::I64, site + 1), index, extent});
}

void Importer::check(Node* index, Node* extent, std::uint64_t site) {
  if (!handlers_.contains(current_->getParent()))
    return void(b_.emit(Op::Check, ir::Type::Void, {index, extent}, site));
  b_.when(b_.apply(Op::ULe, {extent, index}), [&] { catch_fault(site, index, extent); });
}

void Importer::fault_unless(Node* condition, const std::string& reason) {
  if (condition->is_constant(1)) return;
  if (handlers_.contains(current_->getParent())) return b_.when(b_.negate(condition), [&] { fail(reason); });
  b_.emit(Op::Assert, ir::Type::Void, {condition}, site(abi::SiteKind::failure, reason));
}

void Importer::fail(std::string reason) {
  Node* extent = result_.constant(ir::Type::I64, reason == out_of_steps ? detail::Caught::out_of_steps : 0);
  const std::uint64_t place = site(abi::SiteKind::failure, std::move(reason));
  if (handlers_.contains(current_->getParent())) return catch_fault(place, b_.i64(0), extent);
  b_.emit(Op::Fail, ir::Type::Void, {}, place);
}

}  // namespace dc::compiler
