#include "referee.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

namespace bench {
namespace {

/// Holds every contender to the results of the first.
class Referee {
 public:
  Referee(const Benchmark& benchmark, const Problem& problem) : benchmark_(benchmark), problem_(problem) {}

  void reset(const Contender& contender) const {
    for (const Array& array : problem_.arrays) {
      if (array.reset) array.reset();
    }
    if (contender.load) contender.load();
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
    const float tolerance = benchmark_.tolerance;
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

}  // namespace

void race_and_compare(std::vector<Contender>& contenders, const Benchmark& benchmark, const Problem& problem) {
  Referee referee(benchmark, problem);
  race(
      contenders, [&](const Contender& contender) { referee.reset(contender); },
      [&](const Contender& contender) { referee.check(contender); });
}

void run_at_each_size(std::string_view suite, std::span<const Benchmark> all, RunProblem* run, const dc::Device& device,
                      Report& report) {
  for (const Benchmark& benchmark : all) {
    const int large_n = device.info().kind == dc::DeviceKind::gpu ? benchmark.gpu_large_n : benchmark.large_n;
    for (const auto& [size, n] : {std::pair{"small", benchmark.small_n}, std::pair{"large", large_n}}) {
      const std::string name = fmt::format("{}/{}/{}", suite, benchmark.name, size);
      if (!report.wants(name)) continue;
      Problem problem{.id = benchmark.id, .n = n};
      benchmark.set_up(problem);
      run(device, benchmark, problem, name, report);
    }
    device.trim_pool();
  }
}

}  // namespace bench
