// An entry is one file, named by its key's hash: a checksum of the key and the bytes, and then the bytes. It is written
// under another name and renamed into place, so a reader sees all of it or none. Its time is that of its last use.
#include "runtime/disk_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

#include "dotcompute/cache.hpp"
#include "runtime/environment.hpp"
#include "runtime/process.hpp"

namespace dc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".dckernel";
constexpr std::size_t digest_length = 32;

std::atomic<std::uint64_t> generation{1};

struct Cache {
  Cache() {
    const runtime::Environment& environment = runtime::environment();
    options.folder = environment.cache_folder;
    if (!environment.cache_megabytes.empty()) {
      options.max_bytes = runtime::parse_number(environment.cache_megabytes, "DOTCOMPUTE_CACHE_MB", 0, 1U << 30U)
                          << 20U;
    }
    if (!environment.cache_days.empty()) {
      options.expiry_seconds = runtime::parse_number(environment.cache_days, "DOTCOMPUTE_CACHE_DAYS", 1, 36500) * 86400;
    }
  }

  std::mutex mutex;
  CacheOptions options;
  CacheStats stats;
};

Cache& cache() { return runtime::immortal<Cache>(); }

void count(std::size_t CacheStats::* counter) {
  const std::lock_guard lock(cache().mutex);
  ++(cache().stats.*counter);
}

std::string digest(std::string_view bytes, std::uint64_t seed = 0) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string checksum(std::string_view key, std::string_view bytes) {
  return digest(bytes, XXH3_64bits(key.data(), key.size()));
}

fs::path entry_path(const CacheOptions& options, std::string_view key) {
  return fs::path(options.folder) / digest(key).append(extension);
}

bool expired(const CacheOptions& options, fs::file_time_type used) {
  const std::chrono::duration<double> age = fs::file_time_type::clock::now() - used;
  return age.count() > static_cast<double>(options.expiry_seconds);
}

std::optional<std::string> read_entry(const CacheOptions& options, std::string_view key) {
  if (options.folder.empty()) return std::nullopt;
  const fs::path path = entry_path(options, key);
  std::error_code error;
  const fs::file_time_type used = fs::last_write_time(path, error);
  if (error || expired(options, used)) return std::nullopt;
  std::ostringstream file;
  file << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string_view contents = file.view();
  if (contents.size() < digest_length) return std::nullopt;
  const std::string_view bytes = contents.substr(digest_length);
  if (!contents.starts_with(checksum(key, bytes))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return std::string(bytes);
}

bool write_entry(const CacheOptions& options, std::string_view key, std::string_view bytes) {
  std::error_code error;
  fs::create_directories(options.folder, error);
  const fs::path path = entry_path(options, key);
  // A draft has the entries' extension, so that one left by a crash is evicted like them.
  const fs::path draft = fs::path(path).replace_extension(fmt::format(".{}{}", gettid(), extension));
  std::ofstream file(draft, std::ios::binary);
  file << checksum(key, bytes) << bytes;
  file.close();
  if (file) fs::rename(draft, path, error);
  if (file && !error) return true;
  fs::remove(draft, error);
  return false;
}

/// Keeps the entries that were used last, up to `options.max_bytes`.
void evict(const CacheOptions& options) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code error;
  std::error_code ignored;  // Another process may be evicting too.
  for (fs::directory_iterator it(options.folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    if (it->path().extension() == extension) entries.emplace_back(it->last_write_time(ignored), it->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uint64_t total_bytes = 0;
  for (const auto& [used, path] : entries) {
    const std::uint64_t size_bytes = fs::file_size(path, error);
    if (error) continue;
    total_bytes += std::max<std::uint64_t>(size_bytes, 1);
    if (total_bytes > options.max_bytes || expired(options, used)) fs::remove(path, ignored);
  }
}

}  // namespace

CacheOptions cache_options() {
  const std::lock_guard lock(cache().mutex);
  return cache().options;
}

void set_cache_options(const CacheOptions& options) {
  const std::lock_guard lock(cache().mutex);
  cache().options = options;
  ++generation;
}

CacheStats cache_stats() {
  const std::lock_guard lock(cache().mutex);
  return cache().stats;
}

void clear_cache() {
  evict({.folder = cache_options().folder, .max_bytes = 0});
  ++generation;
}

std::uint64_t runtime::cache_generation() { return generation.load(std::memory_order_relaxed); }

std::optional<std::string> runtime::cache_load(std::string_view key) {
  std::optional<std::string> bytes = read_entry(cache_options(), key);
  count(bytes ? &CacheStats::hits : &CacheStats::misses);
  return bytes;
}

void runtime::cache_store(std::string_view key, std::string_view bytes) {
  const CacheOptions options = cache_options();
  if (options.folder.empty()) return;
  count(write_entry(options, key, bytes) ? &CacheStats::stores : &CacheStats::failed_stores);
  evict(options);
}

}  // namespace dc
