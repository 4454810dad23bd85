// What a backend implements. Validation, ordering, pooling, staging and fault bookkeeping all live above it.
// Failures are `dc::Error` with the device's id and the driver's code. Calls come from any thread.
// A backend, its queues and its kernels are never destroyed, so none of them calls a driver after `main`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/detail/abi.hpp"
#include "dotcompute/device_info.hpp"
#include "dotcompute/error.hpp"
#include "dotcompute/kernel_properties.hpp"

namespace dc::runtime {

/// A `CUdeviceptr`, a `cl_mem` or a host pointer. Allocations are aligned to 256 bytes.
using Memory = void*;

/// A part of an allocation.
struct MemoryRange {
  Memory memory = nullptr;
  std::size_t offset_bytes = 0;
  std::size_t size_bytes = 0;
};

/// Page-locked host memory. `memory` is the backend's own handle for it.
struct Pinned {
  Memory memory = nullptr;
  std::byte* data = nullptr;
};

/// Which of an image's two bodies runs. It is `fast` where no written root overlaps another and the guard holds.
enum class Version : std::uint8_t { checked, fast };

/// One version of a kernel, ready to launch. Images with equal hashes share one, and an image goes away with its
/// library, so it must not point into the image.
struct LoadedKernel {
  virtual ~LoadedKernel() = default;

  /// Registers can put this below the device's limit. The runtime refuses a grid with larger groups.
  std::size_t max_group_items = 0;
};

/// A queue has at most this many launches that have not been collected.
inline constexpr std::uint32_t slot_count = 512;

/// A launch that is not empty and is within the device's limits on groups and memory. Its extent can be anything below
/// 2^63 items: the backend folds or splits what its driver cannot take. Only `image` outlives `Queue::launch`, and it
/// lasts until the launch is collected.
struct Request {
  const abi::KernelImage* image;
  void (*entry)(const void* arguments);  ///< One item as host code.
  LoadedKernel* kernel;                  ///< Null on a device with `host_memory`, which runs the image itself.
  /// `arguments` has `image->argument_bytes`, with virtual addresses in it. `roots` and `print` are null.
  abi::Launch launch;
  /// One for each of the image's roots. `memory` is null for one that is empty, or neither read nor written.
  std::span<const MemoryRange> roots;
  /// Whether a written root overlaps another. A device with `host_memory` asks the guard itself, for each box.
  bool roots_overlap;
  /// Below `slot_count`: where this launch keeps its fault. It is not used again before `collect`.
  std::uint32_t slot;
};

/// A launch's first fault, in words.
struct Fault {
  std::string reason;
  std::string file;
  std::uint64_t line = 0;
  std::array<std::uint64_t, 3> item{};
};

/// Empty if `fault.site` is 0.
std::optional<Fault> describe_fault(const abi::KernelImage& image, const abi::Fault& fault);
Fault describe_fault(const abi::Site& site, const abi::Fault& fault);

/// Writes one line of `dc::print` to standard output. There is a value for each letter of `site.types`.
void print_line(const abi::Site& site, const std::uint64_t* values);

/// A point in a queue.
class Marker {
 public:
  virtual ~Marker() = default;

  /// Does not block, but makes sure that the work before it has been sent off.
  virtual bool done() = 0;
  virtual void wait() = 0;
  /// Both are done, timed and from one device.
  virtual double seconds_since(Marker& start) = 0;
};

enum class Timing : std::uint8_t { off, on };

enum class Progress : std::uint8_t {
  queued,
  done,      ///< It and all before it have finished already.
  deferred,  ///< It runs only inside `finish`, which the runtime then calls at once.
};

/// Runs its work in order. Only `finish` blocks. The runtime makes one call at a time to a queue, except that any
/// number of threads may be in `finish` meanwhile. Ranges are never empty.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual Progress launch(const Request& request) = 0;
  virtual Progress zero(MemoryRange target) = 0;
  /// `source` is in a `Pinned` block. Neither this nor `download` is called on a device with `host_memory`.
  virtual void upload(MemoryRange target, const std::byte* source) = 0;
  virtual void download(std::byte* target, MemoryRange source) = 0;

  virtual std::unique_ptr<Marker> mark(Timing timing) = 0;
  /// Later work waits for a marker from another queue of this device. The marker may be destroyed straight away.
  virtual void wait_for(Marker& marker) = 0;

  /// Blocks until the work that was queued before the call is done and can be collected.
  virtual void finish() = 0;

  /// Called once for each launch, in order, when it is known to be done: through `finish`, a marker, or a queue that
  /// waited for one. Prints what it printed, and leaves the slot clear. It is on the path of every launch and wait.
  virtual std::optional<Fault> collect(std::uint32_t slot, const abi::KernelImage& image) = 0;
};

class Replayer;

/// An open device.
class Backend {
 public:
  explicit Backend(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Backend() = default;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }

  virtual std::unique_ptr<Queue> create_queue() = 0;

  /// Gives an image that was built at run time the machine code that this device takes from an image, if any.
  virtual void compile(abi::KernelImage& /*image*/) {}
  /// The items in a vector of a kernel's fast version, on a device where each kernel has its own count; else 0.
  [[nodiscard]] virtual unsigned lanes(const abi::KernelImage& /*image*/) const { return 0; }
  /// Adds what only the device's compiler knows of a launch's kernel. The request has no `roots`.
  virtual void inspect(const Request& /*request*/, KernelProperties& /*properties*/) {}
  /// Null if it has no quicker way than one launch after another.
  virtual Replayer* replayer() { return nullptr; }

 private:
  DeviceInfo info_;
};

/// A device with memory and a compiler of its own: any that lacks `Capabilities::host_memory`.
class DiscreteBackend : public Backend {
 public:
  using Backend::Backend;

  /// Uninitialised, and never 0 bytes. Returns null if the device is out of memory.
  virtual Memory allocate(std::size_t size_bytes) = 0;
  /// No queued work uses it.
  virtual void free(Memory memory) noexcept = 0;

  virtual Pinned allocate_pinned(std::size_t size_bytes) = 0;
  virtual void free_pinned(Pinned pinned) noexcept = 0;

  /// Takes it from the image's binaries or the disk cache, or compiles it. One call at a time for each device.
  virtual std::unique_ptr<LoadedKernel> load(const abi::KernelImage& image, Version version) = 0;
};

/// A kind of device. `list` and `open` throw `ErrorKind::unavailable` with the reason and the fix.
struct Driver {
  std::string_view name;
  /// A quick test that loads no library. If it is false, the search for the best device leaves the driver alone.
  bool (*may_have_gpu)();
  std::vector<DeviceInfo> (*list)();
  /// `options` follows the colon in an id, and may be empty. Backends with one `info().id` are taken to be the same
  /// device, and a second one is destroyed unused.
  std::unique_ptr<Backend> (*open)(std::string_view options);
};

/// All of them, best first. src/backends/drivers.cpp has the list.
std::span<const Driver> drivers();

}  // namespace dc::runtime
