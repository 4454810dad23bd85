#include "compiler/embed.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/ThreadPool.h>
#include <llvm/Transforms/Utils/Local.h>

#include "codegen/simd/machine.hpp"
#include "compiler/host_copies.hpp"
#include "compiler/image.hpp"
#include "compiler/prepare/support.hpp"

namespace dc::compiler {
namespace {

using namespace llvm;

constexpr StringRef annotation_prefix = "dc.entry.";
/// A build runs many compilers at once, so each takes only a few threads.
constexpr unsigned most_threads = 4;

/// One module's worth of an image: its code for one instruction set, or its descriptor.
struct Job {
  const OptimisedKernel* kernel;
  std::optional<abi::Isa> isa;
  std::string output{};
  std::string dump{};
  std::string failure{};
};

simd::Effort effort_for(const Job& job) {
  const std::uint64_t flags = job.kernel->source.flags;
  const bool is_last_resort = job.isa == abi::scalar && job.kernel->cpu.size() > 1;
  if (!job.isa || (is_last_resort && (flags & abi::query) != 0)) return simd::Effort::none;
  return (flags & abi::serial) != 0 ? simd::Effort::scalar_loops : simd::Effort::vectors;
}

/// Code is embedded as finished assembly, which the user's -O level, LTO and sanitizers cannot change. Assembly cannot
/// share the host's line table, so with debug information it is bitcode instead.
void run(Job& job, const std::string& triple, const Options& options) try {
  LLVMContext context;
  context.setDiscardValueNames(!options.dump_llvm);
  const simd::Machine machine(triple, options.optimise ? effort_for(job) : simd::Effort::none);
  const std::string name = job.kernel->symbol + "_" + std::to_string(job.isa.value_or(abi::isa_count));
  const std::unique_ptr<Module> module = machine.create_module(name, context);
  if (job.isa) {
    simd::lower_kernel(*module, job.kernel->cpu.at(*job.isa), options.debug);
  } else {
    emit_image(*module, *job.kernel, options);
  }
  machine.optimise(*module);
  raw_string_ostream dump(job.dump);
  if (options.dump_llvm) dump << *module;
  if (options.debug) {
    raw_string_ostream bitcode(job.output);
    WriteBitcodeToFile(*module, bitcode);
  } else {
    job.output = ".ifndef .L" + name + "\n.set .L" + name + ", 1\n" + machine.assemble(*module) + ".text\n.endif\n";
    if (options.dump_asm) dump << job.output;
  }
} catch (const std::exception& problem) {
  job.failure = problem.what();
}

/// The number of each kernel, by its entry in the host's code.
DenseMap<const Value*, std::size_t> find_entries(const Module& host) {
  DenseMap<const Value*, std::size_t> entries;
  const GlobalVariable* annotations = host.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return entries;
  for (const Value* row : annotations->getInitializer()->operand_values()) {
    const std::string text = constant_string(cast<User>(row)->getOperand(1), host.getDataLayout()).value_or("");
    if (StringRef number = text; number.consume_front(annotation_prefix))
      number.getAsInteger(10, entries[cast<User>(row)->getOperand(0)]);
  }
  return entries;
}

class EmbedPass : public PassInfoMixin<EmbedPass> {
 public:
  EmbedPass(std::shared_ptr<std::vector<Kernel>> kernels, Options options)
      : kernels_(std::move(kernels)), options_(std::move(options)) {}

  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming): LLVM's name.

  PreservedAnalyses run(Module& host, ModuleAnalysisManager& /*analyses*/) {
    try {
      compile(host, patch_launches(host));
    } catch (const std::logic_error& bug) {
      host.getContext().emitError(Twine("internal error in the kernel compiler; please report it: ") + bug.what());
    } catch (const std::exception& problem) {
      host.getContext().emitError(problem.what());
    }
    return PreservedAnalyses::none();
  }

 private:
  using Images = std::map<std::size_t, OptimisedKernel>;

  Images patch_launches(Module& host) const {
    Images images;
    Function* request = host.getFunction("dc_kernel_image");
    if (request == nullptr) return images;
    const auto entries = find_entries(host);
    std::vector<Function*> of_queries;
    for (User* user : to_vector(request->users())) {
      auto* call = dyn_cast<CallBase>(user);
      const auto entry = call != nullptr ? entries.find(call->getArgOperand(0)) : entries.end();
      if (entry == entries.end()) continue;
      const std::size_t number = entry->second;
      if (((*kernels_)[number].source.flags & abi::query) != 0)
        of_queries.push_back(cast<Function>(call->getArgOperand(0)));
      if (!images.contains(number))
        images.try_emplace(number, optimise((*kernels_)[number], options_, host.getTargetTriple()));
      auto* image =
          cast<GlobalVariable>(host.getOrInsertGlobal(images.at(number).symbol, Type::getInt64Ty(host.getContext())));
      image->setVisibility(GlobalValue::HiddenVisibility);
      if (auto* invoke = dyn_cast<InvokeInst>(call)) call = changeToCall(invoke);
      call->replaceAllUsesWith(image);
      call->eraseFromParent();
    }
    if (!of_queries.empty()) leave_unoptimised(host, of_queries);
    return images;
  }

  void compile(Module& host, const Images& images) const {
    std::vector<Job> jobs;
    std::set<std::string> seen;
    for (const auto& [number, image] : images) {
      if (!seen.insert(image.symbol).second) continue;
      for (const auto& [isa, plan] : reverse(image.cpu)) jobs.push_back({&image, isa});
      jobs.push_back({&image, std::nullopt});
    }
    ThreadPoolStrategy threads = hardware_concurrency(most_threads);
    threads.Limit = true;
    DefaultThreadPool pool(threads);
    for (Job& job : jobs) pool.async([&] { compiler::run(job, host.getTargetTriple(), options_); });
    pool.wait();

    for (const Job& job : jobs) {
      errs() << job.dump;
      if (!job.failure.empty()) throw std::runtime_error(job.failure);
      if (options_.debug) {
        Linker::linkModules(host, cantFail(parseBitcodeFile({job.output, "kernel"}, host.getContext())));
      } else {
        host.appendModuleInlineAsm(job.output);
      }
    }
  }

  std::shared_ptr<std::vector<Kernel>> kernels_;
  Options options_;
};

}  // namespace

std::string entry_annotation(std::size_t index) { return annotation_prefix.str() + std::to_string(index); }

std::function<void(PassBuilder&)> embed_kernels(std::vector<Kernel> kernels, Options options) {
  return [pass = EmbedPass(std::make_shared<std::vector<Kernel>>(std::move(kernels)), std::move(options))](
             PassBuilder& builder) {
    builder.registerPipelineStartEPCallback(
        [pass](ModulePassManager& passes, OptimizationLevel) { passes.addPass(EmbedPass(pass)); });
  };
}

}  // namespace dc::compiler
