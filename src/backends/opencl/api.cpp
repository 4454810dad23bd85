#include "backends/opencl/api.hpp"

#include <fmt/core.h>

namespace dc::opencl {
namespace {

Api load() {
  try {
    return {};
  } catch (const std::runtime_error& error) {
    throw Error(
        ErrorKind::unavailable,
        fmt::format("OpenCL is not available: {}; install a loader (ocl-icd-libopencl1) and a driver", error.what()),
        {.device = "opencl"});
  }
}

}  // namespace

const Api& api() {
  static const Api loader = load();
  return loader;
}

void check(Status status, std::string_view action, std::string_view device, std::string_view kernel) {
  if (status == success) return;
  const bool is_memory = status == allocation_failure || status == out_of_host_memory;
  throw Error(
      is_memory ? ErrorKind::out_of_memory : ErrorKind::driver,
      fmt::format("cannot {}{} on {}: {}OpenCL status {}", action, kernel.empty() ? "" : fmt::format(" '{}'", kernel),
                  device, is_memory ? "out of memory, with " : "", status),
      {std::string(device), std::string(kernel), status});
}

}  // namespace dc::opencl
