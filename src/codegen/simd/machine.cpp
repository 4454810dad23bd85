#include "codegen/simd/machine.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

#include "codegen/simd/overflow_tests.hpp"

namespace dc::simd {
namespace {

using namespace llvm;

// Our own passes have done most of the work. There is no instcombine: it narrows masks to bits, which costs a pack and
// an unpack on every turn of a loop where the target has no mask registers.
constexpr StringRef vector_passes =
    "always-inline,function(sroa,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),early-cse<memssa>,adce,simplifycfg)";

// Moving more out of loops than the code generator does would only spill it. The vectoriser takes the simple loops.
constexpr StringRef scalar_passes =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,"
    "loop-mssa(loop-rotate,simple-loop-unswitch<nontrivial>),early-cse<memssa>,simplifycfg,loop(indvars),sink,"
    "loop-vectorize,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

std::string generate(TargetMachine& machine, Module& module, CodeGenFileType type) {
  SmallString<0> bytes;
  raw_svector_ostream out(bytes);
  legacy::PassManager pipeline;
  machine.addPassesToEmitFile(pipeline, out, nullptr, type);
  pipeline.run(module);
  return std::string(bytes);
}

}  // namespace

Machine::Machine(const std::string& triple, Effort effort) : effort_(effort) {
  std::string problem;
  const Target* target = TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw std::runtime_error(problem);
  TargetOptions options;
  if (effort == Effort::vectors) options.LoopAlignment = 64;
  options.AllowFPOpFusion = FPOpFusion::Standard;  // Only `fmuladd`.
  machine_.reset(
      target->createTargetMachine(triple, "", "", options, Reloc::PIC_, std::nullopt,
                                  effort != Effort::none ? CodeGenOptLevel::Default : CodeGenOptLevel::None));
}

Machine::~Machine() = default;

std::unique_ptr<Module> Machine::create_module(const std::string& name, LLVMContext& context) const {
  auto module = std::make_unique<Module>(name, context);
  module->setTargetTriple(machine_->getTargetTriple().str());
  module->setDataLayout(machine_->createDataLayout());
  return module;
}

void Machine::optimise(Module& module) const {
  std::string problems;
  if (raw_string_ostream out(problems); verifyModule(module, &out))
    throw std::logic_error("the SIMD lowering is invalid: " + problems);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager pipeline;
  if (effort_ == Effort::scalar_loops) restore_overflow_tests(module);
  const StringRef passes = effort_ == Effort::scalar_loops ? scalar_passes : vector_passes;
  cantFail(builder.parsePassPipeline(pipeline, effort_ == Effort::none ? "adce" : passes));
  pipeline.run(module, modules);
}

std::string Machine::object_file(Module& module) const {
  return generate(*machine_, module, CodeGenFileType::ObjectFile);
}

std::string Machine::assemble(Module& module) const {
  const std::string text = generate(*machine_, module, CodeGenFileType::AssemblyFile);

  const std::string prefix = ".L" + module.getName().take_back(34).str() + "_";
  std::string renamed;
  for (const StringRef line : split(text, '\n')) {
    if (line.starts_with("\t.file")) continue;
    renamed += line.starts_with("\t.asci") ? line.str() : join(split(line, ".L"), prefix);
    renamed += '\n';
  }
  return renamed;
}

}  // namespace dc::simd
