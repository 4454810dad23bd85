#include "backends/sim/driver.hpp"

#include <fmt/core.h>

#include <cstring>
#include <mutex>
#include <utility>

#include "backends/sim/simulation.hpp"
#include "dotcompute/detail/entry.hpp"
#include "runtime/host_backend.hpp"

namespace dc::sim {
namespace {

class SimulationJob final : public runtime::LaunchJob {
 public:
  void run(std::uint64_t begin, std::uint64_t end) noexcept override {
    std::optional<runtime::Fault> fault = Simulation(*image, entry_, launch).run(begin, end - begin);
    const std::lock_guard lock(mutex_);
    if (!fault_) fault_ = std::move(fault);
  }

  std::optional<runtime::Fault> take_fault() override { return std::exchange(fault_, std::nullopt); }

 private:
  void plan(const runtime::Request& request, std::byte* block) override {
    entry_ = request.entry;
    units = launch.extent[0] * launch.extent[1] * launch.extent[2];
    for (std::size_t i = 0; i < image->root_count; ++i) {
      detail::Handle<void> handle;
      std::byte* place = block + image->roots[i].argument_offset;
      std::memcpy(&handle, place, sizeof handle);
      handle = {.data = launch.roots[i], .size = handle.size};  // Without a storage, copies do no counting.
      std::memcpy(place, &handle, sizeof handle);
    }
  }

  void (*entry_)(const void*) = nullptr;
  std::mutex mutex_;  ///< The groups of a cooperative launch run at once.
  std::optional<runtime::Fault> fault_;
};

DeviceInfo describe() {
  DeviceInfo info = runtime::host_device_info();
  info.id = "sim";
  info.name = "Simulator";
  info.driver = "host code";
  info.kind = DeviceKind::simulator;
  info.compute_units = 1;
  info.limits.cooperative_groups = 3;
  info.capabilities.resident_kernels = true;
  return info;
}

class SimBackend final : public runtime::HostBackend {
 public:
  SimBackend() : HostBackend(describe()) {}

  [[nodiscard]] std::shared_ptr<runtime::LaunchJob> create_job() const override {
    return std::make_shared<SimulationJob>();
  }
};

std::unique_ptr<runtime::Backend> open(std::string_view options) {
  if (!options.empty() && options != "0") {
    throw Error(ErrorKind::unavailable,
                fmt::format("there is no device 'sim:{}'; the only simulator is 'sim'", options), {.device = "sim"});
  }
  return std::make_unique<SimBackend>();
}

}  // namespace

constinit const runtime::Driver driver{
    .name = "sim",
    .may_have_gpu = [] { return false; },
    .list = [] { return std::vector{describe()}; },
    .open = open,
};

}  // namespace dc::sim
