#pragma once

#include <span>

#include "ir/ir.hpp"
#include "runtime/device_state.hpp"

namespace dc::runtime {

/// Makes an image of guarded IR, and gets it ready to run on `device`. Its own guard always holds, so the caller must
/// know that the code's does. Equal code gives one image, which is never destroyed. Any number of threads may call
/// this, without the runtime's lock. Throws `dc::Error` if the device cannot compile or run the code.
const abi::KernelImage& build_image(DeviceState& device, const ir::Function& code);

/// Whether there is IR to build a stand-in for this kernel from.
bool can_rebuild(const DeviceInfo& device, const abi::KernelImage& image);

/// A kernel's code, to build a stand-in from. The checked version keeps its checks, but is guarded too: it takes for
/// granted that no written root overlaps another, and that `ir::small_limits` hold.
ir::Function code_to_rebuild(const DeviceState& device, const abi::KernelImage& image, Version version = Version::fast);

/// Whether a kernel's results may depend on the size of its subgroups.
bool depends_on_lanes(const ir::Function& code);

}  // namespace dc::runtime
