#include "backends/opencl/driver.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/opencl/queue.hpp"

namespace dc::opencl {
namespace {

constexpr Size most_group_items = 1024;
/// OpenCL has no query for it. A driver that has less says so when it compiles or launches.
constexpr Size private_bytes = Size{256} << 10U;
/// NVIDIA's driver takes a few bytes of every kernel's group memory for itself.
constexpr Size reserved_group_bytes = 16;

bool is_software(DeviceId device) {
  return (get<Flags>(api().device_info, device, ask::device_type) & device_type_cpu) != 0;
}

/// Hardware comes first.
std::vector<DeviceId> all_devices() {
  Count count = 0;
  if (api().platforms(0, nullptr, &count) != success || count == 0) {
    throw Error(ErrorKind::unavailable,
                "OpenCL has no drivers here; install your GPU's, or pocl-opencl-icd to run on the CPU",
                {.device = "opencl"});
  }
  std::vector<Platform> platforms(count);
  check(api().platforms(count, platforms.data(), nullptr), "list the drivers", "opencl");
  std::vector<DeviceId> devices;
  for (Platform platform : platforms) {
    if (api().devices(platform, device_type_all, 0, nullptr, &count) != success) continue;
    devices.resize(devices.size() + count);
    check(api().devices(platform, device_type_all, count, std::span(devices).last(count).data(), nullptr),
          "list the devices", "opencl");
  }
  std::vector<DeviceId> ordered;
  std::ranges::remove_copy_if(devices, std::back_inserter(ordered), is_software);
  std::ranges::copy_if(devices, std::back_inserter(ordered), is_software);
  return ordered;
}

Description describe(DeviceId device, std::size_t number) {
  const auto text = [&](Name name) { return get<std::string>(api().device_info, device, name); };
  const auto word = [&](Name name) { return get<Count>(api().device_info, device, name); };
  const auto size = [&](Name name) { return get<std::uint64_t>(api().device_info, device, name); };
  const std::string extensions = text(ask::device_extensions);
  const auto has = [&](std::string_view name) { return extensions.find(name) != std::string::npos; };
  const std::string version = text(ask::device_version);
  const auto axes = get<std::array<Size, 8>>(api().device_info, device, ask::device_max_work_item_sizes);
  const Size items = std::min(size(ask::device_max_work_group_size), most_group_items);

  Description description;
  description.handle = device;
  description.info = {
      .id = fmt::format("opencl:{}", number),
      .name = text(ask::device_name),
      .driver = fmt::format("{}, driver {}", version, text(ask::driver_version)),
      .kind = is_software(device) ? DeviceKind::software : DeviceKind::gpu,
      .memory_bytes = size(ask::device_global_mem_size),
      .compute_units = word(ask::device_max_compute_units),
      .limits = {.group_items = items,
                 .group_size = {std::min(axes[0], items), std::min(axes[1], items), std::min(axes[2], items)},
                 .group_memory_bytes = size(ask::device_local_mem_size) - reserved_group_bytes,
                 .private_memory_bytes = private_bytes,
                 .buffer_bytes = size(ask::device_max_mem_alloc_size)},
      .capabilities = {.f64 = has("cl_khr_fp64"), .atomics_64 = has("cl_khr_int64_base_atomics")}};
  if (version < "OpenCL 1.2" || word(ask::device_compiler_available) == 0 || word(ask::device_endian_little) == 0 ||
      (text(ask::device_profile) != "FULL_PROFILE" && !has("cles_khr_int64"))) {
    description.info.problem = "kernels need a little-endian OpenCL 1.2 device with a compiler and 64-bit integers";
  }
  const Capabilities& can = description.info.capabilities;
  description.target = {
      .dialect = &source::opencl,
      .level = can.atomics_64 ? 1U + static_cast<unsigned>(has("cl_khr_int64_extended_atomics")) : 0U,
      .f64 = can.f64,
      // PoCL 3.1 aborts or miscompiles on some such kernels: RandomIrAgreesWithTheInterpreter.
      .needs_one_barrier = version.find("PoCL") != std::string::npos || version.find("pocl") != std::string::npos,
      .parameter_bytes = std::min<Size>(size(ask::device_max_parameter_size), 4096),
      .table_bytes = size(ask::device_max_constant_buffer_size)};
  description.options = "-w";
  if ((size(ask::device_single_fp_config) & float_exact_divide_and_sqrt) != 0) {
    description.options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  // A fence between groups needs a later language than the default.
  if (!is_software(device) && version >= "OpenCL 3") {
    description.options += " -cl-std=CL3.0";
  } else if (!is_software(device) && text(ask::device_opencl_c_version) >= "OpenCL C 2") {
    description.options += " -cl-std=CL2.0";
  }
  return description;
}

class Backend final : public runtime::DiscreteBackend {
 public:
  explicit Backend(Description device) : DiscreteBackend(device.info), device_(std::move(device)) {
    Status status = success;
    context_ = api().create_context(nullptr, 1, &device_.handle, nullptr, nullptr, &status);
    check(status, "create a context", info().id);
    memory_queue_ = api().create_queue(context_, device_.handle, 0, &status);
    check(status, "create a queue", info().id);
  }

  std::unique_ptr<runtime::Queue> create_queue() override { return opencl::create_queue(*this, context_, device_); }

  void inspect(const runtime::Request& request, KernelProperties& properties) override {
    Function function =
        static_cast<const Kernel&>(*request.kernel).functions[runtime::inspect_plan(info(), request, properties).entry];
    const auto multiple = get<Size>(api().kernel_info, function, device_.handle, ask::kernel_preferred_group_multiple);
    if (multiple != 0 && multiple <= properties.max_group_items)
      properties.best_group_items = std::max(multiple, properties.best_group_items / multiple * multiple);
    properties.private_memory_bytes =
        std::max(properties.private_memory_bytes,
                 get<std::uint64_t>(api().kernel_info, function, device_.handle, ask::kernel_private_bytes));
  }

  runtime::Memory allocate(std::size_t size_bytes) override {
    Status status = success;
    // A byte's atomics use its whole word.
    Memory memory = api().create_buffer(context_, 0, (size_bytes + 3) / 4 * 4, nullptr, &status);
    // A GPU's driver allocates at first use, when it would be too late to say that there is no room.
    if (status == success && info().kind == DeviceKind::gpu) {
      status = api().migrate(memory_queue_, 1, &memory, migrate_undefined, 0, nullptr, nullptr);
      if (status == success) status = api().finish(memory_queue_);
      if (status != success) free(memory);
    }
    if (status == allocation_failure || status == out_of_resources || status == out_of_host_memory) return nullptr;
    check(status, "allocate a buffer", info().id);
    return memory;
  }

  void free(runtime::Memory memory) noexcept override { api().release_buffer(memory); }

  runtime::Pinned allocate_pinned(std::size_t size_bytes) override {
    Status status = success;
    Memory memory = api().create_buffer(context_, memory_allocate_host, size_bytes, nullptr, &status);
    check(status, "allocate pinned memory", info().id);
    void* data = api().map(memory_queue_, memory, 1, map_read_and_write, 0, size_bytes, 0, nullptr, nullptr, &status);
    if (status != success) free(memory);
    check(status, "map pinned memory", info().id);
    return {memory, static_cast<std::byte*>(data)};
  }

  void free_pinned(runtime::Pinned pinned) noexcept override {
    api().unmap(memory_queue_, pinned.memory, pinned.data, 0, nullptr, nullptr);
    api().finish(memory_queue_);
    free(pinned.memory);
  }

  std::unique_ptr<runtime::LoadedKernel> load(const abi::KernelImage& image, runtime::Version version) override {
    return load_kernel(context_, device_, image, version);
  }

 private:
  Description device_;
  Context context_;
  CommandQueue memory_queue_;
};

std::vector<DeviceInfo> list() {
  std::vector<DeviceInfo> devices;
  for (DeviceId device : all_devices()) devices.push_back(describe(device, devices.size()).info);
  return devices;
}

std::unique_ptr<runtime::Backend> open(std::string_view options) {
  const std::vector<DeviceId> devices = all_devices();
  const std::size_t number = runtime::device_number("opencl", options, devices.size());
  return std::make_unique<Backend>(describe(devices[number], number));
}

bool may_have_gpu() {
  constexpr std::array nodes{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"};
  return std::ranges::any_of(nodes, [](const char* node) { return access(node, F_OK) == 0; });
}

}  // namespace

constinit const runtime::Driver driver{.name = "opencl", .may_have_gpu = may_have_gpu, .list = list, .open = open};

}  // namespace dc::opencl
