#include "backends/cpu/driver.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "backends/cpu/call.hpp"
#include "backends/cpu/kernel_job.hpp"
#include "backends/cpu/machine_code.hpp"
#include "backends/cpu/replay.hpp"
#include "runtime/environment.hpp"

namespace dc::cpu {
namespace {

constexpr std::array<std::string_view, abi::isa_count> isa_names{"scalar", "avx2", "avx512", "neon"};
constexpr std::size_t most_threads = 4096;

#ifdef __x86_64__
bool supports(abi::Isa isa) {
  __builtin_cpu_init();
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  return isa == abi::scalar || (isa == abi::avx2 && v3) || (isa == abi::avx512 && v4);
}

std::string processor_name() {
  std::array<unsigned, 13> brand{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* words = &brand[std::size_t{4} * leaf];
    __get_cpuid(0x80000002 + leaf, &words[0], &words[1], &words[2], &words[3]);
  }
  std::string name = reinterpret_cast<const char*>(brand.data());
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
}
#else
bool supports(abi::Isa isa) { return isa == abi::scalar || isa == abi::neon; }
std::string processor_name() { return "AArch64 processor"; }
#endif

abi::Isa best_isa() {
  for (const abi::Isa isa : {abi::avx512, abi::avx2, abi::neon}) {
    if (supports(isa)) return isa;
  }
  return abi::scalar;
}

abi::Isa parse_isa(std::string_view name) {
  const auto isa = static_cast<abi::Isa>(std::ranges::find(isa_names, name) - isa_names.begin());
  if (isa == abi::isa_count) {
    throw Error(ErrorKind::unavailable,
                fmt::format("the cpu device has no option '{}'; its instruction sets are scalar, avx2, avx512 and "
                            "neon, as in \"cpu:avx2,threads=4\" or DOTCOMPUTE_CPU_ISA=avx2",
                            name),
                {.device = "cpu"});
  }
  if (!supports(isa)) {
    throw Error(ErrorKind::unavailable,
                fmt::format("this processor lacks {}; the best that it has is {}", name, isa_names[best_isa()]),
                {.device = "cpu"});
  }
  return isa;
}

/// A container may see every core but be allowed the time of a few, and more threads than that only get throttled.
std::size_t quota_cores() {
  std::size_t quota = 0;
  std::size_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return period != 0 ? runtime::divide_up(quota, period) : most_threads;
}

std::size_t available_threads() {
  cpu_set_t allowed;
  const bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const std::size_t cores =
      has_mask ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : std::thread::hardware_concurrency();
  return std::max<std::size_t>(1, std::min(cores, quota_cores()));
}

struct Settings {
  abi::Isa isa;
  std::size_t threads;
};

Settings default_settings() {
  const runtime::Environment& environment = runtime::environment();
  return {environment.cpu_isa.empty() ? best_isa() : parse_isa(environment.cpu_isa),
          environment.cpu_threads.empty()
              ? available_threads()
              : runtime::parse_number(environment.cpu_threads, "DOTCOMPUTE_CPU_THREADS", 1, most_threads)};
}

DeviceInfo describe(const Settings& settings, std::string id) {
  DeviceInfo info = runtime::host_device_info();
  info.id = std::move(id);
  info.name = processor_name();
  info.driver = isa_names[settings.isa];
  info.compute_units = info.limits.cooperative_groups = settings.threads;
  info.subgroup_size = settings.isa == abi::scalar ? 1 : 16;
  return info;
}

class CpuBackend final : public runtime::HostBackend {
 public:
  CpuBackend(const Settings& settings, std::string id)
      : HostBackend(describe(settings, std::move(id))), isa_(settings.isa), replayer_(create_replayer(isa_)) {}

  [[nodiscard]] std::shared_ptr<runtime::LaunchJob> create_job() const override {
    return std::make_shared<KernelJob>(isa_, info().compute_units);
  }

  void compile(abi::KernelImage& image) override { add_machine_code(image, isa_); }
  [[nodiscard]] unsigned lanes(const abi::KernelImage& image) const override { return code_for(image, isa_).lanes; }
  runtime::Replayer* replayer() override { return replayer_.get(); }

  void inspect(const runtime::Request& request, KernelProperties& properties) override {
    properties.subgroup_size = lanes(*request.image);
    if ((request.image->flags & abi::grid_kernel) == 0) properties.group_items = properties.subgroup_size;
  }

 private:
  abi::Isa isa_;
  std::unique_ptr<runtime::Replayer> replayer_;
};

std::unique_ptr<runtime::Backend> open(std::string_view options) {
  const Settings defaults = default_settings();
  Settings settings = defaults;
  while (!options.empty()) {
    const std::string_view option = options.substr(0, options.find(','));
    options.remove_prefix(std::min(option.size() + 1, options.size()));
    if (constexpr std::string_view key = "threads="; option.starts_with(key)) {
      settings.threads = runtime::parse_number(option.substr(key.size()), "the cpu's thread count", 1, most_threads);
    } else if (option != "0") {
      settings.isa = parse_isa(option);
    }
  }
  const bool is_default = settings.isa == defaults.isa && settings.threads == defaults.threads;
  return std::make_unique<CpuBackend>(
      settings, is_default ? "cpu" : fmt::format("cpu:{},threads={}", isa_names[settings.isa], settings.threads));
}

}  // namespace

constinit const runtime::Driver driver{
    .name = "cpu",
    .may_have_gpu = [] { return false; },
    .list = [] { return std::vector{describe(default_settings(), "cpu")}; },
    .open = open,
};

}  // namespace dc::cpu
