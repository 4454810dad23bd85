#include <random>

#include "on_device.hpp"

namespace {

using dc::ErrorKind;
using Ints = dc::Buffer<int>;

void add(const dc::Stream& stream, const Ints& x, int amount) {
  stream.for_each(x.size(), [=](std::size_t i) { x[i] += amount; });
}

void copy(const dc::Stream& stream, const Ints& from, const Ints& to) {
  stream.for_each(to.size(), [=](std::size_t i) { to[i] = from[i]; });
}

class Buffers : public OnDevice {};
RUN_ON_DEVICES(Buffers);

TEST_P(Buffers, EmptyOnesAreValid) {
  const Ints x(5);
  for (const Ints& empty : {Ints(), Ints(0), x.slice(5, 0), Ints(std::vector<int>())}) {
    add(device(), empty, 1);
    empty.fill(3);
    EXPECT_TRUE(empty.read().empty());
    EXPECT_TRUE(empty.to_vector().empty());
  }
  EXPECT_THAT(x.to_vector(), Each(0));
}

TEST_P(Buffers, APartialWriteKeepsTheRest) {
  const Ints x(6);
  add(dc::Device::open("cpu"), x, 7);
  device().for_each(3, [x](std::size_t i) { x[2 * i] = 1; });
  EXPECT_THAT(x.to_vector(), ElementsAre(1, 7, 1, 7, 1, 7));
}

TEST_P(Buffers, AViewKeepsItsBufferAliveAndASourceMayGo) {
  const auto make = [&] {
    Ints x(counting(3));
    add(device(), x, 1);
    return x;
  };
  int total = 0;
  for (const int value : make().read()) total += value;
  EXPECT_EQ(total, 6);
}

TEST_P(Buffers, LargeOnesPassThroughStagingInChunks) {
  const std::vector<int> values = counting(1'300'003);
  const Ints x(values);
  const Ints y(values.size());
  copy(device(), x, y);
  EXPECT_TRUE(y.to_vector() == values);
}

TEST_P(Buffers, OnlyConflictingViewsStopALaunch) {
  const Ints x(8);
  const Ints y(4);
  {
    const auto reading = x.slice(0, 4).read();
    EXPECT_THAT(error_of(ErrorKind::conflict, [&] { add(device(), x, 1); }),
                AllOf(HasSubstr("'x'"), HasSubstr("view")));
    copy(device(), x, y);
  }
  {
    const auto writing = x.slice(0, 4).write();
    EXPECT_THAT(error_of(ErrorKind::conflict, [&] { copy(device(), x, y); }), HasSubstr("write()"));
    add(device(), x.slice(4, 4), 2);
    writing[3] = 9;
  }
  add(device(), x, 1);
  EXPECT_THAT(x.to_vector(), ElementsAre(1, 1, 1, 10, 3, 3, 3, 3));
}

TEST_P(Buffers, ARecycledBlockIsZerosAndStaysSo) {
  for (int round = 0; round < 20; ++round) {
    add(device(), Ints(100'000), 7);
    const Ints fresh(100'000);
    if (round % 2 == 0) add(device(), fresh, 0);
    const auto view = fresh.read();
    device().wait();
    ASSERT_EQ(std::ranges::count(view, 0), view.size());
  }
}

TEST_P(Buffers, MemoryLevelsOffWithoutAWait) {
  device().trim_pool();
  const dc::PoolStats before = device().pool_stats();
  for (int i = 0; i < 1500; ++i) add(device(), Ints(i % 50 == 0 ? 200'000 : 100), 1);
  device().wait();
  const dc::PoolStats after = device().pool_stats();
  EXPECT_EQ(after.requests - before.requests, 1500);
  EXPECT_LE(after.driver_allocations - before.driver_allocations, 2);
  EXPECT_EQ(after.used_bytes, before.used_bytes);
  device().trim_pool();
  EXPECT_EQ(device().pool_stats().kept_bytes, 0);
}

TEST_P(Buffers, OutOfMemoryLosesNoData) {
  const Ints kept(counting(4));
  add(device(), kept, 1);
  const auto use_too_much = [&] { copy(device(), Ints(device().info().memory_bytes / 2), kept); };
  EXPECT_THAT(error_of(ErrorKind::out_of_memory, use_too_much), AllOf(HasSubstr("memory"), HasSubstr("bytes")));
  EXPECT_THAT(kept.to_vector(), ElementsAre(1, 2, 3, 4));
}

/// Any mix of host and device work on slices gives what it gives on a vector.
TEST_P(Buffers, FollowAModelAcrossStreamsAndDevices) {
  const std::array<dc::Stream, 3> streams{device(), device().create_stream(), dc::Device::open("cpu")};
  std::mt19937 random(5);
  std::array<std::vector<int>, 2> model{std::vector<int>(300), std::vector<int>(300)};
  const std::array buffers{Ints(300), Ints(300)};
  for (int step = 1; step <= 1500; ++step) {
    const std::size_t which = random() % 2;
    const std::size_t offset = random() % 300;
    const std::size_t count = random() % (301 - offset);
    const Ints part = buffers[which].slice(offset, count);
    const Ints other = buffers[1 - which].slice(0, count);
    const std::span expected = std::span(model[which]).subspan(offset, count);
    const dc::Stream& stream = streams[random() % 3];
    switch (random() % 8) {
      case 0: ASSERT_TRUE(std::ranges::equal(part.read(), expected)) << "step " << step; break;
      case 1:
        part.fill(step % 2 * step);
        std::ranges::fill(expected, step % 2 * step);
        break;
      case 2:
        if (count != 0) part.write()[0] = expected[0] = step;
        break;
      case 3:
      case 4:
        step % 3 == 0 ? part.copy_from(other) : copy(stream, other, part);
        std::copy_n(model[1 - which].begin(), count, expected.begin());
        break;
      default:
        add(stream, part, step);
        for (int& value : expected) value += step;
    }
  }
  EXPECT_EQ(buffers[0].to_vector(), model[0]);
  EXPECT_EQ(buffers[1].to_vector(), model[1]);
}

TEST(Buffer, FillsAnySizeWithAnyElement) {
  using Triple = std::array<char, 3>;
  for (const std::size_t count : {1, 2, 3, 5461, 5462, 40'001}) {
    const dc::Buffer<Triple> x(count + 1);
    x.slice(0, count).fill({1, 2, 3});
    EXPECT_EQ(std::ranges::count(x.read(), Triple{1, 2, 3}), count);
  }
}

TEST(Buffer, HoldsPairs) {
  const std::vector<std::pair<int, float>> pairs{{1, 2}, {3, 4}};
  EXPECT_EQ(dc::Buffer(pairs).to_vector(), pairs);
}

TEST(Buffer, ExplainsMisuse) {
  const Ints x(4);
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { (void)x.slice(SIZE_MAX, 2); }), HasSubstr("of 4 elements"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { (void)x.slice(2, 3); }), HasSubstr("slice(2, 3)"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [] { Ints(-1); }), HasSubstr("negative (-1)"));
  EXPECT_THAT(error_of(ErrorKind::out_of_memory, [] { dc::Buffer<double>(1ULL << 61U); }), HasSubstr("does not fit"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { x.copy_from(counting(5)); }), HasSubstr("has 5 elements"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { x[0] = 1; }), HasSubstr("use read(), write()"));
  EXPECT_THAT(error_of(ErrorKind::fault, [&] { (void)x.read()[4]; }), HasSubstr("index 4, extent 4"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { dc::View<int, 2>(x, {2, 3}); }), HasSubstr("2 x 3"));
  EXPECT_THAT(error_of(ErrorKind::invalid_argument, [&] { dc::View<int, 1>(x, {3}, {1ULL << 63U}); }),
              HasSubstr("does not fit"));
}

}  // namespace
