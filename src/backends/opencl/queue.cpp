#include "backends/opencl/queue.hpp"

#include <fmt/core.h>

#include <cstddef>
#include <numeric>
#include <utility>

#include "runtime/process.hpp"

namespace dc::opencl {
namespace {

using runtime::MemoryRange;
using runtime::Progress;
using source::Pointer;

constexpr Count blocking = 1;
constexpr Count asynchronous = 0;

/// Work that fails after it was queued may have been cut short, so nothing on the device can be trusted.
void check_finished(Status status, const std::string& device) {
  if (status == success) return;
  throw Error(ErrorKind::device_lost, fmt::format("queued work failed on {}, with OpenCL status {}", device, status),
              {.device = device, .driver_code = status});
}

class Marker final : public runtime::Marker {
 public:
  Marker(CommandQueue queue, const std::string& device) : device_(device) {
    check(api().marker(queue, 0, nullptr, &event_), "record an event", device);
    api().flush(queue);  // A failure shows when the event is used.
  }
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() override {
    if (!runtime::exiting() && !runtime::forked()) api().release_event(event_);
  }

  [[nodiscard]] Event event() const { return event_; }

  bool done() override {
    const auto state = get<Status>(api().event_info, event_, ask::event_command_execution_status);
    check_finished(std::min(state, success), device_);
    return state == success;
  }

  void wait() override { check_finished(api().wait(1, &event_), device_); }

  double seconds_since(runtime::Marker& start) override {
    const auto nanoseconds = [](Event event) {
      return get<std::int64_t>(api().event_time, event, ask::profiling_command_end);
    };
    return static_cast<double>(nanoseconds(event_) - nanoseconds(static_cast<Marker&>(start).event_)) * 1e-9;
  }

 private:
  const std::string& device_;
  Event event_ = nullptr;
};

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::DiscreteBackend& backend, Context context, const Description& device)
      : backend_(backend), context_(context), device_(device.info) {
    Status status = success;
    queue_ = api().create_queue(context, device.handle, queue_profiling, &status);
    check(status, "create a queue");
  }

  Progress launch(const runtime::Request& request) override {
    auto& kernel = static_cast<Kernel&>(*request.kernel);
    const source::Interface& interface = kernel.program.interface;
    const source::Plan plan = runtime::plan_launch(device_, request);
    Function function = kernel.functions[plan.entry];
    const auto check_launch = [&](Status status) {
      opencl::check(status, "launch kernel", device_.id, request.image->name);
    };

    const std::lock_guard lock(kernel.arguments_mutex);
    Count next = 1;
    const auto pass = [&](Size size, const void* value) {
      check_launch(api().set_argument(function, next++, size, value));
    };
    const std::span<std::uint64_t> arguments = runtime::argument_words(request, arguments_);
    if (interface.passes_arguments()) pass(arguments.size_bytes(), arguments.data());
    for (const Pointer pointer : interface.pointers) {
      const MemoryRange range = bind(pointer, request);
      const std::uint64_t offset = range.offset_bytes;
      pass(sizeof range.memory, &range.memory);
      pass(sizeof offset, &offset);
    }
    if (kernel.program.group_memory.used()) pass(std::max<Size>(plan.group_memory_bytes, 16), nullptr);

    // Some drivers count items in 32 bits, and some have CUDA's limits on groups.
    const auto& [x, y, z] = plan.group_size;
    for_each_dispatch(
        plan, {INT32_MAX / (x * y * z), 65535, 65535}, [&](const source::Triple& first, const source::Triple& groups) {
          const source::LaunchWords words{request.launch.extent, first, request.launch.shared_bytes};
          const source::Triple& size = plan.group_size;
          const source::Triple items{groups[0] * size[0], groups[1] * size[1], groups[2] * size[2]};
          check_launch(api().set_argument(function, 0, sizeof words, &words));
          check_launch(api().launch(queue_, function, 3, nullptr, items.data(), size.data(), 0, nullptr, nullptr));
        });

    if (interface.has(Pointer::fault))
      download(reinterpret_cast<std::byte*>(&seen_[request.slot]), status(request.slot));
    check_launch(api().flush(queue_));
    if (interface.has(Pointer::log)) {
      runtime::print_log(*request.image, [&](std::span<std::uint64_t> target) {
        check_finished(api().read(queue_, log_, blocking, 0, target.size_bytes(), target.data(), 0, nullptr, nullptr),
                       device_.id);
      });
    }
    return Progress::queued;
  }

  Progress zero(MemoryRange target) override {
    static constexpr std::array<std::uint64_t, 8> zeros{};
    const Size pattern_bytes = std::gcd(target.offset_bytes | target.size_bytes, sizeof zeros);
    check(api().fill(queue_, target.memory, zeros.data(), pattern_bytes, target.offset_bytes, target.size_bytes, 0,
                     nullptr, nullptr),
          "clear memory");
    return Progress::queued;
  }

  void upload(MemoryRange target, const std::byte* source) override {
    check(api().write(queue_, target.memory, asynchronous, target.offset_bytes, target.size_bytes, source, 0, nullptr,
                      nullptr),
          "copy to a buffer");
  }

  void download(std::byte* target, MemoryRange source) override {
    check(api().read(queue_, source.memory, asynchronous, source.offset_bytes, source.size_bytes, target, 0, nullptr,
                     nullptr),
          "copy from a buffer");
  }

  std::unique_ptr<runtime::Marker> mark(runtime::Timing /*timing*/) override {
    return std::make_unique<Marker>(queue_, device_.id);
  }

  void wait_for(runtime::Marker& marker) override {
    Event event = static_cast<Marker&>(marker).event();
    check(api().barrier(queue_, 1, &event, nullptr), "wait for an event");
  }

  void finish() override { check_finished(api().finish(queue_), device_.id); }

  std::optional<runtime::Fault> collect(std::uint32_t slot, const abi::KernelImage& image) override {
    if (seen_ == nullptr || seen_[slot].fault.site == 0) return std::nullopt;
    zero(status(slot));
    return runtime::describe_fault(image, std::exchange(seen_[slot], {}).fault);
  }

 private:
  struct alignas(64) LaunchStatus {
    abi::Fault fault;
    std::uint32_t claim;
  };

  void check(Status status, std::string_view action) const { opencl::check(status, action, device_.id); }

  Memory create_buffer(Size size_bytes, void* contents = nullptr) {
    Status status = success;
    Memory memory =
        api().create_buffer(context_, contents != nullptr ? memory_copy_host : 0, size_bytes, contents, &status);
    check(status, "allocate memory for a launch");
    return memory;
  }

  MemoryRange status(std::uint32_t slot, Size offset = 0) {
    constexpr Size bytes = runtime::slot_count * sizeof(LaunchStatus);
    if (seen_ == nullptr) {
      if (statuses_ == nullptr) statuses_ = create_buffer(bytes);
      zero({statuses_, 0, bytes});
      seen_ = reinterpret_cast<LaunchStatus*>(backend_.allocate_pinned(bytes).data);
      std::uninitialized_value_construct_n(seen_, runtime::slot_count);
    }
    return {statuses_, (slot * sizeof(LaunchStatus)) + offset, sizeof(LaunchStatus) - offset};
  }

  MemoryRange bind(Pointer pointer, const runtime::Request& request) {
    switch (pointer.kind) {
      case Pointer::buffer: return request.roots[pointer.root];
      case Pointer::claim: return status(request.slot, offsetof(LaunchStatus, claim));
      case Pointer::fault: return status(request.slot);
      case Pointer::arguments:
        // The driver keeps the last block for as long as queued work uses it.
        if (block_ != nullptr) api().release_buffer(std::exchange(block_, nullptr));
        block_ = create_buffer(std::span(arguments_).size_bytes(), arguments_.data());
        return {block_};
      case Pointer::meeting:  // OpenCL has no grid barrier.
      case Pointer::log: break;
    }
    if (log_ == nullptr) log_ = create_buffer(source::log_words * sizeof(std::uint64_t));
    zero({log_, 0, sizeof(std::uint64_t)});
    return {log_};
  }

  runtime::DiscreteBackend& backend_;
  Context context_;
  const DeviceInfo& device_;
  CommandQueue queue_;
  std::vector<std::uint64_t> arguments_;

  // Each is made when a kernel first needs it.
  Memory statuses_ = nullptr;
  LaunchStatus* seen_ = nullptr;  ///< The host's copy of each.
  Memory log_ = nullptr;
  Memory block_ = nullptr;
};

}  // namespace

std::unique_ptr<runtime::Queue> create_queue(runtime::DiscreteBackend& backend, Context context,
                                             const Description& device) {
  return std::make_unique<Queue>(backend, context, device);
}

}  // namespace dc::opencl
