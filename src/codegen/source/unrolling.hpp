#pragma once

#include "ir/ir.hpp"

namespace dc::source {

/// How many turns of a loop a GPU should run as one, or 0 to leave that to its compiler.
unsigned turns_to_unroll(const ir::Node& loop, const ir::Choices& choices);

}  // namespace dc::source
