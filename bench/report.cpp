#include "report.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace bench {
namespace {

std::string duration(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.1f} ns", seconds * 1e9);
  return seconds < 1e-3 ? fmt::format("{:.2f} us", seconds * 1e6) : fmt::format("{:.2f} ms", seconds * 1e3);
}

}  // namespace

Result result_of(std::string name, std::string device, const std::vector<Contender>& contenders,
                 const std::function<bool(const Contender&)>& include, std::string_view own_name) {
  std::map<std::string, Timing> best;
  for (const Contender& contender : contenders) {
    if (!include(contender)) continue;
    const Timing timing{contender.seconds, contender.variant};
    Timing& known = best.try_emplace(contender.name, timing).first->second;
    if (timing.seconds < known.seconds) known = timing;
  }
  const double seconds = best.extract(std::string(own_name)).mapped().seconds;
  return {std::move(name), std::move(device), seconds, std::move(best)};
}

void Report::add(Result result) {
  if (!result.name.starts_with(filter_)) return;
  if (empty()) fmt::print("{:<40} {:<8} {:>10}   each peer's time, and that over ours\n", "", "device", "ours");
  fmt::print("{:<40} {:<8} {:>10}", result.name, result.device, duration(result.seconds));
  for (const auto& [peer, timing] : result.peers) {
    const std::string variant = timing.variant.empty() ? "" : fmt::format(" ({})", timing.variant);
    fmt::print(" | {}{} {} {:.2f}x", peer, variant, duration(timing.seconds), timing.seconds / result.seconds);
  }
  for (const auto& [figure, value] : result.figures) fmt::print(" | {} {:g}", figure, value);
  fmt::print("\n");
  std::fflush(stdout);
  results_.push_back(std::move(result));
}

void Report::left_out(const std::string& what, const std::string& why) {
  if (left_out_.insert(what).second) fmt::print("left out {}: {}\n", what, why);
}

void Report::summarise() const {
  // By device, mode and peer, the ratio for each kernel and size. A fast-math result replaces its strict one.
  std::map<std::string, std::map<std::string, double>> ratios;
  for (const Result& result : results_) {
    const bool is_fast = result.name.ends_with("/fast_math");
    const std::string name = is_fast ? result.name.substr(0, result.name.rfind('/')) : result.name;
    if (result.peers.contains("duckdb") && !name.ends_with("_strings")) {
      const double fastest = std::min(result.peers.at("duckdb").seconds, result.peers.at("polars").seconds);
      ratios[result.device + " over the faster of DuckDB and Polars"][name] = fastest / result.seconds;
    }
    if (!name.ends_with("/small") && !name.ends_with("/large")) continue;
    for (const auto& [peer, timing] : result.peers) {
      const double ratio = timing.seconds / result.seconds;
      if (name.starts_with("graphs/")) {
        ratios[fmt::format("{} over {}, graphs", result.device, peer)][name] = ratio;
        continue;
      }
      if (const auto tuned = result.peers.find("tuned"); tuned != result.peers.end()) {
        const double seconds = peer == "tuned" ? result.seconds : timing.seconds;
        ratios[fmt::format("{} tuned over {}", result.device, peer == "tuned" ? "untuned" : peer)][name] =
            seconds / tuned->second.seconds;
        if (peer == "tuned") continue;
      }
      if (!is_fast) ratios[fmt::format("{} over {}, strict", result.device, peer)][name] = ratio;
      ratios[fmt::format("{} over {}, with fast math", result.device, peer)][name] = ratio;
    }
  }
  if (!ratios.empty()) fmt::print("\nGeometric mean of the speed-ups:\n");
  for (const auto& [what, by_name] : ratios) {
    double logs = 0;
    for (const auto& [name, ratio] : by_name) logs += std::log(ratio);
    const auto least = std::ranges::min_element(by_name, {}, [](const auto& entry) { return entry.second; });
    fmt::print("  {:<40} {:5.2f}x of {}; the least is {:.2f}x, in {}\n", what,
               std::exp(logs / static_cast<double>(by_name.size())), by_name.size(), least->second, least->first);
  }
}

void Report::write_json(const std::string& path) const {
  auto list = nlohmann::ordered_json::array();
  for (const Result& result : results_) {
    auto& entry = list.emplace_back();
    entry["name"] = result.name;
    entry["device"] = result.device;
    entry["seconds"] = result.seconds;
    entry["peers"] = nlohmann::ordered_json::object();
    for (const auto& [peer, timing] : result.peers) entry["peers"][peer] = timing.seconds;
    for (const auto& [figure, value] : result.figures) entry[figure] = value;
  }
  if (!(std::ofstream(path) << list.dump(2) << '\n' << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
