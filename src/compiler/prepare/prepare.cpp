#include "compiler/prepare/prepare.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/library/library.hpp"
#include "compiler/prepare/attempts.hpp"
#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

// No instcombine, jump threading, loop rotation or LICM: they invent odd widths and control flow, and each target
// optimises fully later.
constexpr StringRef quick_passes = "early-cse,simplifycfg";
constexpr StringRef thorough_passes =
    "sccp,early-cse<memssa>,simplifycfg,gvn<no-pre;no-load-pre>,instsimplify,dse,adce,simplifycfg";
constexpr StringRef structuring_passes = "lower-switch,fix-irreducible";
constexpr StringRef final_passes = "loop-simplify,lcssa";

/// Inlining copies a function for each call, so a few lines can grow without bound.
constexpr unsigned most_instructions = 200'000;

/// An address that is computed in a loop would leave it through a phi, which hides its offset from the importer.
void hoist_fixed_addresses(Function& fn) {
  Instruction* const end_of_entry = fn.getEntryBlock().getTerminator();
  const ReversePostOrderTraversal blocks(&fn);
  for (BasicBlock* block : drop_begin(blocks)) {
    for (Instruction& instruction : make_early_inc_range(*block)) {
      const auto* element = dyn_cast<GetElementPtrInst>(&instruction);
      if (element == nullptr || !element->hasAllConstantIndices()) continue;
      const auto* base = dyn_cast<Instruction>(element->getPointerOperand());
      if (base == nullptr || base->getParent()->isEntryBlock()) instruction.moveBefore(end_of_entry);
    }
  }
}

}  // namespace

class Preparer::State {
 public:
  State(Module& module, LibraryTest is_library) : module_(module), is_library_(std::move(is_library)) {
    builder_.registerModuleAnalyses(modules_);
    builder_.registerCGSCCAnalyses(components_);
    builder_.registerFunctionAnalyses(analyses_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, analyses_, components_, modules_);
    cantFail(builder_.parsePassPipeline(quick_, quick_passes));
    cantFail(builder_.parsePassPipeline(thorough_, thorough_passes));
    cantFail(builder_.parsePassPipeline(structuring_, structuring_passes));
    cantFail(builder_.parsePassPipeline(final_, final_passes));
    describe_globals(module);
  }

  void prepare(Function& fn, const KernelSource* kernel) {
    active_.clear();
    flatten(fn);
    if (kernel != nullptr) {
      // Nothing writes the argument block, and all of it can be read.
      fn.addParamAttr(0, Attribute::NoAlias);
      fn.addParamAttr(0, Attribute::ReadOnly);
      fn.addParamAttr(0, Attribute::getWithAlignment(fn.getContext(), Align(kernel->argument_alignment)));
      fn.addDereferenceableParamAttr(0, kernel->argument_bytes);
    }
    active_.insert(&fn);
    // Each step can make work for the others: a folded table gives a direct call, or a loop's count.
    bool changed = true;
    for (int round = 0; changed && round < 16; ++round) {
      simplify(fn, thorough_);
      changed = inline_calls(fn) || fold_constants(fn) || unroll_loops(fn, analyses_) || expand_copies(fn);
    }
    expand_copies(fn);
    simplify(fn, thorough_);
    structuring_.run(fn, analyses_);
    lower_attempts(fn);
    hoist_fixed_addresses(fn);
    analyses_.invalidate(fn, PreservedAnalyses::none());
    final_.run(fn, analyses_);
  }

 private:
  void simplify(Function& fn, FunctionPassManager& passes) {
    promote_locals(fn, analyses_);
    if (fold_constants(fn)) analyses_.invalidate(fn, PreservedAnalyses::none());
    passes.run(fn, analyses_);
  }

  void flatten(Function& fn) {
    if (!flattened_.insert(&fn).second) return;
    active_.insert(&fn);
    harden(fn, is_library_);
    inline_calls(fn);
    simplify(fn, quick_);
    active_.erase(&fn);
  }

  /// The body that `call` runs, if it can be inlined. A call that recurses stays, and is an error unless it proves
  /// dead.
  Function* definition(const CallInst& call) {
    auto* callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
    if (callee == nullptr || callee->isIntrinsic() || callee->getFunctionType() != call.getFunctionType())
      return nullptr;
    if (callee->isDeclaration() || float_op(callee->getName())) callee = library_function(module_, *callee);
    return callee == nullptr || active_.contains(callee) || call.isNoInline() ? nullptr : callee;
  }

  bool inline_calls(Function& fn) {
    bool changed = false;
    unsigned size = fn.getInstructionCount();
    for (const WeakVH& handle : snapshot(fn)) {
      auto* call = dyn_cast_or_null<CallInst>(handle);
      if (call == nullptr) continue;
      if (active_.contains(call->getCalledFunction())) call->setIsNoInline();
      Function* callee = definition(*call);
      if (callee == nullptr) continue;
      flatten(*callee);
      size += callee->getInstructionCount();
      if (size > most_instructions) {
        refuse(*call,
               "grows past " + std::to_string(most_instructions) +
                   " instructions once its calls are inlined; make repeated calls in a loop, or split the kernel");
      }
      call->setCalledFunction(callee);
      InlineFunctionInfo info;
      changed |= InlineFunction(*call, info, false, nullptr, false).isSuccess();
    }
    return changed;
  }

  Module& module_;
  LibraryTest is_library_;
  PassBuilder builder_;
  LoopAnalysisManager loops_;
  FunctionAnalysisManager analyses_;
  CGSCCAnalysisManager components_;
  ModuleAnalysisManager modules_;
  FunctionPassManager quick_;
  FunctionPassManager thorough_;
  FunctionPassManager structuring_;
  FunctionPassManager final_;
  SmallPtrSet<const Function*, 32> flattened_;
  SmallPtrSet<const Function*, 32> active_;
};

Preparer::Preparer(Module& module, LibraryTest is_library)
    : state_(std::make_unique<State>(module, std::move(is_library))) {}

Preparer::~Preparer() = default;

void Preparer::prepare(Function& fn, const KernelSource* kernel) { state_->prepare(fn, kernel); }

}  // namespace dc::compiler
