#pragma once

#include "ir/ir.hpp"

namespace dc::ir {

/// Checks types, scoping, terminators and what each op may refer to. Throws `std::logic_error`, with the IR printed.
void verify(const Function& fn);

}  // namespace dc::ir
