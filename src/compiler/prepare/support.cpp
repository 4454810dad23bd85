#include "compiler/prepare/support.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace dc::compiler {
namespace {

llvm::CallInst* call_builtin(llvm::IRBuilderBase& builder, llvm::StringRef name,
                             llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call = builder.CreateCall(
      module.getOrInsertFunction(name, llvm::FunctionType::get(builder.getVoidTy(), types, false)), arguments);
  call->setOnlyAccessesInaccessibleMemory();
  call->addFnAttr(llvm::Attribute::NoMerge);
  return call;
}

}  // namespace

std::vector<Frame> frames_of(const llvm::Instruction& instruction) {
  // An instruction that LLVM made up has no position. The next one that has is the best guess.
  const llvm::DILocation* at = nullptr;
  for (const llvm::Instruction* next = &instruction; next != nullptr && (at == nullptr || at->getLine() == 0);
       next = next->getNextNode()) {
    if (next->getDebugLoc()) at = next->getDebugLoc().get();
  }
  std::vector<Frame> frames;
  for (; at != nullptr; at = at->getInlinedAt()) {
    if (at->getLine() == 0) continue;
    frames.push_back(
        {at->getFilename().str(), at->getLine(), at->getColumn(), at->getScope()->getSubprogram()->getName().str()});
  }
  return frames;
}

void refuse(const llvm::Instruction& instruction, const std::string& message) {
  throw Unsupported(message, frames_of(instruction));
}

llvm::StringRef callee_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  const auto* callee = call != nullptr ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()) : nullptr;
  return callee != nullptr ? callee->getName() : "";
}

std::optional<std::string> constant_string(const llvm::Value* pointer, const llvm::DataLayout& layout) {
  if (!pointer->getType()->isPointerTy()) return std::nullopt;
  llvm::APInt offset(64, 0);
  const auto* global =
      llvm::dyn_cast<llvm::GlobalVariable>(pointer->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (global == nullptr || !global->isConstant() || !global->hasInitializer()) return std::nullopt;
  auto* data = const_cast<llvm::Constant*>(global->getInitializer());  // NOLINT(*-const-cast): LLVM only reads it.
  std::string text;
  for (;; ++offset) {
    const auto* byte = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        llvm::ConstantFoldLoadFromConst(data, llvm::Type::getInt8Ty(data->getContext()), offset, layout));
    if (byte == nullptr) return std::nullopt;
    if (byte->isZero()) return text;
    text += static_cast<char>(byte->getZExtValue());
  }
}

std::optional<ir::Op> float_op(llvm::StringRef function) {
  using ir::Op;
  static const llvm::StringMap<Op> ops = [] {
    llvm::StringMap<Op> table{{"sqrt", Op::Sqrt},         {"fabs", Op::FAbs},          {"fma", Op::Fma},
                              {"fmuladd", Op::FMulAdd},   {"fmin", Op::FMin},          {"minnum", Op::FMin},
                              {"fmax", Op::FMax},         {"maxnum", Op::FMax},        {"floor", Op::Floor},
                              {"ceil", Op::Ceil},         {"trunc", Op::FTrunc},       {"round", Op::Round},
                              {"rint", Op::Rint},         {"nearbyint", Op::Rint},     {"roundeven", Op::Rint},
                              {"copysign", Op::CopySign}, {"dc_rsqrt_f32", Op::Rsqrt}, {"dc_rsqrt_f64", Op::Rsqrt}};
    for (const ir::OpInfo& op : ir::all_ops()) {
      if (op.signature == ir::Signature::Math) table[op.text] = op.op;
    }
    return table;
  }();
  if (function.consume_front("llvm.")) function = function.split('.').first;
  auto found = ops.find(function);
  if (found == ops.end() && function.consume_back("f")) found = ops.find(function);
  return found != ops.end() ? std::optional(found->second) : std::nullopt;
}

void emit_assert(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::StringRef reason) {
  if (condition != builder.getTrue())
    call_builtin(builder, "dc_assert", {condition, builder.CreateGlobalString(reason)});
}

void emit_check_index(llvm::IRBuilderBase& builder, llvm::Value* index, std::uint64_t extent, llvm::StringRef what) {
  call_builtin(builder, "dc_check_index",
               {builder.CreateSExtOrTrunc(index, builder.getInt64Ty()), builder.getInt64(extent),
                builder.CreateGlobalString(what)});
}

void replace_with_fault(llvm::Instruction& instruction, llvm::StringRef reason) {
  llvm::IRBuilder<> builder(&instruction);
  call_builtin(builder, "dc_fail", {builder.CreateGlobalString(reason)})->setDoesNotReturn();
  llvm::changeToUnreachable(&instruction);
}

std::vector<llvm::WeakVH> snapshot(llvm::Function& fn) {
  std::vector<llvm::WeakVH> all;
  for (llvm::Instruction& instruction : llvm::instructions(fn)) all.emplace_back(&instruction);
  return all;
}

}  // namespace dc::compiler
