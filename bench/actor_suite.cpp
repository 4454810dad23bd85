#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <optional>
#include <stdexcept>

#include "actors/ours.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using actors::Cast;
using actors::Load;
using actors::Shape;

struct Case {
  std::string_view name;
  Load load;
  /// The same traffic among this many actors shows whether the cost follows the messages. 0 for none.
  std::uint32_t few_actors = 0;
};

constexpr std::uint32_t million = 1'000'000;
constexpr std::array cases{
    Case{"ping_pong", {Shape::ring, 2, million, 2}},
    Case{"ping_pong_two_families", {Shape::rally, 2, million, 2}},
    Case{"thread_ring", {Shape::ring, 100, million, 100}},
    Case{"counting", {Shape::counting, 2, million, 0}},
    Case{"fork_join", {Shape::fork_join, 60, 600'000, 0}},
    Case{"big", {Shape::big, 120, 5000, 0}},
    Case{"banking", {Shape::banking, 1000, 50'000, 0}},
    Case{"million", {Shape::scatter, million, 8, 0}},
    Case{"ask", {Shape::ask, 1, 20'000, 0}},
    Case{"from_host", {Shape::batch, million, 4 * million, million}},
    Case{"hot_receiver", {Shape::batch, million, million, 1}, 2},
    Case{"one_live", {Shape::ring, million, million, 1}, 2},
};

/// What is timed: a message, or a round trip, a transfer or an ask.
double units(const Case& each, const Load& load) {
  if (load.shape == Shape::big) return 2.0 * load.actors * load.count;
  if (load.shape == Shape::scatter) return 1.0 * load.actors * load.count;
  return each.name.starts_with("ping_pong") ? load.count / 2.0 : load.count;
}

struct Score {
  double seconds = 0;
  double p50_us = 0;  ///< Of asks, in the last run.
  double p99_us = 0;
};

/// Takes the best of several runs, of which the first is checked. Only one runtime is alive at a time, since an idle
/// one may poll.
Score time_cast(const Case& each, const Load& load, Cast& cast, std::string_view who) {
  std::vector<std::uint64_t> expected(load.actors);
  actors::play(load, [&](std::uint32_t actor, std::uint64_t value) { expected[actor] += value; });
  double spent = seconds_of([&] { cast.run(); });
  if (cast.totals() != expected)
    throw std::runtime_error(fmt::format("actors/{}: {} got other totals than it should", each.name, who));
  double best = spent;
  for (int run = 0; run < 30 && spent < 2; ++run) {
    const double seconds = seconds_of([&] { cast.run(); });
    best = std::min(best, seconds);
    spent += seconds;
  }
  std::vector<double>& asks = cast.ask_seconds;
  std::ranges::sort(asks);
  const auto percentile = [&](std::size_t percent) {
    return asks.empty() ? 0 : 1e6 * asks[asks.size() * percent / 100];
  };
  return {best / units(each, load), percentile(50), percentile(99)};
}

void add_percentiles(const Score& score, const std::string& prefix, Result& result) {
  if (score.p50_us == 0) return;
  result.figures[prefix + "p50_us"] = score.p50_us;
  result.figures[prefix + "p99_us"] = score.p99_us;
}

#ifdef BENCH_HAS_CAF
/// A thief in CAF walks the whole of its victim's queue, so with a million actors it can take many minutes. It runs in
/// a child process, which can be given up on.
std::optional<Score> time_caf(const Case& each, std::size_t threads, actors::Scheduler scheduler) {
  constexpr unsigned most_seconds = 30;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  std::fflush(nullptr);
  const pid_t child = fork();
  Score score;
  if (child == 0) {
    alarm(most_seconds);
    try {
      score = time_cast(each, each.load, *actors::caf_cast(each.load, threads, scheduler).release(), "CAF");
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(1);
    }
    _exit(write(ends[1], &score, sizeof score) == sizeof score ? 0 : 1);
  }
  close(ends[1]);
  const bool has_score = read(ends[0], &score, sizeof score) == sizeof score;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (!has_score && (!WIFSIGNALED(status) || WTERMSIG(status) != SIGALRM))
    throw std::runtime_error("the CAF peer failed");
  return has_score ? std::optional(score) : std::nullopt;
}

/// With the better of its two schedulers.
void add_caf(const Case& each, std::size_t threads, Result& result) {
  for (const actors::Scheduler scheduler : {actors::Scheduler::sharing, actors::Scheduler::stealing}) {
    const std::optional<Score> score = time_caf(each, threads, scheduler);
    if (!score || (result.peers.contains("caf") && result.peers["caf"].seconds <= score->seconds)) continue;
    result.peers["caf"] = {score->seconds, scheduler == actors::Scheduler::stealing ? "stealing" : "sharing"};
    add_percentiles(*score, "caf_", result);
  }
}
#endif

void run_case(const dc::Device& device, const Case& each, Report& report) {
  Result result{fmt::format("actors/{}", each.name), device.id(), 0};
  if (!report.wants(result.name)) return;
  Load load = each.load;
  // A GPU gets through one actor's mail far more slowly than a core, and through many actors' far faster.
  const bool is_serial = load.shape == Shape::ring || load.shape == Shape::counting || load.live == 1;
  if (device.info().kind != dc::DeviceKind::cpu && is_serial) load.count /= 20;
  if (device.info().kind != dc::DeviceKind::cpu && load.shape == Shape::rally) load.count /= 500;
  if (device.info().kind == dc::DeviceKind::gpu && load.shape == Shape::scatter) load.count *= 32;
  const Score own = time_cast(each, load, *actors::our_cast(device, load), ours);
  result.seconds = own.seconds;
  result.figures["million_per_s"] = 1e-6 / own.seconds;
  add_percentiles(own, "", result);
  if (Load few = load; each.few_actors != 0) {
    few.actors = each.few_actors;
    result.peers["two_actors"] = {time_cast(each, few, *actors::our_cast(device, few), ours).seconds};
  } else if (load.actors < million) {
    few.count = std::min(load.count, load.shape == Shape::big ? 100U : 20'000U);
    result.peers["launch"] = {
        time_cast(each, few, *actors::launching_cast(device, few), "a launch per message").seconds};
  }
#ifdef BENCH_HAS_CAF
  if (device.info().kind == dc::DeviceKind::cpu) add_caf(each, device.info().compute_units, result);
#else
  report.left_out("the CAF peer", "libcaf-dev was not found");
#endif
  report.add(std::move(result));
}

/// A hundred million actors, each of which handles one message.
void run_crowd(const dc::Device& device, Report& report) {
  const Case crowd{"hundred_million", {Shape::scatter, 100 * million, 1, 0}};
  if (!report.wants("actors/hundred_million") || device.info().memory_bytes < (std::size_t{16} << 30U)) return;
  const std::size_t before = device.pool_stats().used_bytes;
  const std::unique_ptr<Cast> cast = actors::our_cast(device, crowd.load);
  const auto idle_bytes = static_cast<double>(device.pool_stats().used_bytes - before) / crowd.load.actors;
  const double seconds = time_cast(crowd, crowd.load, *cast, ours).seconds;
  report.add({"actors/hundred_million", device.id(), seconds, {}, {{"idle_bytes_each", idle_bytes}}});
}

}  // namespace

void run_actors(const dc::Device& device, Report& report) {
  for (const Case& each : cases) run_case(device, each, report);
  run_crowd(device, report);
}

}  // namespace bench
