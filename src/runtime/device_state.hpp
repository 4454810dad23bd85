#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/stream.hpp"
#include "runtime/backend.hpp"
#include "runtime/pool.hpp"
#include "runtime/staging.hpp"
#include "runtime/timeline.hpp"

namespace dc::runtime {

class Recorder;

/// Where bytes can lie: on the host, or on one discrete device.
struct MemorySpace {
  MemorySpace() = default;
  explicit MemorySpace(DiscreteBackend& backend) : pool(&backend), staging(std::in_place, backend) {}

  Pool pool;
  std::optional<Staging> staging;  ///< Empty on the host.
};

inline MemorySpace& host_space() { return immortal<MemorySpace>(); }

/// An open device. It is never destroyed.
struct DeviceState {
  explicit DeviceState(std::unique_ptr<Backend> opened);

  [[nodiscard]] const DeviceInfo& info() const { return backend->info(); }

  /// Loads each version of a kernel once. Only for a discrete device.
  LoadedKernel& kernel(Lock& lock, const abi::KernelImage& image, Version version);

  /// Waits for every timeline.
  void finish(Lock& lock);

  std::unique_ptr<Backend> backend;
  DiscreteBackend* discrete;  ///< Null if it works in host memory.
  MemorySpace& space;

  // These need the runtime's lock.
  std::deque<Timeline> timelines;          ///< The first is the default stream's.
  std::vector<Timeline*> spare_timelines;  ///< Those whose streams are gone.

  // For tuning/records.cpp: the `cache_generation` that it read this device's records in, and whether there are any.
  std::atomic<std::uint64_t> tuning_generation{0};
  std::atomic<bool> has_tuning{false};

 private:
  std::map<std::array<std::uint64_t, 3>, std::unique_ptr<LoadedKernel>> kernels_;
  std::mutex loading_;
};

/// `id` is empty for the default device. Called without the runtime's lock.
DeviceState& open_device(std::string_view id);

/// Waits for every device that is still usable.
void finish_all_devices() noexcept;

}  // namespace dc::runtime

namespace dc::detail {

struct Target {
  static Target& of(const Stream& stream) { return *stream.target_; }
  /// Takes over a count.
  static Stream stream(Target* target) { return Stream(target); }

  /// Opens the device first if that was put off. Called without the runtime's lock.
  runtime::Timeline& timeline() {
    runtime::Timeline* known = resolved.load(std::memory_order_acquire);
    return known != nullptr ? *known : resolve();
  }
  runtime::Timeline& resolve();

  /// Of a stream that `is_for_recording`. Throws unless this thread is still recording it.
  [[nodiscard]] runtime::Recorder& recorder() const;
  /// Throws if it is for recording. `what` continues "cannot".
  void expect_live(std::string_view what) const;

  std::string device_id{};
  std::atomic<runtime::Timeline*> resolved{nullptr};
  bool owns_timeline = false;
  std::atomic<std::size_t> count{1};
  bool is_for_recording = false;
  std::atomic<runtime::Recorder*> open_recorder{nullptr};
};

}  // namespace dc::detail
