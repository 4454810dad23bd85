#include "compiler/host_copies.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace dc::compiler {

using namespace llvm;

namespace {

/// Adds the functions that those in `reached` call, as far as `follows` allows.
void add_callees(SetVector<Function*>& reached, function_ref<bool(Function*)> follows) {
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Instruction& instruction : instructions(reached[i])) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && follows(callee)) reached.insert(callee);
    }
  }
}

}  // namespace

void leave_unoptimised(Module& host, ArrayRef<Function*> entries) {
  SetVector<Function*> simulated(entries.begin(), entries.end());
  add_callees(simulated, [](const Function* callee) {
    return (callee->hasLinkOnceODRLinkage() || callee->hasLocalLinkage()) && !callee->hasAddressTaken();
  });
  SetVector<Function*> shared;
  for (Function& function : host) {
    if (!simulated.contains(&function)) shared.insert(&function);
  }
  add_callees(shared, [](const Function*) { return true; });

  // The rest of a query's host code copies handles about, and inlining it all takes longer than the kernels do.
  for (Function* function : shared) {
    if (!function->isDeclaration() && !function->hasOptNone() && function->getName().contains("2dc5query")) {
      function->addFnAttr(Attribute::OptimizeForSize);
      function->addFnAttr(Attribute::MinSize);
    }
  }
  for (Function* function : simulated) {
    if (shared.contains(function) || function->hasFnAttribute(Attribute::AlwaysInline)) continue;
    function->setComdat(nullptr);
    function->setLinkage(GlobalValue::InternalLinkage);
    function->removeFnAttr(Attribute::OptimizeForSize);
    function->removeFnAttr(Attribute::MinSize);
    function->addFnAttr(Attribute::NoInline);
    function->addFnAttr(Attribute::OptimizeNone);
  }
}

}  // namespace dc::compiler
