// The members of `dc::Graph`.
#include <algorithm>
#include <bit>

#include "graph/graph.hpp"

namespace dc {
namespace detail {

struct GraphState {
  graph::Graph graph;
  /// Runs share the temporaries, so they must not interleave. A host step may ask its own graph to explain itself.
  std::recursive_mutex mutex{};
  bool is_running = false;
  std::atomic<std::size_t> count{1};
};

void retain(GraphState* graph) noexcept {
  if (graph != nullptr) ++graph->count;
}

void release(GraphState* graph) noexcept {
  if (graph != nullptr && --graph->count == 0 && !runtime::forked()) delete graph;
}

Graph record(Target& target, Body body, GraphOptions options) { return Graph(new GraphState{{target, body, options}}); }

void check_copy(Region target, Region source, std::size_t element_bytes) {
  if (source.size_bytes != target.size_bytes)
    throw_size_mismatch("copy", source.size_bytes / element_bytes, target.size_bytes / element_bytes);
  const auto range = [](Region region) {
    return runtime::Range{region.offset_bytes, region.offset_bytes + region.size_bytes};
  };
  if (target.storage == source.storage && range(target).overlaps(range(source)))
    throw Error(ErrorKind::invalid_argument, "copy: the source and the target overlap; copy through a third buffer");
}

}  // namespace detail

namespace {

/// Has a graph to itself.
class Held {
 public:
  enum Purpose : std::uint8_t { to_look, to_use };

  Held(const detail::Counted<detail::GraphState>& state, Purpose purpose) : owner_(state), purpose_(purpose) {
    runtime::throw_if_forked();
    if (state.operator->() == nullptr)
      throw Error(ErrorKind::invalid_argument, "this graph is empty; assign it the result of record() first");
    lock_ = std::unique_lock(state->mutex);
    if (purpose == to_use && std::exchange(state->is_running, true))
      throw Error(ErrorKind::conflict,
                  "a host step cannot run, tune or change its own graph; use repeat_while, or do that after the run");
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { owner_->is_running &= purpose_ == to_look; }

  [[nodiscard]] graph::Graph& graph() const { return owner_->graph; }

 private:
  detail::Counted<detail::GraphState> owner_;
  Purpose purpose_;
  std::unique_lock<std::recursive_mutex> lock_;
};

KernelProperties properties_of(const runtime::Stage& launch, runtime::DeviceState& device) {
  constexpr std::size_t usual_group_items = 256;
  const runtime::Request request = launch.without_roots();
  const abi::KernelImage& image = *request.image;
  const std::size_t items = fusion::volume(request.launch.group_size);
  const std::size_t most =
      request.kernel != nullptr ? request.kernel->max_group_items : device.info().limits.group_items;
  KernelProperties properties{
      .name = image.name,
      .group_items = items,
      .max_group_items = most,
      .best_group_items = std::bit_floor(std::min(most, usual_group_items)),
      .subgroup_size = device.info().subgroup_size,
      .group_memory_bytes = image.group_bytes + (image.group_bytes_per_item * items) + request.launch.shared_bytes,
      .private_memory_bytes = image.private_bytes};
  device.backend->inspect(request, properties);
  return properties;
}

}  // namespace

void Graph::run() const { Held(state_, Held::to_use).graph().run(); }

void Graph::replace(detail::Region original, detail::Region replacement, std::size_t element_bytes) const {
  Held(state_, Held::to_use).graph().replace(original, replacement, element_bytes);
}

std::vector<Tuning> Graph::tune() const { return graph::tune(Held(state_, Held::to_use).graph()); }

std::string Graph::explain() const { return graph::explain(Held(state_, Held::to_look).graph()); }

std::string Graph::graphviz() const { return graph::to_graphviz(Held(state_, Held::to_look).graph()); }

GraphStats Graph::stats() const { return graph::stats_of(Held(state_, Held::to_look).graph()); }

std::vector<KernelProperties> Graph::kernels() const {
  const Held held(state_, Held::to_look);
  std::vector<KernelProperties> all;
  for (const graph::Plan::Part& part : held.graph().plan().parts) {
    for (const runtime::Stage& launch : part.launches)
      all.push_back(properties_of(launch, held.graph().timeline().device()));
  }
  return all;
}

}  // namespace dc
