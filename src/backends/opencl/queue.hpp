#pragma once

#include "backends/opencl/kernel.hpp"

namespace dc::opencl {

/// `backend` and `device` outlive the queue.
std::unique_ptr<runtime::Queue> create_queue(runtime::DiscreteBackend& backend, Context context,
                                             const Description& device);

}  // namespace dc::opencl
