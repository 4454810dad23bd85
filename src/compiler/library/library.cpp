#include "compiler/library/library.hpp"

#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/TargetParser/Triple.h>

#include <mutex>

#include "compiler/import/import.hpp"
#include "compiler/prepare/passes.hpp"
#include "compiler/prepare/prepare.hpp"
#include "compiler/prepare/support.hpp"
#include "ir/rewriter.hpp"
#include "passes/simplify.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): the assembler defines these.
#define DC_BITCODE(name)                                                                                           \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin:\n.incbin \"" DC_BITCODE_FOLDER "/" #name ".bc\"\n" #name \
      "_end:\n.popsection");                                                                                       \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[];                                              \
  extern "C" [[gnu::visibility("hidden")]] const char name##_end[];
DC_BITCODE(libc_x86_64)
DC_BITCODE(libc_aarch64)
DC_BITCODE(math)
// NOLINTEND(*-avoid-c-arrays)

namespace dc::compiler {
namespace {

llvm::MemoryBufferRef bytes(const char* begin, const char* end) {
  return {llvm::StringRef(begin, static_cast<std::size_t>(end - begin)), "library"};
}

/// Imports each function of the math library when it is first wanted.
class MathLibrary {
 public:
  const ir::Function* find(const std::string& name) {
    const std::lock_guard lock(mutex_);
    llvm::Function* source = module_->getFunction(name);
    if (source == nullptr) return nullptr;
    if (!imported_.contains(name)) {
      preparer_.prepare(*source, nullptr);
      imported_.emplace(name, passes::simplify(import_helper(*source)));
    }
    return &imported_.at(name);
  }

 private:
  std::mutex mutex_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_ = llvm::cantFail(llvm::parseBitcodeFile(bytes(math_begin, math_end), context_));
  Preparer preparer_{*module_, [](std::string_view) { return true; }};
  std::map<std::string, ir::Function> imported_;
};

class MathInliner : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  ir::Node* rewrite(const ir::Node& node) override {
    if (ir::info(node.op).signature != ir::Signature::Math) return copy(node);
    static MathLibrary& library = *new MathLibrary();  // A thread may still compile while the program exits.
    const std::string name = fmt::format("dc_math_{}_{}", ir::info(node.op).text, ir::name(node.type));
    const ir::Function* body = source.fast_math ? library.find(name + "_fast") : nullptr;
    if (body == nullptr) body = library.find(name);
    return body != nullptr ? ir::inline_call(b, *body, mapped(node.operands)) : copy(node);
  }
};

}  // namespace

llvm::Function* library_function(llvm::Module& module, const llvm::Function& declaration) {
  const llvm::StringRef wanted = declaration.getName();
  if (wanted.starts_with("dc_") || float_op(wanted)) return nullptr;
  if (module.getFunction("dc_libc_memcmp") == nullptr) {
    const bool arm = llvm::Triple(module.getTargetTriple()).isAArch64();
    auto library = llvm::cantFail(llvm::parseBitcodeFile(
        arm ? bytes(libc_aarch64_begin, libc_aarch64_end) : bytes(libc_x86_64_begin, libc_x86_64_end),
        module.getContext()));
    library->setTargetTriple(module.getTargetTriple());
    if (llvm::NamedMDNode* flags = library->getModuleFlagsMetadata()) flags->eraseFromParent();
    llvm::Linker::linkModules(module, std::move(library));
    describe_globals(module);
  }
  llvm::Function* ours = module.getFunction(("dc_libc_" + wanted).str());
  return ours != nullptr && ours->getFunctionType() == declaration.getFunctionType() ? ours : nullptr;
}

ir::Function inline_math(const ir::Function& fn) { return MathInliner(fn).run(); }

}  // namespace dc::compiler
