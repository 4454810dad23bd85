// The vocabulary that the passes over Clang's output share with the importer.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>
#include <string>
#include <vector>

#include "compiler/kernel.hpp"
#include "ir/ir.hpp"

namespace dc::compiler {

/// The source positions of an instruction and of the calls that it was inlined through, innermost first.
std::vector<Frame> frames_of(const llvm::Instruction& instruction);

/// Throws `Unsupported` for this instruction.
[[noreturn]] void refuse(const llvm::Instruction& instruction, const std::string& message);

/// The name of the function that `value` calls directly, or nothing.
llvm::StringRef callee_name(const llvm::Value& value);

/// The text of a pointer into a constant string.
std::optional<std::string> constant_string(const llvm::Value* pointer, const llvm::DataLayout& layout);

/// The op for a function of the C library or for LLVM's intrinsic of the same meaning, such as `sinf` or
/// `llvm.sin.f32`.
std::optional<ir::Op> float_op(llvm::StringRef function);

/// Emits `dc_assert(condition, reason)`, which faults unless the condition holds.
void emit_assert(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::StringRef reason);

/// Emits `dc_check_index(index, extent, what)`.
void emit_check_index(llvm::IRBuilderBase& builder, llvm::Value* index, std::uint64_t extent, llvm::StringRef what);

/// Makes `instruction` fault, and deletes the rest of its block.
void replace_with_fault(llvm::Instruction& instruction, llvm::StringRef reason);

/// The instructions of `fn` as they are now, for a loop that edits it. An entry becomes null when it is deleted.
std::vector<llvm::WeakVH> snapshot(llvm::Function& fn);

}  // namespace dc::compiler
