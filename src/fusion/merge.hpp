// Kernels over one range become one, in which each item runs its part of them all in turn.
#pragma once

#include <functional>

#include "fusion/kernel.hpp"

namespace dc::fusion {

/// Why a kernel's code cannot be put together with any other's, in words that follow "it"; or an empty string.
std::string why_apart(const Kernel& kernel);

bool reads_from(const Kernel& reader, const Kernel& writer);

/// Why `next` cannot join `members`, or an empty string.
std::string why_not_merge(std::span<const SharedKernel> members, const Kernel& next);

/// Each member must have been able to join those before it. What one stores goes to the next in registers.
SharedKernel merge(std::span<const SharedKernel> members);

/// The kernel without its stores to the roots that `is_unwanted`, which it does not read.
SharedKernel drop_stores(const Kernel& kernel, const std::function<bool(std::uint32_t root)>& is_unwanted);

}  // namespace dc::fusion
