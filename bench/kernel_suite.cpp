#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "peers/peers.hpp"
#include "problems.hpp"
#include "suites.hpp"

namespace bench {
namespace {

constexpr std::string_view ours_on_one_thread = "dotcompute on one thread";

/// Holds every contender to the results of the first.
class Referee {
 public:
  Referee(const Benchmark& benchmark, const Problem& problem) : benchmark_(benchmark), problem_(problem) {}

  void clear_outputs() const {
    for (const Array& array : problem_.arrays) {
      if (array.result) std::ranges::fill(array.bytes(), std::byte{0});
    }
  }

  void check(const Contender& contender) {
    if (!contender.has_results) return;
    if (contender.fetch) contender.fetch();
    std::size_t index = 0;
    for (const Array& array : problem_.arrays) {
      if (!array.result) continue;
      if (index == expected_.size()) {
        expected_.push_back(array.result());
        first_ = contender.name;
      } else {
        compare(contender, array.result(), expected_[index]);
      }
      ++index;
    }
  }

 private:
  void compare(const Contender& contender, const std::vector<float>& got, const std::vector<float>& expected) const {
    const bool is_exact = benchmark_.id == id_blur || benchmark_.id == id_histogram;
    const float tolerance = is_exact ? 0 : 1e-3F;
    const std::size_t allowed = (benchmark_.traits & chaotic) != 0 ? got.size() / 100 : 0;
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (std::abs(got[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i])) || ++wrong <= allowed) continue;
      throw std::runtime_error(fmt::format("{} with n = {}: element {} is {} from {} {}, but {} from {}",
                                           benchmark_.name, problem_.n, i, got[i], contender.name, contender.variant,
                                           expected[i], first_));
    }
  }

  const Benchmark& benchmark_;
  const Problem& problem_;
  std::vector<std::vector<float>> expected_;
  std::string first_;
};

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

void run(const dc::Device& device, const Benchmark& benchmark, const std::string& name, int n, Report& report) {
  Problem problem{.id = benchmark.id, .n = n, .arrays = {}, .launch = {}};
  benchmark.set_up(problem);
  const bool with_one_thread =
      device.info().kind == dc::DeviceKind::cpu && (benchmark.traits & compute_bound) != 0 && name.ends_with("large");
  std::vector<Contender> all = contenders_for(device, benchmark, problem, with_one_thread, report);

  Referee referee(benchmark, problem);
  race(
      all, [&](const Contender&) { referee.clear_outputs(); },
      [&](const Contender& contender) { referee.check(contender); });

  const auto is_single = [](const Contender& c) { return c.name == "scalar" || c.name == ours_on_one_thread; };
  report.add(result_of(name, device.id(), all, [&](const Contender& c) { return !is_single(c) && !c.fast_math; }));
  if ((benchmark.traits & uses_math) != 0) {
    const auto counts = [&](const Contender& c) { return !is_single(c) && (c.name != ours || c.fast_math); };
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
  for (const Benchmark& benchmark : benchmarks()) {
    const int large_n = device.info().kind == dc::DeviceKind::gpu ? benchmark.gpu_large_n : benchmark.large_n;
    for (const auto& [size, n] : {std::pair{"small", benchmark.small_n}, std::pair{"large", large_n}}) {
      const std::string name = fmt::format("kernels/{}/{}", benchmark.name, size);
      if (report.wants(name)) run(device, benchmark, name, n, report);
    }
    device.trim_pool();
  }
}

}  // namespace bench
