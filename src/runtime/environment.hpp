// The environment variables that the runtime reads, once. docs/building.md lists them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dc::runtime {

/// A variable that is not set is empty.
struct Environment {
  std::string device;
  std::string cpu_isa;
  std::string cpu_threads;
  std::string cache_folder;  ///< With its default applied; empty if the cache is off.
  std::string cache_megabytes;
  std::string cache_days;
  std::string nvrtc;  ///< The path of the NVRTC library.
  std::string cuda_home;
  std::string library_path;
  std::string jit;  ///< The path of the JIT module, or "off".
  std::string dump;
  bool sync = false;
  bool tune = false;

  /// Whether `DOTCOMPUTE_DUMP` lists `name`.
  [[nodiscard]] bool dumps(std::string_view name) const;
};

const Environment& environment();

/// Throws an error that names `setting` unless `text` is a whole number from `least` to `most`.
std::uint64_t parse_number(std::string_view text, std::string_view setting, std::uint64_t least, std::uint64_t most);

}  // namespace dc::runtime
