// Finds out whether a chain of kernels can run on the CPU a band of rows at a time; see `runtime::Bands`.
#pragma once

#include <functional>

#include "fusion/kernel.hpp"
#include "runtime/bands.hpp"

namespace dc::fusion {

/// Why `stages`, in this order, cannot run in bands; or an empty string.
std::string why_no_bands(std::span<const SharedKernel> stages, std::size_t threads);

/// `is_private` says whether nothing but these stages needs a buffer's values. Returns the buffer in each window too.
std::pair<runtime::Bands, std::vector<std::uint32_t>> plan_bands(
    std::span<const SharedKernel> stages, std::size_t threads,
    const std::function<bool(std::uint32_t buffer)>& is_private);

}  // namespace dc::fusion
