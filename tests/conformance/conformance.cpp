#include "conformance.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

namespace dc::test {

void Conformance::SetUp() {
  try {
    device_ = Device::open(GetParam());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    GTEST_SKIP() << error.what();
  }
  if (!info().problem.empty()) GTEST_SKIP() << info().problem;
}

void Conformance::TearDown() {
  if (!device_) return;
  EXPECT_NO_THROW(device().wait());
}

void Conformance::expect_fault(const std::string& words, unsigned lines_up, std::source_location call) const {
  const std::string file = std::filesystem::path(call.file_name()).filename();
  const testing::ScopedTrace trace(call.file_name(), static_cast<int>(call.line()), "expected a fault");
  EXPECT_THAT(
      [&] { device().wait(); },
      testing::Throws<Error>(testing::AllOf(
          testing::Property(&Error::kind, ErrorKind::fault), testing::Property(&Error::what, testing::HasSubstr(words)),
          testing::Property(&Error::what,
                            testing::ContainsRegex(file + ":" + std::to_string(call.line() - lines_up) + "\\b")))));
  EXPECT_THAT(map(std::vector{1, 2, 3}, [](int x) { return -x; }), testing::ElementsAre(-1, -2, -3));
}

std::vector<int> random_ints(std::size_t count, int least, int most, unsigned seed) {
  std::mt19937 random(seed);
  return tabulate(count, [&](std::size_t) { return std::uniform_int_distribution(least, most)(random); });
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         testing::Values("sim", "interpreter", "interpreter:fast", "interpreter:gpu", "cpu:scalar",
#ifdef __aarch64__
                                         "cpu:neon",
#else
                                         "cpu:avx2", "cpu:avx512",
#endif
                                         "opencl", "cuda"),
                         [](const testing::TestParamInfo<std::string>& device) {
                           std::string name = device.param;
                           std::ranges::replace(name, ':', '_');
                           return name;
                         });

}  // namespace dc::test
