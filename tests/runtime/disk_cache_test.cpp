#include "runtime/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <dotcompute/cache.hpp>
#include <filesystem>
#include <fstream>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using dc::runtime::cache_load;
using dc::runtime::cache_store;

class DiskCache : public ::testing::Test {
 protected:
  void SetUp() override { dc::set_cache_options({.folder = folder}); }
  void TearDown() override {
    dc::set_cache_options(original_);
    fs::remove_all(folder);
  }

  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  void age_all(std::chrono::hours hours) const {
    for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - hours);
  }

  const fs::path folder = fs::temp_directory_path() / ("dotcompute cache " + std::to_string(getpid()));

 private:
  dc::CacheOptions original_ = dc::cache_options();
};

TEST_F(DiskCache, KeepsBytesByKey) {
  const dc::CacheStats before = dc::cache_stats();
  const std::string bytes("a\0b\r\n", 5);
  EXPECT_EQ(cache_load("../key"), std::nullopt);
  cache_store("../key", bytes);
  EXPECT_EQ(cache_load("../key"), bytes);
  EXPECT_EQ(cache_load("../key2"), std::nullopt);
  EXPECT_EQ(dc::cache_stats().hits - before.hits, 1);
  EXPECT_EQ(dc::cache_stats().misses - before.misses, 2);
}

TEST_F(DiskCache, TreatsDamageAsAMissAndRecovers) {
  for (const std::size_t size : {0, 10, 35, 100}) {
    cache_store("key", "some device code");
    ASSERT_EQ(cache_load("key"), "some device code");
    fs::resize_file(files().at(0), size);
    EXPECT_EQ(cache_load("key"), std::nullopt) << size;
  }
}

TEST_F(DiskCache, CarriesOnWhenItCannotWrite) {
  std::ofstream(folder) << "a file where the folder should be";
  const std::size_t failed = dc::cache_stats().failed_stores;
  cache_store("key", "code");
  EXPECT_EQ(cache_load("key"), std::nullopt);
  EXPECT_EQ(dc::cache_stats().failed_stores, failed + 1);
}

TEST_F(DiskCache, EvictsWhatWasUsedLongestAgo) {
  dc::set_cache_options({.folder = folder, .max_bytes = 2500});
  const std::string code(1000, 'x');
  cache_store("first", code);
  cache_store("second", code);
  age_all(1h);
  EXPECT_EQ(cache_load("first"), code);
  cache_store("third", code);
  EXPECT_EQ(cache_load("second"), std::nullopt);
  EXPECT_EQ(cache_load("first"), code);
  EXPECT_EQ(cache_load("third"), code);
}

TEST_F(DiskCache, ExpiresAndClearsOnlyItsOwnFiles) {
  cache_store("old", "code");
  std::ofstream(folder / "notes.txt") << "the user's";
  age_all(24h * 31);
  EXPECT_EQ(cache_load("old"), std::nullopt);
  cache_store("new", "code");
  EXPECT_EQ(files().size(), 2);
  dc::clear_cache();
  EXPECT_EQ(files(), std::vector{folder / "notes.txt"});
}

TEST_F(DiskCache, IsSharedBySixteenProcesses) {
  const std::string code(100'000, 'x');
  std::vector<pid_t> children(16);
  for (pid_t& child : children) {
    child = fork();
    if (child != 0) continue;
    for (int round = 0; round < 10; ++round) {
      cache_store("key", code);
      if (cache_load("key") != code) _exit(1);
    }
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(files().size(), 1);
}

}  // namespace
