#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <dotcompute/dotcompute.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A test that runs on each kind of device that is present.
class OnDevice : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      opened_ = dc::Device::open(GetParam());
    } catch (const dc::Error& error) {
      if (error.kind() != dc::ErrorKind::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }

  [[nodiscard]] const dc::Device& device() const { return *opened_; }

 private:
  std::optional<dc::Device> opened_;
};

#define RUN_ON_DEVICES(Suite)                                                                 \
  INSTANTIATE_TEST_SUITE_P(Devices, Suite, ::testing::Values("cpu", "sim", "opencl", "cuda"), \
                           [](const auto& test) { return test.param; })

/// The message of the `dc::Error` that `work` throws, which must be of this kind; or "no error".
template <class Work>
std::string error_of(dc::ErrorKind kind, Work work) {
  try {
    work();
  } catch (const dc::Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  return "no error";
}

inline std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}
