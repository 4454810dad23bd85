#pragma once

#include <clang/AST/ASTConsumer.h>

#include <functional>
#include <memory>
#include <vector>

#include "compiler/kernel.hpp"

namespace clang {
class CompilerInstance;
class SourceLocation;
}  // namespace clang

namespace llvm {
class Function;
class LLVMContext;
class Module;
}  // namespace llvm

namespace dc::compiler {

/// One of the calls that the parser made to its consumer, to be made again to another.
using ConsumerCall = std::function<void(clang::ASTConsumer&)>;

struct DeviceModule {
  std::unique_ptr<llvm::Module> module;
  std::vector<llvm::Function*> entries;
};

/// Generates the file's code a second time, with options of our own. A copy of the host's module would carry the
/// user's sanitizers, counters, fast math and `optnone`. `calls` may grow meanwhile, as a precompiled header is read.
DeviceModule generate_device_module(clang::CompilerInstance& compiler, llvm::LLVMContext& context,
                                    const std::vector<ConsumerCall>& calls,
                                    const std::vector<clang::FunctionDecl*>& entries);

/// Knows the system headers that the file included, and all in the folder above the one that `entry` is declared in.
LibraryTest library_files(clang::CompilerInstance& compiler, const clang::FunctionDecl& entry);

/// Reports `error` at the user's own line, with a note for each call on the way.
void report(clang::CompilerInstance& compiler, const Unsupported& error, const std::string& kernel,
            clang::SourceLocation kernel_location, const LibraryTest& is_library);

}  // namespace dc::compiler
