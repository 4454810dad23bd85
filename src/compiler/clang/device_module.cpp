#include "compiler/clang/device_module.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

namespace dc::compiler {
namespace {

using namespace clang;

/// Code generation reads these from the one set of options that the parser has too.
void use_device_language(LangOptions& language) {
  language.Sanitize.clear();
  language.ConvergentFunctions = true;
  language.FastMath = language.UnsafeFPMath = language.AllowFPReassoc = language.AllowRecip = language.ApproxFunc =
      false;
  language.NoHonorNaNs = language.NoHonorInfs = language.NoSignedZero = language.RoundingMath = false;
  language.MathErrno = false;
  language.OpenMP = 0;
  language.setDefaultFPContractMode(LangOptions::FPM_On);
  language.setFPExceptionMode(LangOptions::FPE_Ignore);
  language.setSignedOverflowBehavior(LangOptions::SOB_Defined);
  language.setTrivialAutoVarInit(LangOptions::TrivialAutoVarInitKind::Uninitialized);
}

CodeGenOptions device_options() {
  CodeGenOptions options;
  options.OptimizationLevel = 2;  // Nothing is optimised here, but this brings the bodies of `extern` templates.
  options.setInlining(CodeGenOptions::NormalInlining);
  options.UnrollLoops = true;  // Or else every loop is marked as one that the user wants left alone.
  options.RelaxedAliasing = true;
  options.DisableLifetimeMarkers = true;
  options.StrictReturn = true;
  options.setFiniteLoops(CodeGenOptions::FiniteLoopsKind::Never);
  options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  options.DebugColumnInfo = true;
  options.DebugCompilationDir = "/";  // Files keep the names that the compiler knows them by.
  options.RelocationModel = llvm::Reloc::PIC_;
  return options;
}

/// Clang 19 empties a coroutine's return statement as it generates its code, and crashes if it meets that again (the
/// test Mailbox.ACoroutineAwaitsAnswersAndErrors). No kernel can run one, so while this lives they have no bodies.
class HiddenCoroutines : public RecursiveASTVisitor<HiddenCoroutines> {
 public:
  explicit HiddenCoroutines(const Sema& sema) {
    if (sema.StdCoroutineTraitsCache != nullptr) TraverseAST(sema.Context);
    for (const auto& [function, body] : bodies_) function->setBody(nullptr);
  }
  HiddenCoroutines(const HiddenCoroutines&) = delete;
  HiddenCoroutines& operator=(const HiddenCoroutines&) = delete;
  ~HiddenCoroutines() {
    for (const auto& [function, body] : bodies_) function->setBody(body);
  }

  // NOLINTBEGIN(readability-identifier-naming): Clang's names.
  static bool shouldVisitTemplateInstantiations() { return true; }
  static bool shouldVisitImplicitCode() { return true; }
  bool VisitFunctionDecl(FunctionDecl* function) {
    if (function->doesThisDeclarationHaveABody() && isa_and_present<CoroutineBodyStmt>(function->getBody()))
      bodies_.emplace_back(function, function->getBody());
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::vector<std::pair<FunctionDecl*, Stmt*>> bodies_;
};

SourceLocation location_of(CompilerInstance& compiler, const Frame& frame) {
  const OptionalFileEntryRef file = compiler.getFileManager().getOptionalFileRef(frame.file);
  return file ? compiler.getSourceManager().translateFileLineCol(*file, frame.line, std::max(frame.column, 1U))
              : SourceLocation();
}

}  // namespace

DeviceModule generate_device_module(CompilerInstance& compiler, llvm::LLVMContext& context,
                                    const std::vector<ConsumerCall>& calls, const std::vector<FunctionDecl*>& entries) {
  // The host's code generator says all that there is to say about the file.
  DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
  const auto restore =
      llvm::make_scope_exit([&, language = compiler.getLangOpts(), quiet = diagnostics.getSuppressAllDiagnostics()] {
        compiler.getLangOpts() = language;
        diagnostics.setSuppressAllDiagnostics(quiet);
      });
  diagnostics.setSuppressAllDiagnostics(true);
  use_device_language(compiler.getLangOpts());
  const HiddenCoroutines coroutines(compiler.getSema());

  const std::unique_ptr<CodeGenerator> generator(
      CreateLLVMCodeGen(diagnostics, "kernels", &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
                        compiler.getPreprocessorOpts(), device_options(), context));
  generator->Initialize(compiler.getASTContext());
  for (std::size_t i = 0; i < calls.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const ConsumerCall call = calls[i];
    call(*generator);
  }
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const FunctionDecl* entry : entries) names.push_back(generator->GetAddrOfGlobal(entry, false)->getName().str());
  generator->HandleTranslationUnit(compiler.getASTContext());

  DeviceModule device{std::unique_ptr<llvm::Module>(generator->ReleaseModule()), {}};
  for (const std::string& name : names) device.entries.push_back(device.module->getFunction(name));
  return device;
}

LibraryTest library_files(CompilerInstance& compiler, const FunctionDecl& entry) {
  const SourceManager& sources = compiler.getSourceManager();
  llvm::StringSet<> system;
  for (unsigned i = 1; i < sources.local_sloc_entry_size(); ++i) {
    const SrcMgr::SLocEntry& file = sources.getLocalSLocEntry(i);
    if (file.isFile() && SrcMgr::isSystem(file.getFile().getFileCharacteristic()))
      system.insert(file.getFile().getName());
  }
  using llvm::sys::path::parent_path;
  const std::string ours = parent_path(parent_path(sources.getFilename(entry.getLocation()))).str() + "/";
  return [system, ours](std::string_view file) { return system.contains(file) || file.starts_with(ours); };
}

void report(CompilerInstance& compiler, const Unsupported& error, const std::string& kernel,
            SourceLocation kernel_location, const LibraryTest& is_library) {
  DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
  const auto note = [&](SourceLocation where, const std::string& text) {
    diagnostics.Report(where, diagnostics.getCustomDiagID(DiagnosticsEngine::Note, "%0")) << text;
  };
  const std::vector<Frame>& frames = error.frames();
  const auto users = std::ranges::find_if(frames, [&](const Frame& frame) { return !is_library(frame.file); });
  const SourceLocation where = users != frames.end() ? location_of(compiler, *users) : SourceLocation();
  diagnostics.Report(where.isValid() ? where : kernel_location,
                     diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "kernel '%0' %1"))
      << kernel << error.what();
  if (users == frames.end()) return;
  if (users != frames.begin()) {
    note(location_of(compiler, frames.front()),
         "it happens here, in '" + frames.front().function + "', by way of '" + (users - 1)->function + "'");
  }
  for (auto caller = users + 1; caller != frames.end(); ++caller) {
    if (!is_library(caller->file))
      note(location_of(compiler, *caller), "in '" + (caller - 1)->function + "', which is called from here");
  }
}

}  // namespace dc::compiler
