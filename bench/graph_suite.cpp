#include <fmt/core.h>

#include <algorithm>

#include <stdexcept>

#include "peers/peers.hpp"
#include "pipelines/pipelines.hpp"
#include "process.hpp"
#include "referee.hpp"
#include "suites.hpp"

namespace bench {
namespace {

constexpr std::string_view one_by_one = "launches";

void run(const dc::Device& device, const Benchmark& benchmark, const Problem& problem, const std::string& name,
         Report& report) {
  std::vector<Contender> all = pipeline_peers_for(device, problem, report);
  all.push_back(our_contender(device, [&problem, on = device]() mutable { problem.pipeline(on); }));
  all.back().name = one_by_one;
  const dc::Graph graph = device.record(problem.pipeline);
  all.push_back(our_contender(device, [&] { graph.run(); }));
  race_and_compare(all, benchmark, problem);

  Result result = result_of(name, device.id(), all, [](const Contender&) { return true; });
  const dc::GraphStats stats = graph.stats();
  result.figures["traffic_saved"] =
      1 - (static_cast<double>(stats.traffic_bytes) / static_cast<double>(stats.unfused_traffic_bytes));
  report.add(std::move(result));
}

/// A hundred small kernels and one wait.
void run_replay(const dc::Device& device, const std::string& name, bool can_fuse, Report& report) {
  constexpr std::size_t items = 256;
  const Floats state(items);
  const Floats other(items);
  const auto steps = [&](dc::Stream& s) { small_steps(s, state, other, can_fuse); };
  const dc::Graph graph = device.record(steps);
  std::vector all{our_contender(device, [&, on = device]() mutable { steps(on); }),
                  our_contender(device, [&] { graph.run(); })};
  all[0].name = one_by_one;
  std::vector<float> expected;
  race(
      all, [&](const Contender&) { state.fill(1e30F); },
      [&](const Contender&) {
        if (!expected.empty() && state.to_vector() != expected) throw std::runtime_error(name + ": the replay differs");
        expected = state.to_vector();
      });
  report.add(result_of(name, device.id(), all, [](const Contender&) { return true; }));
}

/// Each time is from a new process, so a cold one includes loading the compiler.
void run_planning(const dc::Device& device, const Benchmark& benchmark, Report& report) {
  std::array<double, 2> best{1e9, 1e9};
  for (int run = 0; run < 3; ++run) {
    dc::clear_cache();
    for (double& seconds : best) {
      const std::optional<std::string> output =
          output_of({"/usr/bin/env", "DOTCOMPUTE_CACHE_DIR=" + dc::cache_options().folder, own_program(), "--device",
                     device.id(), "--plan", std::string(benchmark.name)});
      if (!output) throw std::runtime_error(fmt::format("planning {} failed", benchmark.name));
      seconds = std::min(seconds, std::stod(*output));
    }
  }
  report.add({fmt::format("graphs/plan/{}/cold", benchmark.name), device.id(), best[0]});
  report.add({fmt::format("graphs/plan/{}/cached", benchmark.name), device.id(), best[1]});
}

}  // namespace

double planning_seconds(const dc::Device& device, std::string_view pipeline) {
  const auto benchmark = std::ranges::find(pipeline_benchmarks(), pipeline, &Benchmark::name);
  if (benchmark == pipeline_benchmarks().end())
    throw std::runtime_error(fmt::format("there is no pipeline '{}'", pipeline));
  Problem problem{.id = benchmark->id, .n = benchmark->small_n};
  benchmark->set_up(problem);
  return seconds_of([&] { std::ignore = device.record(problem.pipeline).stats(); });
}

void run_graphs(const dc::Device& device, Report& report) {
  run_at_each_size("graphs", pipeline_benchmarks(), run, device, report);
  for (const auto& [name, can_fuse] : {std::pair{"graphs/replay/separate", false}, {"graphs/replay/fusable", true}}) {
    if (report.wants(name)) run_replay(device, name, can_fuse, report);
  }
  for (const Benchmark& benchmark : pipeline_benchmarks()) {
    if (report.wants(fmt::format("graphs/plan/{}/", benchmark.name))) run_planning(device, benchmark, report);
  }
}

}  // namespace bench
