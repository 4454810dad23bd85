#pragma once

#include "backends/cuda/api.hpp"
#include "runtime/backend.hpp"

namespace dc::cuda {

/// Both arguments outlive the queue.
std::unique_ptr<runtime::Queue> create_queue(const PrimaryContext& context, const DeviceInfo& device);

Stream stream_of(runtime::Queue& queue);

}  // namespace dc::cuda
