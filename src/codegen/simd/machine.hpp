#pragma once

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace dc::simd {

/// What LLVM is asked to do.
enum class Effort : std::uint8_t {
  none,
  vectors,       ///< Tidy up after our own passes.
  scalar_loops,  ///< Those of a `serial` kernel, which our passes leave much as they are.
};

/// LLVM's optimiser and code generator for one CPU family. Each function names its own instruction set.
class Machine {
 public:
  Machine(const std::string& triple, Effort effort);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  Machine(Machine&&) = delete;
  Machine& operator=(Machine&&) = delete;
  ~Machine();

  [[nodiscard]] std::unique_ptr<llvm::Module> create_module(const std::string& name, llvm::LLVMContext& context) const;
  void optimise(llvm::Module& module) const;
  /// Assembly whose local labels hold the module's name, so that it can be joined to any other.
  [[nodiscard]] std::string assemble(llvm::Module& module) const;
  [[nodiscard]] std::string object_file(llvm::Module& module) const;

 private:
  Effort effort_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace dc::simd
