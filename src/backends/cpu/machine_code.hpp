#pragma once

#include "dotcompute/detail/abi.hpp"

namespace dc::cpu {

/// Gives an image that was built at run time its code for `isa`, from the disk cache or else from the JIT. The code is
/// never unloaded. Throws `ErrorKind::unavailable` with the reason if there can be none.
void add_machine_code(abi::KernelImage& image, abi::Isa isa);

}  // namespace dc::cpu
