#include "backends/cuda/queue.hpp"

#include <bit>
#include <utility>

#include "backends/cuda/parameters.hpp"
#include "runtime/process.hpp"

namespace dc::cuda {
namespace {

using runtime::MemoryRange;
using runtime::Progress;
using source::Pointer;

class Marker final : public runtime::Marker {
 public:
  Marker(const PrimaryContext& context, runtime::Timing timing) : context_(context) {
    context.call("create an event", api().create_event, &event_,
                 timing == runtime::Timing::on ? 0 : event_disable_timing);
  }
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() override {
    if (!runtime::exiting() && !runtime::forked()) api().destroy_event(event_);
  }

  [[nodiscard]] Event event() const { return event_; }

  bool done() override {
    const PrimaryContext::Scope scope(context_);
    const Result result = api().query_event(event_);
    if (result != not_ready) context_.check(result, "finish the queued work");
    return result == success;
  }

  void wait() override { context_.call("finish the queued work", api().synchronize_event, event_); }

  double seconds_since(runtime::Marker& start) override {
    float milliseconds = 0;
    context_.call("time an event", api().elapsed_ms, &milliseconds, static_cast<Marker&>(start).event_, event_);
    return milliseconds / 1000.0;
  }

 private:
  const PrimaryContext& context_;
  Event event_ = nullptr;
};

/// A fault goes straight to mapped host memory, so that a launch without one costs no copy. Which item came first is
/// settled in device memory, where atomics are quick.
class Queue final : public runtime::Queue {
 public:
  Queue(const PrimaryContext& context, const DeviceInfo& device) : context_(context), device_(device) {
    context.call("create a stream", api_.create_stream, &stream_, stream_non_blocking);
  }

  [[nodiscard]] Stream stream() const { return stream_; }

  Progress launch(const runtime::Request& request) override {
    const auto& kernel = static_cast<const Kernel&>(*request.kernel);
    const source::Interface& interface = kernel.program.interface;
    const source::Plan plan = runtime::plan_launch(device_, request);
    const PrimaryContext::Scope scope(context_);

    parameters_.assign(request, [&](Pointer::Kind kind) { return bind(kind, request.slot); });

    for_each_dispatch(plan, most_groups, [&](const source::Triple& first, const source::Triple& groups) {
      parameters_.words.first_group = first;
      const auto& [x, y, z] = plan.group_size;
      const auto call = [&](auto launch, auto... rest) {
        return launch(kernel.functions[plan.entry], groups[0], groups[1], groups[2], x, y, z, plan.group_memory_bytes,
                      stream_, parameters_.list.data(), rest...);
      };
      const bool together = interface.has(Pointer::meeting) && groups != source::Triple{1, 1, 1};
      context_.check(together ? call(api_.launch_cooperative) : call(api_.launch, nullptr), "launch kernel",
                     request.image->name);
    });
    if (interface.has(Pointer::log)) {
      runtime::print_log(*request.image, [&](std::span<std::uint64_t> target) {
        context_.check(api_.download(target.data(), log_, target.size_bytes(), stream_), "read what was printed");
        finish();
      });
    }
    return Progress::queued;
  }

  Progress zero(MemoryRange target) override {
    zero(address(target), target.size_bytes);
    return Progress::queued;
  }

  void upload(MemoryRange target, const std::byte* source) override {
    context_.call("copy to a buffer", api_.upload, address(target), source, target.size_bytes, stream_);
  }

  void download(std::byte* target, MemoryRange source) override {
    context_.call("copy from a buffer", api_.download, target, address(source), source.size_bytes, stream_);
  }

  std::unique_ptr<runtime::Marker> mark(runtime::Timing timing) override {
    auto marker = std::make_unique<Marker>(context_, timing);
    context_.call("record an event", api_.record_event, marker->event(), stream_);
    return marker;
  }

  void wait_for(runtime::Marker& marker) override {
    context_.call("wait for an event", api_.stream_wait, stream_, static_cast<Marker&>(marker).event(), 0U);
  }

  void finish() override { context_.call("finish the queued work", api_.synchronize_stream, stream_); }

  std::optional<runtime::Fault> collect(std::uint32_t slot, const abi::KernelImage& image) override {
    if (faults_ == nullptr || faults_[slot].site == 0) return std::nullopt;
    zero(claim(slot), sizeof(std::uint32_t));
    return runtime::describe_fault(image, std::exchange(faults_[slot], {}));
  }

 private:
  void zero(Address target, std::size_t size_bytes) {
    context_.call("clear memory", api_.set_bytes, target, 0, size_bytes, stream_);
  }

  Address allocate(std::size_t size_bytes) {
    Address memory = 0;
    context_.check(api_.allocate(&memory, size_bytes), "allocate memory for a launch");
    return memory;
  }

  [[nodiscard]] Address claim(std::uint32_t slot) const { return claims_ + (slot * sizeof(std::uint32_t)); }

  void prepare_for_faults() {
    if (faults_ != nullptr) return;
    if (claims_ == 0) claims_ = allocate(runtime::slot_count * sizeof(std::uint32_t));
    zero(claims_, runtime::slot_count * sizeof(std::uint32_t));
    void* memory = nullptr;
    context_.check(api_.allocate_host(&memory, runtime::slot_count * sizeof(abi::Fault), host_portable_and_mapped),
                   "allocate pinned memory");
    context_.check(api_.mapped_address(&mapped_faults_, memory, 0), "map pinned memory");
    faults_ = static_cast<abi::Fault*>(memory);
    std::uninitialized_value_construct_n(faults_, runtime::slot_count);
  }

  /// The stream runs in order, so one block serves every launch.
  Address upload_arguments() {
    const std::size_t bytes = std::span(parameters_.arguments).size_bytes();
    if (bytes > block_bytes_) {
      finish();
      const Address larger = allocate(std::bit_ceil(bytes));
      if (block_ != 0) api_.free(block_);
      block_ = larger;
      block_bytes_ = std::bit_ceil(bytes);
    }
    // A copy from pageable memory has read its source when it returns.
    context_.check(api_.upload(block_, parameters_.arguments.data(), bytes, stream_), "copy a kernel's arguments");
    return block_;
  }

  Address bind(Pointer::Kind kind, std::uint32_t slot) {
    switch (kind) {
      case Pointer::buffer: return 0;
      case Pointer::arguments: return upload_arguments();
      case Pointer::claim: prepare_for_faults(); return claim(slot);
      case Pointer::fault: return mapped_faults_ + (slot * sizeof(abi::Fault));
      case Pointer::meeting:
        if (meeting_ == 0) zero(meeting_ = allocate(sizeof(std::uint32_t)), sizeof(std::uint32_t));
        return meeting_;
      case Pointer::log: break;
    }
    if (log_ == 0) log_ = allocate(source::log_words * sizeof(std::uint64_t));
    zero(log_, sizeof(std::uint64_t));
    return log_;
  }

  const Api& api_ = api();
  const PrimaryContext& context_;
  const DeviceInfo& device_;
  Stream stream_ = nullptr;

  // Each is made when a kernel first needs it.
  Address claims_ = 0;
  abi::Fault* faults_ = nullptr;
  Address mapped_faults_ = 0;
  Address log_ = 0;
  Address meeting_ = 0;
  Address block_ = 0;
  std::size_t block_bytes_ = 0;

  Parameters parameters_;  ///< Kept so that a launch allocates nothing.
};

}  // namespace

std::unique_ptr<runtime::Queue> create_queue(const PrimaryContext& context, const DeviceInfo& device) {
  return std::make_unique<Queue>(context, device);
}

Stream stream_of(runtime::Queue& queue) { return static_cast<Queue&>(queue).stream(); }

}  // namespace dc::cuda
