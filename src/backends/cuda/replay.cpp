#include "backends/cuda/replay.hpp"

#include <algorithm>

#include "backends/cuda/parameters.hpp"
#include "backends/cuda/queue.hpp"
#include "runtime/process.hpp"

namespace dc::cuda {
namespace {

using source::Pointer;

const source::Interface& interface_of(const runtime::Stage& stage) {
  return static_cast<const Kernel&>(*stage.request.kernel).program.interface;
}

/// A graph has its addresses built in, so all its runs report to one place. Each run clears that first, and afterwards
/// copies it to the host, to a place of its slot's own.
class Replay final : public runtime::Replay {
 public:
  Replay(const PrimaryContext& context, const DeviceInfo& device, Stream stream, runtime::Batch batch)
      : context_(context), device_(device), stream_(stream), stages_(std::move(batch.stages)) {
    for (std::uint32_t i = 0; i < stages_.size(); ++i) {
      if (interface_of(stages_[i]).has(Pointer::fault)) reporting_.push_back(i);
    }
  }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  ~Replay() override {
    if (runtime::exiting() || runtime::forked()) return;
    const PrimaryContext::Scope scope(context_);
    if (graph_ != nullptr) api().destroy_executable(graph_);
    if (reports_ != 0) api().free(reports_);
    if (copies_ != nullptr) api().free_host(copies_);
  }

  runtime::Progress start(std::span<const runtime::Memory> memory, std::uint32_t slot) override {
    const PrimaryContext::Scope scope(context_);
    const std::size_t bytes = reporting_.size() * sizeof(Report);
    if (bytes != 0 && reports_ == 0) check(api().allocate(&reports_, bytes));
    if (bytes != 0 && copies_ == nullptr)
      check(api().allocate_host(&copies_, bytes * runtime::slot_count, host_portable_and_mapped));
    if (graph_ == nullptr || !std::ranges::equal(memory, memory_)) build(memory);

    if (bytes != 0) check(api().set_bytes(reports_, 0, bytes, stream_));
    check(api().launch_graph(graph_, stream_));
    if (bytes != 0) check(api().download(copy_for(slot), reports_, bytes, stream_));
    return runtime::Progress::queued;
  }

  std::vector<runtime::StageFault> collect(std::uint32_t slot) override {
    std::vector<runtime::StageFault> faults;
    for (std::size_t i = 0; i < reporting_.size(); ++i) {
      if (auto fault = runtime::describe_fault(*stages_[reporting_[i]].request.image, copy_for(slot)[i].fault))
        faults.push_back({reporting_[i], std::move(*fault)});
    }
    return faults;
  }

 private:
  struct Report {
    std::uint64_t claim;
    abi::Fault fault;
  };

  void check(Result result) const { context_.check(result, "run a graph"); }

  [[nodiscard]] Report* copy_for(std::uint32_t slot) const {
    return static_cast<Report*>(copies_) + (slot * reporting_.size());
  }

  void build(std::span<const runtime::Memory> memory) {
    Graph draft = nullptr;
    check(api().create_graph(&draft, 0));
    const std::unique_ptr<GraphHandle, Result (*)(Graph)> owner(draft, api().destroy_graph);
    std::vector<GraphNode> nodes(stages_.size());
    std::vector<runtime::MemoryRange> roots;
    Parameters parameters;
    for (std::uint32_t i = 0; i < stages_.size(); ++i) {
      const runtime::Request request = stages_[i].resolve(memory, roots);
      const Address report =
          reports_ + ((std::ranges::lower_bound(reporting_, i) - reporting_.begin()) * sizeof(Report));
      parameters.assign(request, [&](Pointer::Kind kind) {
        return kind == Pointer::claim ? report : report + offsetof(Report, fault);
      });
      const source::Plan plan = runtime::plan_launch(device_, request);
      KernelNode node{static_cast<const Kernel&>(*request.kernel).functions[plan.entry],
                      {},
                      {},
                      static_cast<unsigned>(plan.group_memory_bytes),
                      parameters.list.data(),
                      nullptr};
      std::ranges::copy(plan.groups, node.groups.begin());
      std::ranges::copy(plan.group_size, node.group_size.begin());
      std::vector<GraphNode> after(stages_[i].after.size());
      std::ranges::transform(stages_[i].after, after.begin(), [&](std::uint32_t stage) { return nodes[stage]; });
      check(api().add_kernel_node(&nodes[i], draft, after.empty() ? nullptr : after.data(), after.size(), &node));
    }
    ExecutableGraph built = nullptr;
    check(api().instantiate(&built, draft, 0));
    // The driver keeps the old one until its runs are done.
    if (ExecutableGraph old = std::exchange(graph_, built)) api().destroy_executable(old);
    memory_.assign(memory.begin(), memory.end());
  }

  const PrimaryContext& context_;
  const DeviceInfo& device_;
  Stream stream_;
  std::vector<runtime::Stage> stages_;
  std::vector<std::uint32_t> reporting_;  ///< The stages that can fault.

  ExecutableGraph graph_ = nullptr;
  std::vector<runtime::Memory> memory_;  ///< What it was built for.
  Address reports_ = 0;
  void* copies_ = nullptr;
};

class Replayer final : public runtime::Replayer {
 public:
  Replayer(const PrimaryContext& context, const DeviceInfo& device) : context_(context), device_(device) {}

  /// Not one that needs the host around its launch, or several dispatches.
  [[nodiscard]] bool takes(const runtime::Stage& stage) const override {
    const source::Interface& interface = interface_of(stage);
    return !interface.has(Pointer::log) && !interface.has(Pointer::meeting) && !interface.has(Pointer::arguments) &&
           std::ranges::equal(runtime::plan_launch(device_, stage.request).groups, most_groups, std::less_equal());
  }

  [[nodiscard]] bool runs_bands() const override { return false; }

  std::unique_ptr<runtime::Replay> prepare(runtime::Queue& queue, runtime::Batch batch) override {
    return std::make_unique<Replay>(context_, device_, stream_of(queue), std::move(batch));
  }

 private:
  const PrimaryContext& context_;
  const DeviceInfo& device_;
};

}  // namespace

std::unique_ptr<runtime::Replayer> create_replayer(const PrimaryContext& context, const DeviceInfo& device) {
  return std::make_unique<Replayer>(context, device);
}

}  // namespace dc::cuda
