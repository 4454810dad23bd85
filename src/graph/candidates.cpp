// Tunes one of the user's own parameters, with a graph for each candidate.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "graph/graph.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/tuning/records.hpp"
#include "runtime/tuning/trials.hpp"

namespace dc::graph {
namespace {

/// The kernels of a recording and the classes of their sizes.
std::string signature_of(const Recording& recording) {
  std::string text;
  for (const Segment& segment : recording.segments) {
    for (const Step& step : segment)
      text += fmt::format(
          "{} ", fmt::join(runtime::signature_of({step.code.image, nullptr, nullptr, step.shape, {}, false, 0}), " "));
  }
  return text;
}

void expect_only_launches(const Recording& recording) {
  walk(recording.controls, [](const Control& control) {
    if (control.kind != Control::Kind::host) return;
    throw Error(
        ErrorKind::conflict,
        fmt::format("the host step at {} cannot be tuned, since it would work on the real buffers", control.place));
  });
}

void race(Tuning& report, std::span<std::optional<Graph>> graphs, runtime::Timeline& timeline) {
  std::vector<runtime::Access> accesses;
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    std::optional<Graph>& graph = graphs[i];
    if (graph && !runtime::passes(report.candidates[i],
                                  [&] { std::ranges::copy(graph->accesses(), std::back_inserter(accesses)); }))
      graph.reset();
  }
  const runtime::Copies copies(accesses);
  const runtime::Trials trials(timeline, copies);
  std::vector<runtime::Trials::Run> runs;
  std::vector<std::size_t> field;
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    std::optional<Graph>& graph = graphs[i];
    if (!graph) continue;
    std::vector<detail::Storage*> scratch;
    for (detail::Storage* storage : graph->storages()) scratch.push_back(copies.of(storage));
    runtime::Trials::Run run = [own = &*graph, scratch] { own->run(scratch); };
    if (!runtime::passes(report.candidates[i], [&] { trials.try_out(run); })) continue;
    runs.push_back(std::move(run));
    field.push_back(i);
  }
  if (field.empty()) {
    std::string reasons;
    for (const Tuning::Candidate& candidate : report.candidates)
      reasons += fmt::format("\n{}: {}", candidate.name, candidate.skipped);
    throw Error(ErrorKind::invalid_argument,
                fmt::format("cannot tune '{}': no candidate runs{}", report.name, reasons));
  }
  const std::vector<double> seconds = trials.race(runs);
  for (std::size_t i = 0; i < field.size(); ++i) report.candidates[field[i]].seconds = seconds[i];
  report.best = field[std::ranges::min_element(seconds) - seconds.begin()];
}

}  // namespace
}  // namespace dc::graph

dc::Tuning dc::detail::choose_candidate(Target& target, std::string_view name, std::size_t count,
                                        std::span<const std::byte> identity, Callback<Stream&, std::size_t> body) {
  target.expect_live("tune");
  Tuning report{std::string(name)};
  std::string key = fmt::format("{}\n{:?}\n{:02x}", runtime::tuning_key(target.timeline().device_info()), name,
                                fmt::join(identity, ""));
  std::vector<std::optional<graph::Graph>> graphs(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto record = [&](Stream& stream) { body(stream, i); };
    runtime::passes(report.candidates.emplace_back(Tuning::Candidate{fmt::format("candidate {}", i)}), [&] {
      const graph::Recording& recording =
          graphs[i].emplace(target, Body(record), GraphOptions{.fuse = false}).recording();
      graph::expect_only_launches(recording);
      key += graph::signature_of(recording);
    });
    key += '\n';
  }
  if (const std::optional<std::string> known = runtime::cache_load(key)) {
    std::from_chars(known->data(), known->data() + known->size(), report.best);
    report.was_known = report.best < count;
  }
  if (report.was_known) return report;
  graph::race(report, graphs, target.timeline());
  runtime::cache_store(key, std::to_string(report.best));
  return report;
}
