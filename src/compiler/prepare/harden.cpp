#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

/// Keeps only the attributes that say how arguments are passed. The rest are promises, which a faulty kernel breaks.
AttributeList without_promises(LLVMContext& context, const AttributeList& list, unsigned arguments) {
  AttributeList kept;
  for (unsigned i = 0; i < arguments; ++i) {
    if (!list.hasParamAttr(i, Attribute::ByVal)) continue;
    kept = kept.addParamAttribute(context, i, list.getParamAttr(i, Attribute::ByVal));
    if (list.hasParamAttr(i, Attribute::Alignment)) {
      kept = kept.addParamAttribute(context, i, list.getParamAttr(i, Attribute::Alignment));
    }
  }
  return kept;
}

/// Describes the exception that `allocation` is for: its type, and the string that it is made from, if there is one.
std::string describe_throw(const CallBase& allocation) {
  std::string type = "an exception";
  std::string what;
  for (const User* user : allocation.users()) {
    const auto* call = dyn_cast<CallBase>(user);
    if (call == nullptr || call->arg_size() < 2) continue;
    if (callee_name(*call) == "__cxa_throw") {
      const std::string info = demangle(call->getArgOperand(1)->getName());
      if (StringRef name = info; name.consume_front("typeinfo for ")) type = name;
    } else if (const auto text = constant_string(call->getArgOperand(1), call->getDataLayout())) {
      what = ": " + *text;
    }
  }
  return "threw " + type + what;
}

/// The reason for a call that ends the program or throws, or nothing for any other call.
std::optional<std::string> fault_reason(const CallBase& call) {
  const StringRef name = callee_name(call);
  const auto text = [&](unsigned i) {
    return i < call.arg_size() ? constant_string(call.getArgOperand(i), call.getDataLayout()).value_or("") : "";
  };
  if (name == "__assert_fail") return "assertion '" + text(0) + "' failed";
  if (name.starts_with("_ZSt21__glibcxx_assert_fail")) return "assertion '" + text(3) + "' failed";
  if (name.contains("_Error_formatter")) return "a check of the debug-mode standard library failed";
  if (name == "__cxa_allocate_exception") return describe_throw(call);
  if (name == "abort" || name == "_ZSt9terminatev" || name == "llvm.trap" || name == "llvm.ubsantrap") return "aborted";
  if (name.starts_with("_ZSt") && name.contains("__throw_")) {
    const std::string function = demangle(name);
    const StringRef kind = StringRef(function).split("__throw_").second.split('(').first;
    const std::string what = text(0);
    return "threw std::" + kind.rsplit("_fmt").first.str() +
           (what.empty() || kind.ends_with("_fmt") ? "" : ": " + what);
  }
  return std::nullopt;
}

/// Calls the C function, which our library defines, in place of an intrinsic that has no op.
void call_library_instead(IntrinsicInst& call) {
  StringRef name = call.getCalledFunction()->getName().drop_front(5).split('.').first;
  Type* real = call.getArgOperand(0)->getType();
  if (!real->isFloatTy() && !real->isDoubleTy()) return;
  IRBuilder<> builder(&call);
  SmallVector<Value*> arguments(call.args());
  Type* result = call.getType();
  if (call.getIntrinsicID() == Intrinsic::frexp) {
    arguments.push_back(IRBuilder<>(&call.getFunction()->getEntryBlock().front()).CreateAlloca(builder.getInt32Ty()));
    result = real;
  }
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  Value* value = builder.CreateCall(call.getModule()->getOrInsertFunction((name + (real->isFloatTy() ? "f" : "")).str(),
                                                                          FunctionType::get(result, types, false)),
                                    arguments);
  if (call.getIntrinsicID() == Intrinsic::frexp) {
    value = builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(call.getType()), value, 0),
                                      builder.CreateLoad(builder.getInt32Ty(), arguments[1]), 1);
  }
  call.replaceAllUsesWith(value);
  call.eraseFromParent();
}

void harden_intrinsic(IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability: call.replaceAllUsesWith(call.getArgOperand(0)); break;
    case Intrinsic::is_constant: call.replaceAllUsesWith(ConstantInt::getFalse(call.getContext())); break;
    case Intrinsic::objectsize: {  // As unknown.
      const bool wants_minimum = cast<ConstantInt>(call.getArgOperand(1))->isOne();
      call.replaceAllUsesWith(ConstantInt::getSigned(call.getType(), wants_minimum ? 0 : -1));
      break;
    }
    case Intrinsic::invariant_start: call.replaceAllUsesWith(PoisonValue::get(call.getType())); break;
    case Intrinsic::assume:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
    case Intrinsic::invariant_end:
    case Intrinsic::prefetch: break;
    case Intrinsic::abs:
    case Intrinsic::ctlz:
    case Intrinsic::cttz: call.setArgOperand(1, ConstantInt::getFalse(call.getContext())); return;
    case Intrinsic::exp10:
    case Intrinsic::frexp:
    case Intrinsic::ldexp:
    case Intrinsic::lrint:
    case Intrinsic::llrint:
    case Intrinsic::lround:
    case Intrinsic::llround:
    case Intrinsic::powi: call_library_instead(call); return;
    default: return;
  }
  call.eraseFromParent();
}

void harden_call(CallInst& call) {
  if (const auto reason = fault_reason(call)) return replace_with_fault(call, *reason);
  if (auto* intrinsic = dyn_cast<IntrinsicInst>(&call)) return harden_intrinsic(*intrinsic);
  if (callee_name(call) == "dc_on_device") {
    call.replaceAllUsesWith(ConstantInt::getTrue(call.getContext()));
    call.eraseFromParent();
  } else if (!callee_name(call).starts_with("dc_")) {
    call.setAttributes(without_promises(call.getContext(), call.getAttributes(), call.arg_size()));
  }
}

void guard_division(BinaryOperator& division) {
  IRBuilder<> builder(&division);
  const auto all = [&](Value* lanes) {
    return lanes->getType()->isVectorTy() ? builder.CreateAndReduce(lanes) : lanes;
  };
  Type* type = division.getType();
  Value* divisor = division.getOperand(1);
  emit_assert(builder, all(builder.CreateIsNotNull(divisor)), "integer division by zero");
  if (division.getOpcode() == Instruction::UDiv || division.getOpcode() == Instruction::URem) return;
  Value* safe = builder.CreateICmpNE(divisor, Constant::getAllOnesValue(type));
  if (safe == builder.getTrue()) return;
  Constant* least = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
  emit_assert(builder, all(builder.CreateOr(safe, builder.CreateICmpNE(division.getOperand(0), least))),
              "integer division of the least value by -1 overflows");
}

/// No device divides 128-bit integers, so our library does.
void call_wide_division(BinaryOperator& division) {
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  const bool is_signed = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  const bool wants_remainder = division.getOpcode() == Instruction::SRem || division.getOpcode() == Instruction::URem;
  const auto is_negative = [&](unsigned i) {
    return is_signed ? builder.CreateIsNeg(division.getOperand(i)) : builder.getFalse();
  };
  const auto negate_if = [&](Value* condition, Value* x) {
    return builder.CreateSelect(condition, builder.CreateNeg(x), x);
  };
  Value* words = IRBuilder<>(&division.getFunction()->getEntryBlock().front()).CreateAlloca(ArrayType::get(type, 2));
  for (const unsigned i : {0, 1})
    builder.CreateStore(negate_if(is_negative(i), division.getOperand(i)), builder.CreateConstGEP1_32(type, words, i));
  builder.CreateCall(division.getModule()->getOrInsertFunction("divide128", builder.getVoidTy(), builder.getPtrTy()),
                     {words});
  Value* magnitude = builder.CreateLoad(type, builder.CreateConstGEP1_32(type, words, wants_remainder ? 1 : 0));
  division.replaceAllUsesWith(
      negate_if(wants_remainder ? is_negative(0) : builder.CreateXor(is_negative(0), is_negative(1)), magnitude));
  division.eraseFromParent();
}

/// Checks `array[index]` against the array's own length, which is stricter than the root's when the array is a member
/// or a row. `&array[length]` is valid, so only an element that is accessed, or that `std::array` hands out, counts.
void check_subscript(GetElementPtrInst& element) {
  const auto* array = dyn_cast<ArrayType>(element.getSourceElementType());
  if (array == nullptr || array->getNumElements() < 2 || element.getNumIndices() != 2) return;
  const auto* first = dyn_cast<ConstantInt>(element.getOperand(1));
  const auto* known = dyn_cast<ConstantInt>(element.getOperand(2));
  if (first == nullptr || !first->isZero() || (known != nullptr && known->getZExtValue() < array->getNumElements()))
    return;
  const bool accessed = any_of(element.users(), [&](const User* user) {
    return getLoadStorePointerOperand(user) == &element || isa<MemIntrinsic>(user) ||
           (isa<GetElementPtrInst>(user) && cast<GetElementPtrInst>(user)->getNumIndices() > 1) ||
           (isa<ReturnInst>(user) && element.getFunction()->getName().contains("array"));
  });
  IRBuilder<> builder(&element);
  if (accessed) emit_check_index(builder, element.getOperand(2), array->getNumElements(), "access to an array");
}

void harden_instruction(Instruction& instruction) {
  instruction.dropPoisonGeneratingFlags();
  if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
  instruction.dropUnknownNonDebugMetadata({LLVMContext::MD_loop});
  IRBuilder<> builder(&instruction);
  Type* type = instruction.getType();
  if (instruction.isIntDivRem()) {
    guard_division(cast<BinaryOperator>(instruction));
    if (type->isIntegerTy(128)) call_wide_division(cast<BinaryOperator>(instruction));
  } else if (instruction.isShift() && isPowerOf2_32(type->getScalarSizeInBits())) {
    instruction.setOperand(1, builder.CreateAnd(instruction.getOperand(1), type->getScalarSizeInBits() - 1));
  } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
    Value* real = instruction.getOperand(0);
    const auto id = isa<FPToSIInst>(instruction) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
    instruction.replaceAllUsesWith(builder.CreateIntrinsic(id, {type, real->getType()}, {real}));
    instruction.eraseFromParent();
  } else if (auto* element = dyn_cast<GetElementPtrInst>(&instruction)) {
    check_subscript(*element);
  } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
    harden_call(*call);
  } else if (isa<UnreachableInst>(instruction)) {
    const Instruction* before = instruction.getPrevNode();
    if (before == nullptr || callee_name(*before) != "dc_fail") {
      replace_with_fault(instruction,
                         "reached code that was marked unreachable, or the end of a function with no return");
    }
  }
}

/// Names each value after the variable that it initialises, and drops the names that Clang made up.
void keep_users_names(Function& fn, bool is_library) {
  for (Instruction& instruction : instructions(fn)) {
    if (is_library || !isa<AllocaInst>(instruction)) instruction.setName("");
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (store == nullptr || !isa<AllocaInst>(store->getPointerOperand())) continue;
    const StringRef name = store->getPointerOperand()->getName();
    if (isa<Instruction>(store->getValueOperand()) && !name.contains('.') && name != "retval")
      store->getOperand(0)->setName(name + ".");
  }
}

/// A throw ends the item, so a handler could never run. Keeps one in the user's code from being dropped unnoticed.
void mark_handlers(Function& fn) {
  for (const Instruction& instruction : instructions(fn)) {
    if (callee_name(instruction) != "__cxa_begin_catch") continue;
    IRBuilder<> builder(&*fn.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.SetCurrentDebugLocation(instruction.getDebugLoc());
    builder.CreateCall(fn.getParent()->getOrInsertFunction("__cxa_end_catch", builder.getVoidTy()));
    return;
  }
}

}  // namespace

void harden(Function& fn, const LibraryTest& is_library) {
  const bool library = fn.getSubprogram() == nullptr || is_library(fn.getSubprogram()->getFilename());
  fn.setAttributes(without_promises(fn.getContext(), fn.getAttributes(), fn.arg_size()));
  fn.addFnAttr(Attribute::NullPointerIsValid);
  fn.addFnAttr(Attribute::Convergent);
  if (!library) mark_handlers(fn);
  for (BasicBlock& block : fn) {
    if (auto* invoke = dyn_cast<InvokeInst>(block.getTerminator())) changeToCall(invoke);
  }
  fn.setPersonalityFn(nullptr);
  for (const WeakVH& handle : snapshot(fn)) {
    if (auto* instruction = cast_or_null<Instruction>(handle)) harden_instruction(*instruction);
  }
  removeUnreachableBlocks(fn);
  keep_users_names(fn, library);
}

void describe_globals(Module& module) {
  for (GlobalVariable& global : module.globals()) global.setExternallyInitialized(true);
  for (Function& fn : module) {
    if (!fn.isDeclaration() || fn.isIntrinsic()) continue;
    const StringRef name = fn.getName();
    const bool pure = float_op(name).has_value() || name.starts_with("dc_f16_") || name.starts_with("dc_bf16_") ||
                      name.starts_with("dc_f32_") ||
                      is_contained({"dc_global_id", "dc_local_id", "dc_group_id", "dc_group_size", "dc_groups",
                                    "dc_lane", "dc_subgroup_size", "dc_group_memory", "dc_shared_bytes"},
                                   name);
    fn.setAttributes({});
    fn.setDoesNotThrow();
    if (pure) {
      fn.setDoesNotAccessMemory();
      fn.setWillReturn();
      fn.setSpeculatable();
    } else if (name == "dc_peek") {
      fn.setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
      fn.setWillReturn();
    } else if (is_contained({"dc_check_index", "dc_check_element", "dc_assert", "dc_print", "dc_fail", "dc_prefetch",
                             "dc_has_ptx", "dc_ptx", "dc_ptx_output"},
                            name)) {
      fn.setOnlyAccessesInaccessibleMemory();
      fn.addFnAttr(Attribute::NoMerge);
    } else {
      fn.setConvergent();
    }
    if (name == "dc_fail") fn.setDoesNotReturn();
    if (!name.starts_with("dc_")) continue;
    for (User* user : fn.users()) {
      if (auto* call = dyn_cast<CallBase>(user)) call->setAttributes({});
    }
  }
}

}  // namespace dc::compiler
