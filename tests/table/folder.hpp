#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>

/// Gives each test an empty folder.
class InFolder : public testing::Test {
 public:
  InFolder() { std::filesystem::create_directory(folder); }
  ~InFolder() override { std::filesystem::remove_all(folder); }

 protected:
  const std::filesystem::path folder = testing::TempDir() + "dotcompute tables " + std::to_string(getpid());
  const std::filesystem::path path = folder / "données";
};
