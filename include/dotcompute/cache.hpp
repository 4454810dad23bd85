// The disk cache of device code. Any number of processes may share its folder, and any trouble with it is a miss.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace dc {

/// The defaults come from the environment; see docs/building.md.
struct CacheOptions {
  std::string folder{};  ///< Empty turns the cache off.
  /// After a store, the entries that were used longest ago go until the rest fit.
  std::uint64_t max_bytes = std::uint64_t{1} << 30U;
  /// An entry that has not been used for this long is dropped.
  std::uint64_t expiry_seconds = std::uint64_t{30} * 24 * 60 * 60;
};

/// Counts for this process.
struct CacheStats {
  std::size_t hits = 0;
  std::size_t misses = 0;
  std::size_t stores = 0;
  std::size_t failed_stores = 0;
};

[[nodiscard]] CacheOptions cache_options();
void set_cache_options(const CacheOptions& options);
[[nodiscard]] CacheStats cache_stats();

/// Removes the cache's entries, and no other file in its folder.
void clear_cache();

}  // namespace dc
