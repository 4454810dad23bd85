// What tuning has found, for each device, kernel and class of size. It is kept in the disk cache, one entry a device.
#pragma once

#include "ir/ir.hpp"
#include "runtime/device_state.hpp"

namespace dc::runtime {

/// Names a device by all that decides what is fastest on it.
std::string tuning_key(const DeviceInfo& device);

/// Names a kernel and the class of a launch's size. A class spans a factor of four in items, and in the width of a row.
using Signature = std::array<std::uint64_t, 3>;
Signature signature_of(const Request& request);

/// Whether a launch is long enough for the choice of its code to matter more than looking that up.
bool is_worth_tuning(const Request& request);

/// A quick test.
bool has_records(DeviceState& device);

std::optional<ir::Choices> recorded_choices(DeviceState& device, const Request& request);
void record_choices(DeviceState& device, const Request& request, const ir::Choices& choices);

/// The kernel with those choices, or null if there are none or they cannot be compiled.
const abi::KernelImage* tuned_image(DeviceState& device, const Request& request);

/// The request's kernel with these choices.
const abi::KernelImage& build_with(DeviceState& device, const abi::KernelImage& image, const ir::Choices& choices);

}  // namespace dc::runtime
