#include <thread>

#include "on_device.hpp"

namespace {

using Ints = dc::Buffer<int>;

void increment(const dc::Stream& stream, const Ints& x) {
  stream.for_each(x.size(), [=](std::size_t i) { ++x[i]; });
}

class Streams : public OnDevice {};
RUN_ON_DEVICES(Streams);

TEST_P(Streams, AreOrderedByTheirBuffers) {
  const std::array<dc::Stream, 3> streams{device(), device().create_stream(), device().create_stream()};
  const Ints x(device().id() == "sim" ? 100 : 100'000);
  for (int i = 0; i < 30; ++i) increment(streams[i % 3], x);
  EXPECT_THAT(x.to_vector(), Each(30));
}

TEST_P(Streams, TakeMoreLaunchesThanTheyHaveSlots) {
  const Ints x(device().id() == "sim" ? 10 : 50'000);
  for (int i = 0; i < 1300; ++i) increment(device(), x);
  EXPECT_THAT(x.to_vector(), Each(1300));
}

TEST_P(Streams, HaveEventsThatOrderAndTime) {
  const dc::Stream other = device().create_stream();
  const Ints x(100'000);
  const dc::Event start = device().mark();
  increment(device(), x);
  const dc::Event middle = device().mark();
  other.wait(middle);
  const dc::Event end = other.mark();
  end.wait();
  EXPECT_TRUE(middle.done());
  EXPECT_GT(middle.seconds_since(start), 0);
  EXPECT_GE(end.seconds_since(start), middle.seconds_since(start));

  const dc::Event foreign = dc::Device::open(device().id() == "sim" ? "cpu" : "sim").mark();
  other.wait(foreign);
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { (void)end.seconds_since(foreign); }),
              HasSubstr("one device"));
}

TEST_P(Streams, AndBuffersAreSafeFromSeveralThreads) {
  constexpr int threads = 4;
  constexpr int rounds = 50;
  const Ints shared(device().id() == "sim" ? 50 : 40'000);
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (int t = 0; t < threads; ++t) {
    workers.emplace_back([&, t] {
      const std::array<dc::Stream, threads> streams{dc::Device::open("cpu"), device().create_stream(), device(),
                                                    device()};
      const dc::Stream& stream = streams[t];
      for (int round = 0; round < rounds; ++round) {
        const Ints own(counting(3));
        increment(stream, shared);
        increment(stream, own);
        EXPECT_THAT(own.to_vector(), ElementsAre(1, 2, 3));
        const std::vector<int> snapshot = shared.to_vector();
        EXPECT_EQ(snapshot.front(), snapshot.back());
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  EXPECT_THAT(shared.to_vector(), Each(threads * rounds));
}

}  // namespace
