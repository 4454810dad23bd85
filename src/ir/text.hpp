// The IR as text. docs/ir.md gives the grammar.
#pragma once

#include <string>
#include <string_view>

#include "ir/ir.hpp"

namespace dc::ir {

/// Equal functions give equal text. It prints broken functions too, for error messages.
std::string print(const Function& fn);

/// The inverse of `print`. Throws `std::invalid_argument`, with the line and column, on bad syntax or an unknown name.
/// It leaves types to `verify`.
Function parse(std::string_view text);

}  // namespace dc::ir
