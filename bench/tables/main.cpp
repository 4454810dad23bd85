// Our side of run.py. It prints each query's name and best time, and leaves its result in a Parquet file.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdio>
#include <dotcompute/files.hpp>
#include <map>

#include "workloads.hpp"

int main(int argc, char** argv) {
  try {
    const std::map workloads{std::pair<std::string, decltype(&bench::tpch)>{"tpch", bench::tpch},
                             {"group_by", bench::group_by},
                             {"join", bench::join}};
    std::string workload;
    std::filesystem::path data;
    std::filesystem::path results;
    std::vector<std::string> names;
    int runs = 1;
    CLI::App app("Runs a workload's queries on the default device.");
    app.add_option("workload", workload)->required()->check(CLI::IsMember(workloads));
    app.add_option("data", data)->required();
    app.add_option("results", results)->required();
    app.add_option("names", names)->required();
    app.add_option("--runs", runs);
    CLI11_PARSE(app, argc, argv);

    auto queries = workloads.at(workload)(dc::Device::open(), data);
    std::erase_if(queries, [&](const bench::TableQuery& query) { return std::ranges::count(names, query.name) == 0; });
    for (const auto& [name, run] : queries) {
      std::chrono::duration<double> best = std::chrono::hours(1);
      for (int i = 0; i <= runs; ++i) {
        const auto start = std::chrono::steady_clock::now();
        const dc::Table result = run();
        best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
      }
      std::printf("%s %.9f\n", name.c_str(), best.count());
    }
    // Last, since the system goes on writing a file while the next query runs.
    for (const auto& [name, run] : queries) dc::write_parquet(run(), results / (name + ".parquet"));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
