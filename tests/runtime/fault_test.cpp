// Where a fault goes once a kernel has raised it.
#include <thread>

#include "on_device.hpp"

namespace {

using dc::ErrorKind;
using Ints = dc::Buffer<int>;

constexpr int overrun_line = __LINE__ + 2;
void overrun(const dc::Stream& stream, const Ints& x) {
  stream.for_each(x.size(), [=](std::size_t i) { x[i + 1] = 1; });
}

void copy(const dc::Stream& stream, const Ints& from, const Ints& to) {
  stream.for_each(to.size(), [=](std::size_t i) { to[i] = from[i]; });
}

std::string read_error(const Ints& x) {
  return error_of(ErrorKind::fault, [&] { (void)x.read(); });
}

std::string wait_error(const dc::Device& device) {
  return error_of(ErrorKind::fault, [&] { device.wait(); });
}

class Faults : public OnDevice {};
RUN_ON_DEVICES(Faults);

TEST_P(Faults, NameThePlaceTheItemAndTheIndex) {
  overrun(device(), Ints(5));
  try {
    device().wait();
    FAIL() << "no fault";
  } catch (const dc::Error& error) {
    EXPECT_THAT(error.what(), AllOf(HasSubstr("fault_test.cpp:" + std::to_string(overrun_line)), HasSubstr("item 4 "),
                                    HasSubstr("index 5, extent 5"), HasSubstr(error.kernel())));
    EXPECT_THAT(error.kernel(), HasSubstr("lambda"));
    EXPECT_EQ(error.device(), device().id());
  }
}

TEST_P(Faults, AreThrownOnce) {
  const Ints x(5);
  overrun(device(), x);
  EXPECT_THAT(read_error(x), HasSubstr("out of range"));
  EXPECT_EQ(read_error(x), "no error");
  EXPECT_EQ(wait_error(device()), "no error");

  overrun(device(), x);
  EXPECT_THAT(wait_error(device()), HasSubstr("out of range"));
  EXPECT_EQ(read_error(x), "no error");
}

TEST_P(Faults, FollowOnlyTheDataThatCameFromThem) {
  const Ints whole(10);
  const Ints before(5);
  const Ints next(5);
  const Ints last(5);
  const Ints a = whole.slice(0, 5);
  copy(device(), a, before);
  overrun(device(), a);
  copy(device().create_stream(), a, next);
  copy(dc::Device::open("cpu"), next, last);
  EXPECT_EQ(read_error(before), "no error");
  EXPECT_EQ(read_error(whole.slice(5, 5)), "no error");
  EXPECT_THAT(read_error(last), HasSubstr("out of range"));
}

TEST_P(Faults, ReachOnlyTheLaunchingThreadsWait) {
  const Ints b(5);
  std::thread([&] {
    const Ints a(5);
    overrun(device(), a);
    copy(device(), a, b);
  }).join();
  std::thread([&] {
    const Ints own(5);
    copy(device(), Ints(5), own);
    EXPECT_EQ(wait_error(device()), "no error");
    EXPECT_EQ(read_error(own), "no error");
  }).join();
  EXPECT_THAT(read_error(b), HasSubstr("out of range"));
}

TEST_P(Faults, ThatPileUpAreFoldedButNotLost) {
  const Ints x(5);
  for (int i = 0; i < 600; ++i) overrun(device(), Ints(5));
  overrun(device(), x);
  EXPECT_THAT(read_error(x), HasSubstr("out of range"));
  int thrown = 0;
  while (wait_error(device()) != "no error") ++thrown;
  EXPECT_EQ(thrown, 255);
}

TEST_P(Faults, BeforeABarrierDoNotHangTheGroup) {
  const Ints bound(counting(4));
  const Ints out(8);
  const int line = __LINE__ + 2;
  device().launch({.groups = {1}, .group_size = {8}}, [=](dc::Item item) noexcept {
    const int rounds = bound[item.local.x == 5 ? 100 : 3];
    for (int round = 0; round < rounds; ++round) item.barrier();
    out[item.local.x] = rounds;
  });
  EXPECT_THAT(read_error(out), HasSubstr("fault_test.cpp:" + std::to_string(line)));
}

void refuse_odd(dc::Item item, std::span<const int> in) {
  if (in[item.global.x] % 2 != 0) dc::fail("an odd input");
}

TEST_P(Faults, OfALaunchOnHostMemoryComeFromTheLaunch) {
  const auto launch = [&] { device().launch<refuse_odd>({.groups = {2}, .group_size = {1}}, counting(2)); };
  EXPECT_THAT(error_of(ErrorKind::fault, launch), AllOf(HasSubstr("an odd input"), HasSubstr("refuse_odd")));
  EXPECT_EQ(wait_error(device()), "no error");
}

}  // namespace
