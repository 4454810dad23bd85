#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <dotcompute/cache.hpp>
#include <dotcompute/device.hpp>
#include <filesystem>

#include "suites.hpp"

namespace {

/// A run starts without tuning records, and leaves none.
class OwnCache {
 public:
  OwnCache() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make the folder " + folder_);
    dc::set_cache_options({.folder = folder_});
  }
  OwnCache(const OwnCache&) = delete;
  OwnCache& operator=(const OwnCache&) = delete;
  ~OwnCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "dotcompute-bench-XXXXXX";
};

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
  std::string pipeline;
  app.add_option("--plan", pipeline, "Only print the seconds that it takes to plan this pipeline")->needs("--device");
  CLI11_PARSE(app, argc, argv);

  try {
    if (!pipeline.empty()) {
      std::printf("%g\n", bench::planning_seconds(dc::Device::open(devices[0]), pipeline));
      return 0;
    }
    const OwnCache cache;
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
