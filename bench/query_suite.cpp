#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <stdexcept>

#include "peers/peers.hpp"
#include "queries/jobs.hpp"
#include "suites.hpp"

namespace bench {
namespace {

/// Which keys the rows have.
enum class Keys : std::uint8_t {
  any,
  few,     ///< 100 numbers that are far apart.
  dense,   ///< The numbers up to a tenth of the rows.
  sparse,  ///< As many, far apart.
  skewed,  ///< The same, with one of them in nine rows out of ten.
};

struct Case {
  const char* name;
  Job job;
  Keys keys = Keys::any;
};

constexpr std::array cases{Case{"sum", Job::sum},
                           Case{"scan", Job::scan},
                           Case{"compact", Job::compact},
                           Case{"sort", Job::sort},
                           Case{"top", Job::top},
                           Case{"filter_map_sum", Job::filter_map_sum},
                           Case{"group_few", Job::group, Keys::few},
                           Case{"group_dense", Job::group, Keys::dense},
                           Case{"group_sparse", Job::group, Keys::sparse},
                           Case{"group_skewed", Job::group, Keys::skewed},
                           Case{"join_dense", Job::join, Keys::dense},
                           Case{"join_sparse", Job::join, Keys::sparse}};

JobInput input_for(const Case& shape, std::size_t rows) {
  std::mt19937 random(rows);
  const auto kinds = static_cast<std::uint32_t>(shape.keys == Keys::few ? 100 : rows / 10);
  const auto key = [&](std::uint32_t kind) { return shape.keys == Keys::dense ? kind : kind * 0x9e37'79b1; };
  JobInput input;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool is_hot = shape.keys == Keys::skewed && random() % 10 != 0;
    input.keys.push_back(shape.keys == Keys::any ? random() : key(is_hot ? 7 : random() % kinds));
    input.values.push_back(random() % 16);
  }
  for (std::uint32_t kind = 0; shape.job == Job::join && kind < kinds; ++kind) {
    if (random() % 10 == 0) continue;
    input.right_keys.push_back(key(kind));
    input.weights.push_back(random() % 16);
  }
  std::ranges::shuffle(input.right_keys, random);
  return input;
}

std::vector<Solver> peers_of(const dc::Device& device, Job job, const JobInput& input,
                             [[maybe_unused]] Report& report) {
  if (is_cuda(device)) {
#ifdef BENCH_HAS_CUDA
    return cuda_solvers(cuda_number(device), job, input);
#else
    report.left_out("CUB and Thrust", "nvcc was not found when this was built");
#endif
  }
  return host_solvers(job, input);
}

/// What the first run takes from an empty pool, for its result too.
double bytes_taken(const dc::Device& device, const Solver& solver) {
  device.trim_pool();
  const std::size_t before = device.pool_stats().used_bytes;
  solver.run();
  const dc::PoolStats after = device.pool_stats();
  return static_cast<double>(after.used_bytes + after.kept_bytes - before);
}

void run_case(const dc::Device& device, const std::string& name, const Case& shape, std::size_t rows, Report& report) {
  const JobInput input = input_for(shape, rows);
  std::vector<Solver> solvers = peers_of(device, shape.job, input, report);
  solvers.push_back(our_solver(device, shape.job, input));
  const double bytes = bytes_taken(device, solvers.back());

  std::vector<Contender> contenders;
  std::optional<Answer> expected;
  for (const Solver& solver : solvers) {
    solver.run();
    Answer answer = solver.answer();
    if (shape.job == Job::group) std::ranges::sort(answer);
    if (!expected) expected = answer;
    if (answer != *expected)
      throw std::runtime_error(fmt::format("{}: {} and {} disagree", name, solvers[0].name, solver.name));
    contenders.push_back({.name = solver.name, .variant = {}, .run = [&solver](int count) {
                            for (int i = 0; i < count; ++i) solver.run();
                          }});
  }
  race(contenders);
  Result result = result_of(name, device.id(), contenders, [](const Contender&) { return true; });
  result.figures["bytes_a_row"] = bytes / static_cast<double>(rows);
  report.add(result);
}

}  // namespace

void run_queries(const dc::Device& device, Report& report) {
  const std::size_t usual = device.info().kind == dc::DeviceKind::gpu ? 20'000'000 : 2'000'000;
  for (const Case& shape : cases) {
    for (const std::size_t rows : {std::size_t{1000}, usual, 10 * usual}) {
      const std::string name = fmt::format("queries/operators/{}/{}", shape.name, rows);
      if (name.starts_with(report.filter())) run_case(device, name, shape, rows, report);
    }
  }
}

}  // namespace bench
