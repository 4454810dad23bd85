#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "process.hpp"
#include "suites.hpp"

namespace bench {

void run_tables(const dc::Device& device, Report& report) {
  const std::vector<std::string> script{BENCH_TABLES_COMMAND};
  for (const std::string workload : {"queries/tpch/", "queries/group_by/", "queries/join/"}) {
    if (!report.wants(workload)) continue;
    if (script.empty() || !std::filesystem::exists(script.front()))
      return report.left_out("the comparison with DuckDB and Polars", "it needs Arrow C++ and Python");
    std::vector<std::string> command{
        "/usr/bin/env", "DOTCOMPUTE_DEVICE=" + device.id(),
        fmt::format("POLARS_MAX_THREADS={}", dc::Device::open("cpu").info().compute_units)};
    command.insert(command.end(), script.begin(), script.end());
    command.push_back("--filter=" + (report.filter().starts_with(workload) ? report.filter() : workload));
    const std::optional<std::string> output = output_of(command);
    if (!output) throw std::runtime_error("tables/run.py failed on " + workload);
    std::istringstream lines(*output);
    for (std::string line; std::getline(lines, line);) {
      const auto row = nlohmann::json::parse(line);
      Result result{row["name"], device.id(), row["seconds"]};
      for (const auto& [peer, timing] : row["peers"].items()) result.peers[peer] = {timing[0], timing[1]};
      report.add(result);
    }
  }
}

}  // namespace bench
