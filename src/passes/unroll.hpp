#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Writes out in full each small loop whose turns follow from constants, such as one over a stencil's taps.
ir::Function unroll(const ir::Function& fn);

}  // namespace dc::passes
