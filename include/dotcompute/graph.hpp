// Work that is recorded once and run many times. docs/graphs.md is the manual.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/counted.hpp"
#include "dotcompute/kernel_properties.hpp"
#include "dotcompute/tuning.hpp"

namespace dc {

namespace detail {

struct GraphState;
// Both accept null.
void retain(GraphState* graph) noexcept;
void release(GraphState* graph) noexcept;

}  // namespace detail

struct GraphOptions {
  /// Without it, each launch runs as it was recorded, and each buffer has memory of its own.
  bool fuse = true;
};

/// The body of a branch or a loop counts once. Traffic is worked out from the kernels' accesses, as if no buffer stayed
/// in a cache from one pass over it to the next.
struct GraphStats {
  std::size_t launches = 0;  ///< As recorded.
  std::size_t kernels = 0;   ///< As run.
  std::size_t passes = 0;    ///< Over memory. Kernels that run in bands make one.
  std::size_t traffic_bytes = 0;
  std::size_t unfused_traffic_bytes = 0;
  std::size_t temporary_bytes = 0;  ///< Of the buffers that only the graph holds.
  std::size_t unfused_temporary_bytes = 0;
};

/// What `Stream::record` returns. Copies refer to the same graph, which keeps its buffers alive. The first call of any
/// member plans it and compiles what it fuses.
class Graph {
 public:
  /// Its members throw until a graph is assigned to it.
  Graph() : state_(nullptr) {}
  /// Takes over a count.
  explicit Graph(detail::GraphState* state) : state_(state) {}

  /// Gives the results and faults of the recorded launches, as if they were made now on the stream that recorded them.
  /// It blocks only at a host step, a branch or a loop.
  void run() const;

  /// Later runs use `replacement` wherever the recording used `original`. Both are whole buffers of one size, and the
  /// graph does not use the replacement yet.
  template <class T>
  void replace(const Buffer<T>& original, const Buffer<T>& replacement) const {
    replace(original.region(), replacement.region(), sizeof(T));
  }

  /// What fused, what did not and why, with source lines.
  [[nodiscard]] std::string explain() const;
  /// The kernels and the buffers between them, in Graphviz's language.
  [[nodiscard]] std::string graphviz() const;
  [[nodiscard]] GraphStats stats() const;
  /// In the order that they run.
  [[nodiscard]] std::vector<KernelProperties> kernels() const;

  /// Tunes each kernel as `Stream::tune` does, and from then on runs the winners.
  std::vector<Tuning> tune() const;  // NOLINT(modernize-use-nodiscard): the report is optional.

 private:
  void replace(detail::Region original, detail::Region replacement, std::size_t element_bytes) const;

  detail::Counted<detail::GraphState> state_;
};

}  // namespace dc
