#include "on_device.hpp"

namespace {

using dc::ErrorKind;

std::string open_error(ErrorKind kind, const char* id) {
  return error_of(kind, [&] { (void)dc::Device::open(id); });
}

TEST(Device, EveryListedOneOpensAndEveryMissingOneSaysWhy) {
  const dc::Discovery found = dc::discover();
  EXPECT_EQ(std::ranges::count(found.devices, "cpu", &dc::DeviceInfo::id), 1);
  for (const dc::DeviceInfo& info : found.devices) {
    if (!info.problem.empty()) continue;
    EXPECT_EQ(dc::Device::open(info.id).name(), info.name);
    EXPECT_GE(info.limits.group_items, 1) << info.id;
  }
  for (const dc::MissingBackend& missing : found.missing) {
    EXPECT_NE(open_error(ErrorKind::unavailable, missing.name.c_str()), "no error") << missing.reason;
  }
}

TEST(Device, TheDefaultIsNeverSoftwareOrASimulator) {
  if (std::getenv("DOTCOMPUTE_DEVICE") != nullptr) GTEST_SKIP() << "DOTCOMPUTE_DEVICE is set";
  EXPECT_THAT(dc::Device::open().info().kind, testing::AnyOf(dc::DeviceKind::cpu, dc::DeviceKind::gpu));
}

TEST(Device, TwoSpellingsGiveOneDevice) {
  EXPECT_EQ(&dc::Device::open("cpu").info(), &dc::Device::open("cpu:0").info());
  const dc::Device device = dc::Device::open("cpu:threads=3,scalar");
  EXPECT_EQ(&device.info(), &dc::Device::open("cpu:scalar,threads=3").info());
  EXPECT_EQ(device.info().compute_units, 3);
  EXPECT_EQ(device.info().driver, "scalar");
}

TEST(Device, ABadIdSaysWhatWouldWork) {
  EXPECT_THAT(open_error(ErrorKind::unavailable, "gpu"),
              AllOf(HasSubstr("'gpu'"), HasSubstr("'cpu'"), HasSubstr("'sim'")));
  EXPECT_THAT(open_error(ErrorKind::unavailable, "cpu:sse"), AllOf(HasSubstr("'sse'"), HasSubstr("avx2")));
  EXPECT_THAT(open_error(ErrorKind::unavailable, "cpu:avx2,neon"), HasSubstr("lacks"));
  EXPECT_THAT(open_error(ErrorKind::unavailable, "sim:1"), HasSubstr("'sim:1'"));
  EXPECT_THAT(open_error(ErrorKind::invalid_argument, "cpu:threads=0"), HasSubstr("from 1 to"));
}

}  // namespace
