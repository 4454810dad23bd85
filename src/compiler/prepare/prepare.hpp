#pragma once

#include <memory>

#include "compiler/kernel.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace dc::compiler {

/// Reduces functions of a module, as Clang emitted it, to what the importer reads. It shares the work on the functions
/// that they call.
class Preparer {
 public:
  Preparer(llvm::Module& module, LibraryTest is_library);
  Preparer(const Preparer&) = delete;
  Preparer& operator=(const Preparer&) = delete;
  Preparer(Preparer&&) = delete;
  Preparer& operator=(Preparer&&) = delete;
  ~Preparer();

  /// Afterwards `fn` is hardened, has inlined all that it can, and has no `switch`; its loops are in LLVM's simplified
  /// and closed forms. `kernel` describes its one parameter, if it is a kernel's entry.
  void prepare(llvm::Function& fn, const KernelSource* kernel);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dc::compiler
