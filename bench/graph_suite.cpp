#include "peers/peers.hpp"
#include "referee.hpp"
#include "suites.hpp"

namespace bench {
namespace {

/// Our contender launches the stages one by one.
Contender our_pipeline(const dc::Device& device, const Problem& problem) {
  return our_contender(device, [&problem, on = device]() mutable { problem.pipeline(on); });
}

void run(const dc::Device& device, const Benchmark& benchmark, const Problem& problem, const std::string& name,
         Report& report) {
  std::vector<Contender> all = pipeline_peers_for(device, problem, report);
  all.push_back(our_pipeline(device, problem));
  race_and_compare(all, benchmark, problem);
  report.add(result_of(name, device.id(), all, [](const Contender&) { return true; }));
}

}  // namespace

void run_graphs(const dc::Device& device, Report& report) {
  run_at_each_size("graphs", pipeline_benchmarks(), run, device, report);
}

}  // namespace bench
