#include "backends/cuda/driver.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <bit>

#include "backends/cuda/kernel.hpp"
#include "backends/cuda/queue.hpp"
#include "backends/cuda/replay.hpp"
#include "runtime/environment.hpp"

namespace dc::cuda {
namespace {

/// A thread's local memory ends at 512 KiB, and spilled registers need some of it.
constexpr std::size_t private_bytes = std::size_t{500} << 10U;

void check(Result result) {
  if (result != success) throw_error(result, "describe the devices", {.device = "cuda"});
}

std::size_t device_count() {
  int count = 0;
  check(api().device_count(&count));
  return static_cast<std::size_t>(count);
}

void find_compiler(Description& device, int driver_version) {
  if (device.architecture < 50 || driver_version < 12000) {
    device.info.problem = "kernels need sm_50 or later, and a driver for CUDA 12 (525 or later)";
    return;
  }
  const runtime::Environment& environment = runtime::environment();
  try {
    device.compiler.emplace(SearchPaths{environment.nvrtc, environment.cuda_home, environment.library_path},
                            driver_version >= 13000 && device.architecture >= 75);
  } catch (const std::runtime_error& error) {
    device.info.problem = error.what();
  }
}

Description describe(std::size_t number) {
  Description device;
  check(api().device(&device.handle, static_cast<int>(number)));
  const auto get = [&](Attribute attribute) {
    int value = 0;
    check(api().device_attribute(&value, attribute, device.handle));
    return static_cast<unsigned>(value);
  };
  std::array<char, 256> name{};
  check(api().device_name(name.data(), name.size() - 1, device.handle));
  std::size_t memory_bytes = 0;
  check(api().device_memory(&memory_bytes, device.handle));
  int version = 0;
  check(api().driver_version(&version));

  using enum Attribute;
  device.architecture = (10 * get(capability_major)) + get(capability_minor);
  device.info = {.id = fmt::format("cuda:{}", number),
                 .name = name.data(),
                 .driver = fmt::format("CUDA {}.{}, sm_{}", version / 1000, version % 1000 / 10, device.architecture),
                 .kind = DeviceKind::gpu,
                 .memory_bytes = memory_bytes,
                 .compute_units = get(multiprocessors),
                 .subgroup_size = source::cuda_target(device.architecture).subgroup_size,
                 .limits = {.group_items = get(max_threads_per_block),
                            .group_size = {get(max_block_x), get(max_block_y), get(max_block_z)},
                            .group_memory_bytes = std::max(get(max_shared_bytes), get(max_shared_bytes_opt_in)),
                            .private_memory_bytes = private_bytes,
                            .buffer_bytes = memory_bytes,
                            // Any group that can be launched at all fits on one multiprocessor.
                            .cooperative_groups = get(cooperative_launch) != 0 ? get(multiprocessors) : 1},
                 .capabilities = {.f64 = true,
                                  .atomics_64 = true,
                                  .independent_progress = device.architecture >= 70,
                                  .clock = true,
                                  .resident_kernels = device.architecture >= 70 && get(unified_addressing) != 0}};
  find_compiler(device, version);
  return device;
}

class Backend final : public runtime::DiscreteBackend {
 public:
  explicit Backend(Description device)
      : DiscreteBackend(device.info), device_(std::move(device)), context_(device_.handle, info().id) {}

  std::unique_ptr<runtime::Queue> create_queue() override { return cuda::create_queue(context_, info()); }

  runtime::Memory allocate(std::size_t size_bytes) override {
    const PrimaryContext::Scope scope(context_);
    Address memory = 0;
    const Result result = api().allocate(&memory, (size_bytes + 3) / 4 * 4);  // A byte's atomics use its whole word.
    if (result == out_of_memory) return nullptr;
    context_.check(result, "allocate a buffer");
    return std::bit_cast<runtime::Memory>(memory);
  }

  void free(runtime::Memory memory) noexcept override {
    const PrimaryContext::Scope scope(context_);
    api().free(std::bit_cast<Address>(memory));
  }

  runtime::Pinned allocate_pinned(std::size_t size_bytes) override {
    void* memory = nullptr;
    context_.call("allocate pinned memory", api().allocate_host, &memory, size_bytes, host_portable_and_mapped);
    return {memory, static_cast<std::byte*>(memory)};
  }

  void free_pinned(runtime::Pinned pinned) noexcept override {
    const PrimaryContext::Scope scope(context_);
    api().free_host(pinned.memory);
  }

  std::unique_ptr<runtime::LoadedKernel> load(const abi::KernelImage& image, runtime::Version version) override {
    return load_kernel(context_, device_, image, version);
  }

  void inspect(const runtime::Request& request, KernelProperties& properties) override {
    inspect_kernel(context_, device_, request, properties);
  }

  runtime::Replayer* replayer() override { return replayer_.get(); }

 private:
  Description device_;
  PrimaryContext context_;
  std::unique_ptr<runtime::Replayer> replayer_ = create_replayer(context_, info());
};

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices(device_count());
  for (std::size_t number = 0; number < devices.size(); ++number) devices[number] = describe(number).info;
  return devices;
}

std::unique_ptr<runtime::Backend> open(std::string_view options) {
  return std::make_unique<Backend>(describe(runtime::device_number("cuda", options, device_count())));
}

/// The second is WSL's and the third is Jetson's.
bool may_have_gpu() {
  return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 || access("/dev/nvmap", F_OK) == 0 ||
         access("/proc/driver/nvidia", F_OK) == 0;
}

}  // namespace

constinit const runtime::Driver driver{.name = "cuda", .may_have_gpu = may_have_gpu, .list = list, .open = open};

}  // namespace dc::cuda
