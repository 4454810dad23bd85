#pragma once

#include "runtime/storage.hpp"

namespace dc::runtime {

/// The code that a launch is to run: its own, or a specialised or tuned version that takes the same arguments and
/// gives the same results. With `DOTCOMPUTE_TUNE` it tunes the launch first. Called without the runtime's lock.
const abi::KernelImage& variant_for(Timeline& timeline, const Request& request, std::span<const Access> accesses);

/// The same for a launch that is specialised already, and without tuning it.
const abi::KernelImage& tuned_variant(DeviceState& device, const Request& request);

}  // namespace dc::runtime
