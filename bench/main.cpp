#include <CLI/CLI.hpp>
#include <cstdio>
#include <dotcompute/device.hpp>

#include "suites.hpp"

namespace {

/// The CPU, and the default device if that is another.
std::vector<std::string> default_devices() {
  const std::string best = dc::Device::open().id();
  if (best.starts_with("cpu")) return {best};
  return {"cpu", best};
}

}  // namespace

int main(int argc, char** argv) {
  std::string filter;
  std::string json;
  std::vector<std::string> devices;
  CLI::App app("Times DotCompute beside its peers, and checks that their results agree.");
  app.add_option("filter", filter, "Run the benchmarks whose names start with this, such as kernels/blur");
  app.add_option("--json", json, "Write the results to this file too");
  app.add_option("--device", devices, "Run on this device; the default is the CPU and the best GPU")
      ->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);

  try {
    bench::Report report(filter);
    for (const std::string& id : devices.empty() ? default_devices() : devices) {
      const dc::Device device = dc::Device::open(id);
      const dc::DeviceInfo& info = device.info();
      std::printf("%s: %s, %s, %zu compute units\n", info.id.c_str(), info.name.c_str(), info.driver.c_str(),
                  info.compute_units);
      bench::run_kernels(device, report);
      bench::run_overheads(device, report);
      bench::run_graphs(device, report);
      bench::run_actors(device, report);
      bench::run_queries(device, report);
      bench::run_tables(device, report);
    }
    bench::run_compile_times(report);
    if (report.empty())
      throw std::runtime_error("no name starts with '" + filter + "'; try kernels/blur, graphs/, actors/ or queries/");
    report.summarise();
    if (!json.empty()) report.write_json(json);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotcompute-bench: %s\n", error.what());
    return 1;
  }
}
