#pragma once

#include <optional>

#include "backends/cuda/api.hpp"
#include "backends/cuda/compiler.hpp"
#include "runtime/source_kernel.hpp"

namespace dc::cuda {

struct Kernel : runtime::SourceKernel {
  std::vector<Function> functions;  ///< One for each entry.
};

/// A device as its compiler sees it.
struct Description {
  DeviceInfo info;
  int handle = 0;
  unsigned architecture = 0;
  std::optional<Compiler> compiler;  ///< Without one, `info.problem` says why.
};

/// Tries the image's cubins, its PTX, the disk cache and NVRTC, in that order.
std::unique_ptr<Kernel> load_kernel(const PrimaryContext& context, const Description& device,
                                    const abi::KernelImage& image, runtime::Version version);

void inspect_kernel(const PrimaryContext& context, const Description& device, const runtime::Request& request,
                    KernelProperties& properties);

}  // namespace dc::cuda
