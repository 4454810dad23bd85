#include <fmt/format.h>

#include <algorithm>

#include "graph/graph.hpp"

namespace dc::graph {
namespace {

std::string bytes_text(std::size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1000 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.3g} {}", value, units[unit]);
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

class Explainer {
 public:
  explicit Explainer(Graph& graph) : graph_(graph), plan_(graph.plan()) {}

  std::string run() {
    const GraphStats stats = stats_of(graph_);
    line(0, fmt::format("A graph of {} on {} runs as {} in {}.", counted(stats.launches, "launch", "launches"),
                        graph_.timeline().device_info().id, counted(stats.kernels, "kernel", "kernels"),
                        counted(stats.passes, "pass", "passes")));
    line(0, fmt::format("It moves about {} instead of {}, and its own buffers take {} instead of {}.",
                        bytes_text(stats.traffic_bytes), bytes_text(stats.unfused_traffic_bytes),
                        bytes_text(stats.temporary_bytes), bytes_text(stats.unfused_temporary_bytes)));
    if (!graph_.options().fuse) line(0, "Fusion is turned off.");
    if (!plan_.limit.empty()) line(0, fmt::format("Its kernels run unfused: {}.", plan_.limit));
    explain(graph_.recording().controls, 0);
    return std::move(text_);
  }

 private:
  void line(std::size_t depth, std::string_view words) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth, words); }

  void explain(const std::vector<Control>& controls, std::size_t depth) {
    for (const Control& control : controls) {
      switch (control.kind) {
        case Control::Kind::launches: explain(plan_.drafts[control.segment], depth); break;
        case Control::Kind::host:
          line(depth, fmt::format("host step at {}, which nothing fuses across", control.place));
          break;
        case Control::Kind::branch: line(depth, fmt::format("when at {}", control.place)); break;
        case Control::Kind::loop: line(depth, fmt::format("repeat_while at {}", control.place)); break;
      }
      explain(control.body, depth + 1);
      if (!control.otherwise.empty()) line(depth, "otherwise");
      explain(control.otherwise, depth + 1);
    }
  }

  void explain(const Draft& draft, std::size_t depth) {
    for (const Pass& pass : draft.passes) {
      if (pass.bands)
        line(depth, fmt::format("fused in {} bands, each of which stays in the cache", pass.bands->count));
      for (const Stage& stage : pass.stages) explain(draft, pass, stage, depth + (pass.bands ? 1 : 0));
    }
    for (const std::uint32_t step : draft.removed)
      line(depth, fmt::format("left out: {}, as nothing reads what it writes", draft.labels[step]));
  }

  void explain(const Draft& draft, const Pass& pass, const Stage& stage, std::size_t depth) {
    line(depth, fmt::format("kernel {}: {}", ++kernels_, draft.all_labels(stage)));
    for (const std::string& deed : stage.deeds) line(depth + 1, deed);
    bool has_window = false;
    for (std::size_t root = 0; root < stage.uses.size(); ++root) {
      if (!stage.uses[root].written || std::ranges::count(pass.windows, stage.uses[root].binding.buffer) == 0) continue;
      line(depth + 1, fmt::format("only a band of '{}' is ever kept", stage.kernel->code->roots[root].name));
      has_window = true;
    }
    constexpr std::array words{"not fused", "not merged", "stores its results", "not tiled", "not in bands"};
    for (const auto& [way, refusal] : stage.refusals) {
      const auto& [why, partner] = refusal;
      if ((way == Way::recompute && has_window) || (partner && std::ranges::binary_search(stage.steps, *partner)))
        continue;
      line(depth + 1, fmt::format("{}{}, as {}", words[static_cast<std::size_t>(way)],
                                  partner ? " with " + draft.labels[*partner] : "", why));
    }
  }

  Graph& graph_;
  const Plan& plan_;
  std::string text_;
  std::size_t kernels_ = 0;
};

}  // namespace

GraphStats stats_of(Graph& graph) {
  const Plan& plan = graph.plan();
  GraphStats stats;
  std::set<std::uint32_t> homes;
  for (const Draft& draft : plan.drafts) {
    stats.launches += draft.steps.size();
    stats.passes += draft.passes.size();
    for (const std::size_t bytes : draft.traffic_bytes) stats.unfused_traffic_bytes += bytes;
    for (const Pass& pass : draft.passes) {
      stats.kernels += pass.stages.size();
      stats.traffic_bytes += traffic_of(pass);
      for (const Stage& stage : pass.stages) {
        for (const Use& use : stage.uses) {
          if (use.is_bound() && std::ranges::count(pass.windows, use.binding.buffer) == 0)
            homes.insert(plan.buffers[use.binding.buffer].home);
        }
      }
    }
  }
  for (std::uint32_t buffer = 0; buffer < plan.buffers.size(); ++buffer) {
    const bool is_recorded = buffer < plan.is_owned.size();
    if (is_recorded && !plan.is_owned[buffer]) continue;
    if (is_recorded) stats.unfused_temporary_bytes += plan.buffers[buffer].size_bytes;
    if (homes.contains(buffer)) stats.temporary_bytes += plan.buffers[buffer].size_bytes;
  }
  return stats;
}

std::string explain(Graph& graph) { return Explainer(graph).run(); }

}  // namespace dc::graph
