#include "runtime/environment.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "dotcompute/error.hpp"
#include "runtime/process.hpp"

namespace dc::runtime {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_on(const char* name) {
  const std::string text = variable(name);
  return !text.empty() && text != "0";
}

std::string cache_folder() {
  if (std::string own = variable("DOTCOMPUTE_CACHE_DIR"); !own.empty()) return own == "off" ? "" : own;
  if (const std::string xdg = variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg + "/dotcompute";
  const std::string home = variable("HOME");
  return home.empty() ? "" : home + "/.cache/dotcompute";
}

struct ReadEnvironment : Environment {
  ReadEnvironment() {
    device = variable("DOTCOMPUTE_DEVICE");
    cpu_isa = variable("DOTCOMPUTE_CPU_ISA");
    cpu_threads = variable("DOTCOMPUTE_CPU_THREADS");
    cache_folder = runtime::cache_folder();
    cache_megabytes = variable("DOTCOMPUTE_CACHE_MB");
    cache_days = variable("DOTCOMPUTE_CACHE_DAYS");
    nvrtc = variable("DOTCOMPUTE_NVRTC");
    cuda_home = variable("CUDA_HOME");
    library_path = variable("LD_LIBRARY_PATH");
    dump = variable("DOTCOMPUTE_DUMP");
    jit = variable("DOTCOMPUTE_JIT");
    sync = is_on("DOTCOMPUTE_SYNC");
    tune = is_on("DOTCOMPUTE_TUNE");
  }
};

}  // namespace

bool Environment::dumps(std::string_view name) const {
  return fmt::format(",{},", dump).find(fmt::format(",{},", name)) != std::string::npos;
}

const Environment& environment() { return immortal<ReadEnvironment>(); }

std::uint64_t parse_number(std::string_view text, std::string_view setting, std::uint64_t least, std::uint64_t most) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} is '{}', but must be a whole number from {} to {}", setting, text, least, most));
  }
  return value;
}

}  // namespace dc::runtime
