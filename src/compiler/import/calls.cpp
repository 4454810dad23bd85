#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>

#include "compiler/import/importer.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using ir::Op;
using ir::Type;
using llvm::StringRef;

/// Says why a call that is still there after inlining cannot run, and what to write instead.
std::string explain(const llvm::CallInst& call) {
  if (call.isInlineAsm()) return "has inline assembly; write it in plain C++, which is vectorised for you";
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr) {
    return "makes a virtual call, or one through a function pointer or std::function; use a template parameter, "
           "std::variant or a switch";
  }
  const StringRef symbol = callee->getName();
  const std::string name = llvm::demangle(symbol);
  if (symbol.starts_with("_Zn") || symbol.starts_with("_Zd") || symbol.ends_with("alloc") || symbol == "free") {
    return "allocates memory; use std::array, item.shared() or a dc::Buffer made on the host";
  }
  if (symbol == "__cxa_end_catch")
    return "catches an exception, but a throw ends the item; return a std::optional or a flag instead";
  if (symbol.contains("printf") || symbol == "puts" || StringRef(name).contains("ostream")) {
    return "writes to a stream of the host; use dc::print(\"x = {}\", x)";
  }
  if (symbol.starts_with("_ZN2dc"))
    return "reads, fills or makes a buffer, or does something else that only the host can; index the buffer with [], "
           "or do that before the launch";
  if (callee->isDeclaration()) {
    return "calls '" + name +
           "', whose body is not in this file; define it inline in a header, or call it on the host and capture the "
           "result";
  }
  if (StringRef(name).contains("std::__introsort_loop")) {
    return "calls std::sort, which recurses; use std::partial_sort(first, last, last) or std::nth_element";
  }
  return "calls '" + name + "', which recurses; write it as a loop, with a std::array for a stack if it needs one";
}

}  // namespace

Parts Importer::call(const llvm::CallInst& call) {
  StringRef name = callee_name(call);
  if (const auto op = float_op(name); op && call.getType()->isFPOrFPVectorTy() &&
                                      static_cast<int>(call.arg_size()) == ir::info(*op).operands &&
                                      call.getCalledFunction()->isDeclaration()) {
    Parts lanes;
    for (std::size_t lane = 0; lane < pieces(call.getType()).size(); ++lane) {
      std::vector<Node*> operands;
      for (const llvm::Value* argument : call.args()) operands.push_back(parts(argument)[lane]);
      lanes.push_back(float_arithmetic(*op, std::move(operands)));
    }
    return lanes;
  }
  if (const auto* known = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) return intrinsic(*known);
  if (name.consume_front("dc_atomic_")) return atomic_builtin(call, name);
  if (name.consume_front("dc_")) return builtin(call, name);
  pieces(call.getType());  // A function of `long double` is best explained by its type.
  refuse(call, explain(call));
}

std::uint64_t Importer::constant_argument(const llvm::CallInst& call, unsigned i) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(i));
  if (known == nullptr) refuse(call, "chooses a memory order, a scope or an axis at run time; pass a constant");
  return known->getZExtValue();
}

std::string Importer::string_argument(const llvm::CallInst& call, unsigned i) {
  if (auto text = constant_string(call.getArgOperand(i), layout_)) return *std::move(text);
  refuse(call,
         "chooses the text for dc::fail or dc::print at run time; pass a string literal, in one call for each text");
}

Parts Importer::builtin(const llvm::CallInst& call, StringRef name) {
  const auto argument = [&](unsigned i) { return scalar(call.getArgOperand(i)); };
  const auto query = [&](Op op) { return b_.emit(op, Type::I64, {}, constant_argument(call, 0)); };
  if (name == "global_id") {
    if (result_.kind == ir::Kind::ForEach) return {query(Op::GlobalId)};
    Node* group = query(Op::GroupId);
    Node* first = b_.mul(group, query(Op::GroupSize));
    return {b_.add(first, query(Op::LocalId))};
  }
  if (name == "check_index" || name == "check_element") {
    if ((kernel_.flags & abi::unchecked) == 0) {
      check(argument(0), argument(1),
            site(abi::SiteKind::range, name == "check_index" ? string_argument(call, 2) : "access to a buffer"));
    }
    return {};
  }
  if (name == "assert") return fault_unless(argument(0), string_argument(call, 1)), Parts{};
  if (name == "fail") return fail(string_argument(call, 0)), Parts{};
  if (name == "attempt") return {b_.boolean(true)};
  if (name == "attempt_end") return {};
  if (name == "caught") return {caught_[constant_argument(call, 0)]};
  if (name == "add_together") {
    const Parts old =
        atomic(Op::Atomic, {.op = abi::AtomicOp::add}, call.getArgOperand(0), call.getType(), {argument(1)});
    if (old[0]->op == Op::Atomic) old[0]->immediate = 1;
    return old;
  }
  if (name == "peek") return peek(call.getArgOperand(0));
  if (name == "prefetch") {
    if (const Pointer p = pointer(call.getArgOperand(0)); p.address == nullptr && is_in_buffer(p))
      b_.emit(Op::Prefetch, Type::Void, {sum(p, 1, p.constant)}, *p.targets.roots.begin());
    return {};
  }
  if (name == "has_ptx") return {b_.emit(Op::HasPtx, Type::Bool, {}, constant_argument(call, 0))};
  if (name == "ptx") return ptx(call);
  if (name == "ptx_output") return ptx_output(call);
  if (name == "clock_ns") return {b_.emit(Op::Clock, Type::I64)};
  if (name == "print") {
    std::vector<Node*> values;
    for (unsigned i = 2; i < call.arg_size(); ++i) values.push_back(argument(i));
    b_.emit(Op::Print, Type::Void, std::move(values),
            site(abi::SiteKind::print, string_argument(call, 0), string_argument(call, 1)));
    return {};
  }
  if (name == "fence") {
    b_.emit({.op = Op::Fence,
             .atomic = {.order = static_cast<abi::Order>(constant_argument(call, 0)),
                        .scope = static_cast<abi::Scope>(constant_argument(call, 1))}});
    return {};
  }
  const Type small = name.contains("bf16") ? Type::BF16 : Type::F16;
  if (name.ends_with("16_to_f32")) return {convert_float(b_.bitcast(argument(0), small), Type::F32)};
  if (name.starts_with("f32_to_")) return {b_.bitcast(convert_float(argument(0), small), Type::I16)};

  const auto op = llvm::StringSwitch<std::optional<Op>>(name)
                      .Case("group_memory", Op::Constant)
                      .Case("local_id", Op::LocalId)
                      .Case("group_id", Op::GroupId)
                      .Case("group_size", Op::GroupSize)
                      .Case("groups", Op::Extent)
                      .Case("lane", Op::Lane)
                      .Case("subgroup_size", Op::SubgroupSize)
                      .Case("shared_bytes", Op::SharedBytes)
                      .Case("barrier", Op::Barrier)
                      .Case("grid_barrier", Op::GridBarrier)
                      .Case("named_barrier", Op::BarrierSync)
                      .Case("mma", Op::MmaF16)
                      .Case("subgroup_barrier", Op::SubgroupBarrier)
                      .Case("subgroup_ballot", Op::Ballot)
                      .Case("subgroup_shuffle", Op::Shuffle)
                      .StartsWith("group_sum_", Op::GroupSum)
                      .StartsWith("group_exclusive_sum_", Op::GroupExclusiveSum)
                      .StartsWith("subgroup_sum_", Op::SubgroupSum)
                      .Default(std::nullopt);
  if (!op) refuse(call, explain(call));
  if (result_.kind != ir::Kind::Grid)
    refuse(call, "uses groups, which for_each does not have; use launch with a dc::Grid");
  if (*op == Op::Constant) return {};  // A root, which the pointers that use it find.
  if (ir::is_named_barrier(*op)) return named_barrier(call), Parts{};
  if (ir::is_mma(*op)) return mma(call);
  if (ir::info(*op).signature == ir::Signature::Query && call.arg_size() == 1) return {query(*op)};
  std::vector<Node*> operands;
  operands.reserve(call.arg_size());
  for (unsigned i = 0; i < call.arg_size(); ++i) operands.push_back(argument(i));
  if (call.getType()->isVoidTy()) return b_.emit(*op, Type::Void), Parts{};
  return {b_.emit(*op, pieces(call.getType()).front().type, std::move(operands))};
}

Parts Importer::atomic_builtin(const llvm::CallInst& call, StringRef name) {
  const Op op = llvm::StringSwitch<Op>(name)
                    .StartsWith("load", Op::AtomicLoad)
                    .StartsWith("store", Op::AtomicStore)
                    .StartsWith("compare_exchange", Op::CompareExchange)
                    .Default(Op::Atomic);
  Parts operands;
  for (int i = 1; i < ir::info(op).operands; ++i) operands.push_back(scalar(call.getArgOperand(i)));
  ir::AtomicMode mode{.order = static_cast<abi::Order>(constant_argument(call, call.arg_size() - 2)),
                      .scope = static_cast<abi::Scope>(constant_argument(call, call.arg_size() - 1))};
  if (op == Op::Atomic) mode.op = static_cast<abi::AtomicOp>(constant_argument(call, 2));
  return atomic(op, mode, call.getArgOperand(0),
                op == Op::AtomicLoad ? call.getType() : call.getArgOperand(1)->getType(), operands);
}

}  // namespace dc::compiler
