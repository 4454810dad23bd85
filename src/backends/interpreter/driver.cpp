// The IR's interpreter as a device, for tests to hold the others to. "interpreter" always runs a kernel's checked IR,
// "interpreter:fast" runs whichever version a GPU would, and "interpreter:gpu" runs that as it is lowered for CUDA.
#include "backends/interpreter/driver.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <utility>

#include "ir/interpreter.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/named_barriers.hpp"
#include "runtime/host_backend.hpp"
#include "runtime/source_kernel.hpp"

namespace dc::interpreter {
namespace {

using runtime::MemoryRange;
using runtime::Progress;

constexpr std::align_val_t alignment{256};

std::byte* address(MemoryRange range) { return static_cast<std::byte*>(range.memory) + range.offset_bytes; }

struct Kernel : runtime::SourceKernel {
  std::vector<ir::Function> bodies;
};

struct Marker final : runtime::Marker {
  bool done() override { return true; }
  void wait() override {}
  double seconds_since(runtime::Marker& start) override {
    return std::chrono::duration<double>(time - static_cast<Marker&>(start).time).count();
  }

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

/// Does its work at once, on the calling thread.
class Queue final : public runtime::Queue {
 public:
  explicit Queue(const DeviceInfo& device) : device_(device) {}

  Progress launch(const runtime::Request& request) override {
    struct Launch : abi::Launch {
      const abi::Site* sites;
    } launch{request.launch, request.image->sites};
    std::vector<void*> roots;
    for (const MemoryRange range : request.roots) roots.push_back(range.memory == nullptr ? nullptr : address(range));
    launch.roots = roots.data();
    launch.print = [](const abi::Launch* from, std::uint64_t site, const std::uint64_t* values) {
      runtime::print_line(static_cast<const Launch*>(from)->sites[site], values);
    };
    const auto& kernel = static_cast<const Kernel&>(*request.kernel);
    const source::Plan plan = kernel.program.entries.empty() ? source::Plan{0, launch.extent, launch.group_size, 0}
                                                             : runtime::plan_launch(device_, request);
    launch.group_size = plan.group_size;
    faults_[request.slot] = ir::interpret(kernel.bodies[plan.entry], launch, {{}, plan.groups}, device_.subgroup_size);
    return Progress::done;
  }

  Progress zero(MemoryRange target) override {
    std::memset(address(target), 0, target.size_bytes);
    return Progress::done;
  }

  void upload(MemoryRange target, const std::byte* source) override {
    std::memcpy(address(target), source, target.size_bytes);
  }
  void download(std::byte* target, MemoryRange source) override {
    std::memcpy(target, address(source), source.size_bytes);
  }
  std::unique_ptr<runtime::Marker> mark(runtime::Timing /*timing*/) override { return std::make_unique<Marker>(); }
  void wait_for(runtime::Marker& /*marker*/) override {}
  void finish() override {}

  std::optional<runtime::Fault> collect(std::uint32_t slot, const abi::KernelImage& image) override {
    return runtime::describe_fault(image, std::exchange(faults_[slot], {}));
  }

 private:
  const DeviceInfo& device_;
  std::array<abi::Fault, runtime::slot_count> faults_{};
};

DeviceInfo describe(std::string_view mode) {
  DeviceInfo info = runtime::host_device_info();
  info.id = fmt::format("interpreter{}{}", mode.empty() ? "" : ":", mode);
  info.name = "IR interpreter";
  info.driver = "reference semantics";
  info.kind = DeviceKind::simulator;
  info.compute_units = 1;
  info.subgroup_size = mode == "gpu" ? 32 : 8;
  info.capabilities.host_memory = false;
  info.capabilities.resident_kernels = true;
  return info;
}

class Backend final : public runtime::DiscreteBackend {
 public:
  explicit Backend(std::string_view mode) : DiscreteBackend(describe(mode)), mode_(mode) {}

  std::unique_ptr<runtime::Queue> create_queue() override { return std::make_unique<Queue>(info()); }
  runtime::Memory allocate(std::size_t size_bytes) override {
    return operator new(size_bytes, alignment, std::nothrow);
  }
  void free(runtime::Memory memory) noexcept override { operator delete(memory, alignment); }

  runtime::Pinned allocate_pinned(std::size_t size_bytes) override {
    void* memory = operator new(size_bytes, alignment);
    return {memory, static_cast<std::byte*>(memory)};
  }
  void free_pinned(runtime::Pinned pinned) noexcept override { free(pinned.memory); }

  std::unique_ptr<runtime::LoadedKernel> load(const abi::KernelImage& image, runtime::Version version) override {
    auto kernel = std::make_unique<Kernel>();
    kernel->max_group_items = info().limits.group_items;
    kernel->bodies.push_back(
        ir::parse(!mode_.empty() && version == runtime::Version::fast ? image.fast_ir : image.checked_ir));
    if (mode_ == "gpu") {
      source::Target target = source::cuda_target(75);
      target.ptx = false;
      source::Lowered lowered = source::lower(kernel->bodies[0], target);
      kernel->program = std::move(lowered.program);
      kernel->bodies = std::move(lowered.bodies);
    } else {
      kernel->bodies[0] = passes::lower_named_barriers(kernel->bodies[0]);
    }
    for (const ir::Function& body : kernel->bodies) ir::verify(body);
    return kernel;
  }

 private:
  std::string mode_;
};

std::unique_ptr<runtime::Backend> open(std::string_view options) {
  if (options.empty() || options == "fast" || options == "gpu") return std::make_unique<Backend>(options);
  throw Error(ErrorKind::unavailable,
              fmt::format("there is no device 'interpreter:{}'; the options are 'fast' and 'gpu'", options),
              {.device = "interpreter"});
}

}  // namespace

constinit const runtime::Driver driver{
    .name = "interpreter",
    .may_have_gpu = [] { return false; },
    .list = [] { return std::vector{describe("")}; },
    .open = open,
};

}  // namespace dc::interpreter
