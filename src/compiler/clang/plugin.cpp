// The plugin's hooks into Clang: it collects a file's kernels, compiles them, and has them embedded in the host's code.
#include <clang/AST/Attr.h>
#include <clang/Basic/ParsedAttrInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateDeduction.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "compiler/clang/arguments.hpp"
#include "compiler/clang/device_module.hpp"
#include "compiler/embed.hpp"
#include "compiler/import/import.hpp"
#include "compiler/prepare/prepare.hpp"

namespace dc::compiler {
namespace {

using namespace clang;

constexpr StringRef kernel_annotation = "dc::kernel";

void error(DiagnosticsEngine& diagnostics, SourceLocation where, const std::string& message) {
  diagnostics.Report(where, diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << message;
}

class KernelAttribute : public ParsedAttrInfo {
 public:
  KernelAttribute() { Spellings = spellings; }

  bool diagAppertainsToDecl(Sema& sema, const ParsedAttr& attribute, const Decl* decl) const override {
    const auto* method = dyn_cast<CXXMethodDecl>(decl);
    if (isa<FunctionDecl>(decl) && (method == nullptr || method->isStatic())) return true;
    error(sema.getDiagnostics(), attribute.getLoc(),
          "[[dc::kernel]] belongs on a free or static function; a lambda needs no attribute");
    return false;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* decl, const ParsedAttr& attribute) const override {
    decl->addAttr(AnnotateAttr::Create(sema.Context, kernel_annotation, nullptr, 0, attribute.getRange()));
    return AttributeApplied;
  }

 private:
  static constexpr std::array spellings{Spelling{ParsedAttr::AS_CXX11, "dc::kernel"}};
};

class Consumer : public ASTConsumer {
 public:
  Consumer(CompilerInstance& compiler, Options options) : compiler_(compiler), options_(std::move(options)) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    calls_.emplace_back([group](ASTConsumer& other) { other.HandleTopLevelDecl(group); });
    for (Decl* decl : group) find_kernels(*decl);
    return true;
  }

  void HandleInlineFunctionDefinition(FunctionDecl* decl) override {
    calls_.emplace_back([decl](ASTConsumer& other) { other.HandleInlineFunctionDefinition(decl); });
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl* decl) override {
    calls_.emplace_back([decl](ASTConsumer& other) { other.HandleCXXStaticMemberVarInstantiation(decl); });
  }

  void HandleTranslationUnit(ASTContext& /*context*/) override {
    DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    if (entries_.empty() || diagnostics.hasErrorOccurred()) return;
    if (compiler_.getCodeGenOpts().DisableLLVMPasses) {
      return error(
          diagnostics, {},
          "a file with kernels cannot be built with -save-temps; set DOTCOMPUTE_DUMP=ir,llvm,asm to see their code");
    }
    std::vector<Kernel> kernels;
    kernels.reserve(entries_.size());
    for (const FunctionDecl* entry : entries_)
      kernels.push_back({describe_kernel(*entry).value_or(KernelSource()), {}});
    if (diagnostics.hasErrorOccurred()) return;

    llvm::LLVMContext context;
    const DeviceModule device = generate_device_module(compiler_, context, calls_, entries_);
    const LibraryTest is_library = library_files(compiler_, *entries_.front());
    Preparer preparer(*device.module, is_library);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      try {
        preparer.prepare(*device.entries[i], &kernels[i].source);
        kernels[i].code = import_kernel(*device.entries[i], kernels[i].source, is_library);
      } catch (const Unsupported& unsupported) {
        report(compiler_, unsupported, kernels[i].source.name, kernel_location(*entries_[i]), is_library);
      }
    }
    compiler_.getCodeGenOpts().PassBuilderCallbacks.push_back(embed_kernels(std::move(kernels), options_));
  }

 private:
  void find_kernels(Decl& decl) {
    if (auto* function = dyn_cast<FunctionDecl>(&decl)) {
      if (!function->doesThisDeclarationHaveABody() || function->isTemplated() || function->isInvalidDecl()) return;
      if (function->isFunctionTemplateSpecialization() && is_detail(*function, "kernel_entry")) {
        function->addAttr(
            AnnotateAttr::CreateImplicit(decl.getASTContext(), entry_annotation(entries_.size()), nullptr, 0));
        entries_.push_back(function);
      }
      const auto marks_kernel = [](const AnnotateAttr* annotation) {
        return annotation->getAnnotation() == kernel_annotation;
      };
      if (llvm::any_of(function->specific_attrs<AnnotateAttr>(), marks_kernel)) register_by_name(*function);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl) && decl.getLocation().isValid() &&
               !decl.isInStdNamespace()) {
      for (Decl* inner : cast<DeclContext>(decl).decls()) find_kernels(*inner);
    }
  }

  /// Instantiates `detail::register_kernel<&function>`.
  void register_by_name(FunctionDecl& function) {
    Sema& sema = compiler_.getSema();
    const SourceLocation where = function.getLocation();
    Decl* found = sema.Context.getTranslationUnitDecl();
    for (const char* name : {"dc", "detail", "register_kernel"}) {
      const auto matches = cast<DeclContext>(found)->lookup(&sema.Context.Idents.get(name));
      if (matches.empty())
        return error(sema.getDiagnostics(), where, "include <dotcompute/dotcompute.hpp> before a [[dc::kernel]]");
      found = matches.front();
    }
    Expr* address = sema.CreateBuiltinUnaryOp(where, UO_AddrOf,
                                              sema.BuildDeclRefExpr(&function, function.getType(), VK_LValue, where))
                        .get();
    TemplateArgumentListInfo arguments(where, where);
    arguments.addArgument({TemplateArgument(address), address});
    FunctionDecl* instance = nullptr;
    sema::TemplateDeductionInfo deduction(where);
    if (sema.DeduceTemplateArguments(cast<FunctionTemplateDecl>(found), &arguments, instance, deduction) !=
        TemplateDeductionResult::Success) {
      return error(sema.getDiagnostics(), where,
                   "this function cannot be a [[dc::kernel]]; declare it at namespace scope");
    }
    sema.MarkFunctionReferenced(where, instance);
  }

  CompilerInstance& compiler_;
  Options options_;
  std::vector<ConsumerCall> calls_;
  std::vector<FunctionDecl*> entries_;
};

class Action : public PluginASTAction {
 protected:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    try {
      options_ = parse_options(arguments, compiler.getTargetOpts().Triple);
    } catch (const std::invalid_argument& mistake) {
      error(compiler.getDiagnostics(), {}, mistake.what());
    }
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.setPredefines(preprocessor.getPredefines() +
                               "#undef DOTCOMPUTE_PLUGIN\n#define DOTCOMPUTE_PLUGIN 1\n");
    return std::make_unique<Consumer>(compiler, options_);
  }

 private:
  Options options_;
};

const FrontendPluginRegistry::Add<Action> action("dotcompute", "compiles DotCompute kernels");
const ParsedAttrInfoRegistry::Add<KernelAttribute> attribute("dc::kernel", "gives a kernel a name in the registry");

}  // namespace
}  // namespace dc::compiler
