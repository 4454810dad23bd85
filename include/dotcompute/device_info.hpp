#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace dc {

enum class DeviceKind : std::uint8_t {
  cpu,
  gpu,       ///< Hardware other than the host's processor.
  software,  ///< A driver that runs on the host's processor, such as PoCL.
  simulator,
};

struct DeviceLimits {
  std::size_t group_items = 0;              ///< A kernel's own limit may be lower.
  std::array<std::size_t, 3> group_size{};  ///< On each axis.
  std::size_t group_memory_bytes = 0;       ///< For one group.
  std::size_t private_memory_bytes = 0;     ///< For one item's local arrays.
  std::size_t buffer_bytes = 0;             ///< For one buffer.
  std::size_t cooperative_groups = 1;       ///< For a kernel that calls `Item::grid_barrier`.
};

struct Capabilities {
  bool f64 = false;
  bool atomics_64 = false;
  /// Kernels work in the host's own memory, so nothing is ever copied.
  bool host_memory = false;
  /// An item may spin until another item of its group acts, as in a lock.
  bool independent_progress = false;
  bool clock = false;  ///< Kernels can call `dc::clock_ns`.
  /// A running kernel and the host can exchange words through mapped memory, so actors can stay on the device.
  bool resident_kernels = false;
};

struct DeviceInfo {
  std::string id{};  ///< What `Device::open` takes, such as "cuda:0".
  std::string name{};
  std::string driver{};  ///< Its version, or the instruction set on `cpu`.
  DeviceKind kind = DeviceKind::cpu;
  std::size_t memory_bytes = 0;
  std::size_t compute_units = 0;  ///< Threads or multiprocessors.
  std::size_t subgroup_size = 1;  ///< On `cpu` it is typical; each kernel has its own.
  DeviceLimits limits{};
  Capabilities capabilities{};
  /// Why kernels cannot be compiled for it, and the fix. Empty if they can.
  std::string problem{};
};

}  // namespace dc
