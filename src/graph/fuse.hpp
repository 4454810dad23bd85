// Decides what to fuse. src/fusion says what may be, and makes the code.
#pragma once

#include "dotcompute/device_info.hpp"
#include "graph/draft.hpp"

namespace dc::graph {

/// Builds kernels that stand for several. Each pass has one stage, before and after.
void fuse_kernels(Draft& draft, const DeviceInfo& device);

/// Gathers chains of stages into passes that run in bands.
void form_bands(Draft& draft, std::size_t threads);

}  // namespace dc::graph
