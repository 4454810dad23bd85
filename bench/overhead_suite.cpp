#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "peers/peers.hpp"
#include "problems.hpp"
#include "process.hpp"
#include "suites.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

std::string sibling(std::string_view program) { return fs::path(own_program()).replace_filename(program); }

struct Start {
  double seconds;
  double overhead_bytes;
};

/// The quickest of several new processes, the first of which warms the cache.
Start start_of(const std::string& device) {
  Start best{1e9, 0};
  for (int run = 0; run < 7; ++run) {
    const std::chrono::duration<double> begin = std::chrono::steady_clock::now().time_since_epoch();
    const std::optional<std::string> output = output_of({sibling("dotcompute-first-result"), device});
    if (!output) throw std::runtime_error("dotcompute-first-result failed on " + device);
    std::size_t used = 0;
    best.seconds = std::min(best.seconds, std::stod(*output, &used) - begin.count());
    best.overhead_bytes = std::stod(output->substr(used));
  }
  return best;
}

void run_launch(const dc::Device& device, Report& report) {
  Problem problem{.id = id_triad, .n = 256};
  benchmarks()[id_triad].set_up(problem);
  std::vector<Contender> all = launch_peers_for(device, problem, report);
  all.push_back({.name = std::string(ours), .variant = {}, .run = [&](int count) {
                   for (int i = 0; i < count; ++i) {
                     problem.launch(device, Math::strict);
                     device.wait();
                   }
                 }});
  race(all);
  report.add(result_of("kernels/launch", device.id(), all, [](const Contender&) { return true; }));
}

void run_start(const dc::Device& device, Report& report) {
  const Start start = start_of(device.id());
  Result result{"kernels/start", device.id(), start.seconds};
  if (device.info().kind == dc::DeviceKind::cpu) result.figures["overhead_bytes"] = start.overhead_bytes;
  if (is_cuda(device)) result.peers["driver"] = {start_of("cuda-driver").seconds};
  report.add(result);
}

/// A loop that makes a temporary of a changing size for each launch, and never waits.
void run_pool(const dc::Device& device, Report& report) {
  constexpr int launches = 2000;
  const Floats in(1 << 16);
  triad(device, in, in, Floats(in.size()));
  device.trim_pool();
  const dc::PoolStats before = device.pool_stats();
  const double seconds = seconds_of([&] {
    for (int i = 0; i < launches; ++i) triad(device, in, in, Floats(in.size() - (i * 7919 % 50'000)));
    device.wait();
  });
  const dc::PoolStats after = device.pool_stats();
  const dc::PoolStats loop{.requests = after.requests - before.requests,
                           .driver_allocations = after.driver_allocations - before.driver_allocations};
  report.add({"kernels/pool", device.id(), seconds / launches, {}, {{"hit_rate", loop.hit_rate()}}});
}

std::optional<double> compile_seconds(const fs::path& file) {
  double best = 1e9;
  for (int run = 0; run < 3; ++run) {
    bool compiled = false;
    best = std::min(best, seconds_of([&] {
                      compiled = output_of({sibling("dotcompute-c++"), "-O2", "-w", "-I", BENCH_SOURCE_DIR, "-c",
                                            "-xc++", file, "-o", "/dev/null"})
                                     .has_value();
                    }));
    if (!compiled) return std::nullopt;
  }
  return best;
}

}  // namespace

void run_overheads(const dc::Device& device, Report& report) {
  if (report.wants("kernels/launch")) run_launch(device, report);
  if (report.wants("kernels/start")) run_start(device, report);
  if (report.wants("kernels/pool")) run_pool(device, report);
}

void run_compile_times(Report& report) {
  if (!report.wants("kernels/compile/")) return;
  const fs::path sources = BENCH_SOURCE_DIR;
  const std::optional<double> header = compile_seconds(sources / "../include/dotcompute/dotcompute.hpp");
  if (!header) {
    report.left_out("compile times", "they need dotcompute-c++, Clang 19 and the benchmark's sources");
    return;
  }
  report.add({"kernels/compile/header", "host", *header});
  // A kernel's time is what its file takes beyond the headers, for all instruction sets and with its host code.
  const double includes = compile_seconds(sources / "kernels/kernels.hpp").value();
  for (const Benchmark& benchmark : benchmarks()) {
    const std::string name = fmt::format("kernels/compile/{}", benchmark.name);
    if (!report.wants(name)) continue;
    const double file = compile_seconds(sources / fmt::format("kernels/{}.cpp", benchmark.name)).value();
    report.add({name, "host", (file - includes) / ((benchmark.traits & uses_math) != 0 ? 2 : 1)});
  }
}

}  // namespace bench
