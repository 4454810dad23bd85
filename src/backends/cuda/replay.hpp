#pragma once

#include "backends/cuda/api.hpp"
#include "runtime/replay.hpp"

namespace dc::cuda {

/// Makes each batch a CUDA graph, whose independent stages may run side by side.
std::unique_ptr<runtime::Replayer> create_replayer(const PrimaryContext& context, const DeviceInfo& device);

}  // namespace dc::cuda
