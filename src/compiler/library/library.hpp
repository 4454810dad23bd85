// The functions that are written in the kernel language and built into the plugin as bitcode.
#pragma once

#include <memory>

#include "ir/ir.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace dc::compiler {

/// Our definition, linked into `module`, of a C library function that has no op; or null.
llvm::Function* library_function(llvm::Module& module, const llvm::Function& declaration);

/// Replaces each math op that our library implements with its body, which vectorises. The rest stay calls to libm.
ir::Function inline_math(const ir::Function& fn);

}  // namespace dc::compiler
