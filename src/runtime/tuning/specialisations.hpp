// The versions of kernels that have their `dc::Constant` arguments compiled in.
#pragma once

#include "ir/ir.hpp"
#include "runtime/device_state.hpp"

namespace dc::runtime {

/// The version for these arguments if it is ready. Otherwise it is null, and that version is compiled in the
/// background unless the kernel is at its cap.
const abi::KernelImage* find_specialisation(DeviceState& device, const abi::KernelImage& image,
                                            const std::byte* arguments);

/// `code`, which is the image's, with its marked arguments compiled in.
ir::Function specialise(const ir::Function& code, const abi::KernelImage& image, const std::byte* arguments);

/// Drops the compiles that have not started and waits for the one that has, since a compiler cannot outlive `main`.
void stop_specialising();

}  // namespace dc::runtime
