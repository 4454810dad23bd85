// Checks a launch before a driver sees it. Each error names the kernel, the value, the limit and a size that fits.
#pragma once

#include "dotcompute/detail/arguments.hpp"
#include "dotcompute/extent.hpp"
#include "runtime/backend.hpp"

namespace dc::runtime {

void check_for_each(const DeviceInfo& device, const abi::KernelImage& image, const Extent& extent,
                    const detail::IndexLimits& limits);
void check_grid(const DeviceInfo& device, const abi::KernelImage& image, const Grid& grid);

/// Checks the limit that is known only once the kernel has been loaded.
void check_group_items(const DeviceInfo& device, const abi::KernelImage& image, std::size_t items, std::size_t limit);

[[noreturn]] void throw_launch_error(ErrorKind kind, const DeviceInfo& device, const abi::KernelImage& image,
                                     const std::string& problem);

inline bool is_empty(const Extent& extent) { return extent.x == 0 || extent.y == 0 || extent.z == 0; }
inline std::array<std::uint64_t, 3> axes(const Extent& extent) { return {extent.x, extent.y, extent.z}; }

}  // namespace dc::runtime
