#pragma once

#include <mutex>

#include "graph/plan.hpp"

namespace dc::graph {

/// A recording, and its plan once that is made. One call at a time.
class Graph {
 public:
  Graph(detail::Target& target, detail::Body body, GraphOptions options);

  void run() { run(storages()); }
  /// With other memory in the place of its own.
  void run(Storages storages);
  void replace(detail::Region original, detail::Region replacement, std::size_t element_bytes);

  Plan& plan();
  Storages storages();
  /// All that a run may do to memory.
  std::vector<runtime::Access> accesses();

  [[nodiscard]] const Recording& recording() const { return recording_; }
  [[nodiscard]] GraphOptions options() const { return options_; }
  [[nodiscard]] runtime::Timeline& timeline() const { return target_->timeline(); }

 private:
  void run(const std::vector<Control>& controls, Storages storages);

  detail::Counted<detail::Target> target_;
  Recording recording_;
  GraphOptions options_;
  std::optional<Plan> plan_;
  std::vector<detail::Storage*> storages_;
};

/// Throws if this thread is recording.
void expect_no_recording();

std::vector<Tuning> tune(Graph& graph);
GraphStats stats_of(Graph& graph);
std::string explain(Graph& graph);
std::string to_graphviz(Graph& graph);

}  // namespace dc::graph
