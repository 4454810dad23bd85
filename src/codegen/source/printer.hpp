#pragma once

#include "codegen/source/expressions.hpp"
#include "codegen/source/program.hpp"

namespace dc::source {

/// The source of a program, from a fully lowered body for each of its entries.
std::string print_program(const Program& program, std::span<const ir::Function> bodies, const Target& target);

/// By index, the roots that a function accesses.
std::vector<bool> used_roots(const ir::Function& fn);

/// The room that an array takes, so that the next is aligned for any access.
std::uint64_t padded(std::uint64_t bytes);

/// The statements of a function, indented once, with the user's lines in `#line` directives.
std::string print_statements(const ir::Function& fn, const Target& target, Expressions& values);

}  // namespace dc::source
