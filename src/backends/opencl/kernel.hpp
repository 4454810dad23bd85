#pragma once

#include <mutex>

#include "backends/opencl/api.hpp"
#include "runtime/source_kernel.hpp"

namespace dc::opencl {

struct Kernel : runtime::SourceKernel {
  std::vector<Function> functions;  ///< One for each entry.
  std::mutex arguments_mutex;       ///< A function holds its arguments until it is queued.
};

/// A device as its compiler sees it.
struct Description {
  DeviceInfo info;
  DeviceId handle = nullptr;
  source::Target target;
  std::string options;
};

/// Takes it from the disk cache, or builds it.
std::unique_ptr<Kernel> load_kernel(Context context, const Description& device, const abi::KernelImage& image,
                                    runtime::Version version);

}  // namespace dc::opencl
