#pragma once

#include <optional>

#include "compiler/kernel.hpp"

namespace clang {
class FunctionDecl;
class NamedDecl;
class SourceLocation;
}  // namespace clang

namespace dc::compiler {

/// Whether `decl` is `dc::detail::name`.
bool is_detail(const clang::NamedDecl& decl, std::string_view name);

/// Where the user wrote the kernel that an instance of `detail::kernel_entry` runs.
clang::SourceLocation kernel_location(const clang::FunctionDecl& entry);

/// Names that kernel and finds the buffers among its arguments. If they hold something that cannot reach a device, it
/// reports that and returns nothing.
std::optional<KernelSource> describe_kernel(const clang::FunctionDecl& entry);

}  // namespace dc::compiler
