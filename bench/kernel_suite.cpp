#include <optional>

#include "peers/peers.hpp"
#include "referee.hpp"
#include "suites.hpp"

namespace bench {
namespace {

constexpr std::string_view ours_on_one_thread = "dotcompute on one thread";

constexpr std::string_view ours_tuned = "tuned";

/// A graph keeps what was tuned for it, while plain launches forget that with the cache. Empty if there is no choice.
std::optional<Contender> tuned_contender(const dc::Device& device, const Problem& problem) {
  const dc::Graph graph = device.record([&](dc::Stream& s) { problem.launch(s, Math::strict); }, {.fuse = false});
  const dc::Tuning tuning = graph.tune().back();
  dc::clear_cache();
  if (tuning.candidates.size() == 1) return std::nullopt;
  Contender contender = our_contender(device, [graph] { graph.run(); });
  contender.name = ours_tuned;
  contender.variant = tuning.candidates[tuning.best].name;
  return contender;
}

std::vector<Contender> contenders_for(const dc::Device& device, const Benchmark& benchmark, const Problem& problem,
                                      bool with_one_thread, Report& report) {
  const bool with_fast_math = (benchmark.traits & uses_math) != 0;
  std::vector<Contender> all = peers_for(device, problem, (benchmark.traits & streaming) != 0, report);
  std::erase_if(all, [&](const Contender& peer) {
    return (peer.fast_math && !with_fast_math) || (peer.name == "scalar" && !with_one_thread);
  });
  const auto add_ours = [&](const dc::Device& on, Math math) -> Contender& {
    return all.emplace_back(our_contender(on, [&problem, on, math] { problem.launch(on, math); }));
  };
  add_ours(device, Math::strict);
  if (with_fast_math) add_ours(device, Math::fast).fast_math = true;
  if (with_one_thread)
    add_ours(dc::Device::open("cpu:threads=1," + device.info().driver), Math::strict).name = ours_on_one_thread;
  return all;
}

void run(const dc::Device& device, const Benchmark& benchmark, const Problem& problem, const std::string& name,
         Report& report) {
  const bool with_one_thread =
      device.info().kind == dc::DeviceKind::cpu && (benchmark.traits & compute_bound) != 0 && name.ends_with("large");
  std::vector<Contender> all = contenders_for(device, benchmark, problem, with_one_thread, report);

  const std::optional<Contender> tuned = tuned_contender(device, problem);
  if (tuned) all.push_back(*tuned);
  race_and_compare(all, benchmark, problem);

  const auto is_single = [](const Contender& c) { return c.name == "scalar" || c.name == ours_on_one_thread; };
  report.add(result_of(name, device.id(), all, [&](const Contender& c) { return !is_single(c) && !c.fast_math; }));
  if ((benchmark.traits & uses_math) != 0) {
    const auto counts = [&](const Contender& c) {
      return !is_single(c) && c.name != ours_tuned && (c.name != ours || c.fast_math);
    };
    report.add(result_of(name + "/fast_math", device.id(), all, counts));
  }
  if (with_one_thread) report.add(result_of(name + "/one_thread", device.id(), all, is_single, ours_on_one_thread));
}

}  // namespace

Contender our_contender(const dc::Device& device, const std::function<void()>& launch) {
  const bool waits_for_each = device.info().kind != dc::DeviceKind::gpu;
  return {.name = std::string(ours), .variant = {}, .run = [=](int count) {
            for (int i = 1; i <= count; ++i) {
              launch();
              if (waits_for_each || i == count) device.wait();
            }
          }};
}

void run_kernels(const dc::Device& device, Report& report) {
  run_at_each_size("kernels", benchmarks(), run, device, report);
}

}  // namespace bench
