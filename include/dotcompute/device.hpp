#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/device_info.hpp"
#include "dotcompute/stream.hpp"

namespace dc {

/// Counts since the program began. Devices that work in host memory share one pool.
struct PoolStats {
  std::size_t requests = 0;
  std::size_t driver_allocations = 0;  ///< The requests that no kept block could serve.
  std::size_t used_bytes = 0;
  std::size_t peak_used_bytes = 0;
  std::size_t kept_bytes = 0;  ///< Free blocks that wait for reuse.

  [[nodiscard]] double hit_rate() const {
    return requests == 0 ? 0 : 1 - (static_cast<double>(driver_allocations) / static_cast<double>(requests));
  }
};

/// A handle to a device, and to its default stream. Opening one id twice gives the same device.
class Device : public Stream {
 public:
  /// Opens `DOTCOMPUTE_DEVICE` if that is set, else the first hardware GPU that can compile kernels, else "cpu".
  /// A device that is a global variable is looked for at its first use, so that no driver runs before `main`.
  [[nodiscard]] static Device open();
  /// `id` is "cpu", "cuda", "opencl" or "sim", with a number or options after a colon: "cuda:1", "cpu:avx2,threads=4".
  [[nodiscard]] static Device open(std::string_view id);

  [[nodiscard]] const DeviceInfo& info() const;
  [[nodiscard]] const std::string& id() const { return info().id; }
  [[nodiscard]] const std::string& name() const { return info().name; }

  /// A further stream, whose launches may overlap those of others.
  [[nodiscard]] Stream create_stream() const;

  using Stream::wait;
  /// As `Stream::wait`, for all of the device's streams.
  void wait() const;

  [[nodiscard]] PoolStats pool_stats() const;
  /// Gives the pool's kept blocks back to the driver, once the launches that use them are done.
  void trim_pool() const;

 private:
  explicit Device(std::string_view id);
};

/// A backend that has no devices here.
struct MissingBackend {
  std::string name;
  std::string reason;
};

struct Discovery {
  std::vector<DeviceInfo> devices;
  std::vector<MissingBackend> missing;
};

/// Loads every driver and lists what it has.
[[nodiscard]] Discovery discover();

/// The qualified names of the `[[dc::kernel]]` functions in the program and its loaded libraries, sorted.
[[nodiscard]] std::vector<std::string> kernel_names();

}  // namespace dc
