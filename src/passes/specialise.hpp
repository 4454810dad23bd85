#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// The marked bytes of an argument block that a kernel may read, leaving out where its buffers lie.
std::vector<std::uint32_t> bytes_to_fix(const ir::Function& fn, std::span<const abi::Marked> marked);

/// The kernel as it is when those bytes have the values that they have in `arguments`.
ir::Function specialise(const ir::Function& fn, std::span<const std::uint32_t> fixed, const std::byte* arguments);

}  // namespace dc::passes
