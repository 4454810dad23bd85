#pragma once

#include "dotcompute/tuning.hpp"
#include "runtime/storage.hpp"

namespace dc::runtime {

/// Finds the quickest choices for a launch that has an access for each root, and records them, unless some are recorded
/// already. It leaves the launch's buffers as they are. Called without the runtime's lock.
Tuning tune(Timeline& timeline, const Request& request, std::span<const Access> accesses);

}  // namespace dc::runtime
