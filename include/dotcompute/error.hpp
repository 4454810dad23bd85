#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dc {

enum class ErrorKind : std::uint8_t {
  invalid_argument,
  fault,          ///< A kernel failed a check. The device is still usable.
  conflict,       ///< A launch met an open host view.
  limit,          ///< A launch or a buffer is past a device's limit.
  unsupported,    ///< The device lacks something that the kernel uses.
  out_of_memory,  ///< No buffer has lost data.
  unavailable,    ///< No such device, driver or compiler, or none in this state of the process.
  compile,        ///< The device's own compiler refused a kernel. The message has its log.
  driver,
  device_lost,
  timeout,  ///< An ask, or a send to a full mailbox, took too long.
  stopped,  ///< An actor, its family or its system has stopped.
  dropped,  ///< An ask was dropped before it was handled.
};

/// Where an error happened. A field that does not apply is empty or zero.
struct ErrorOrigin {
  std::string device{};
  std::string kernel{};
  int driver_code = 0;
};

/// Every error that DotCompute throws. `what()` is complete by itself.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, ErrorOrigin origin = {});

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  /// The device's id, such as "cuda:0".
  [[nodiscard]] const std::string& device() const noexcept { return origin_.device; }
  [[nodiscard]] const std::string& kernel() const noexcept { return origin_.kernel; }
  /// A `CUresult` or an OpenCL status.
  [[nodiscard]] int driver_code() const noexcept { return origin_.driver_code; }

 private:
  ErrorKind kind_;
  ErrorOrigin origin_;
};

}  // namespace dc
