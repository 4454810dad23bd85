#include <random>

#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Telemetry);

TEST_P(Telemetry, CountsRiseWhileTheActorsRun) {
  const auto probes = spawn<Probe>(2);
  EXPECT_EQ(probes.stats().last_activity.time_since_epoch().count(), 0);
  const auto start = std::chrono::steady_clock::now();
  probes.tell(0, Token{-1});
  for (int look = 0; look < 5; ++look) {
    const dc::ActorStats before = probes.stats();
    ASSERT_EQ(before.queued, 1);
    ASSERT_TRUE(eventually([&] { return probes.stats().handled > before.handled; }));
  }
  EXPECT_TRUE(start <= probes.stats().last_activity &&
              probes.stats().last_activity <= std::chrono::steady_clock::now());
}

TEST_P(Telemetry, LatencyCoversTheWaitInTheQueue) {
  const auto probes = spawn<Probe>(1, {.sample_every = 10, .latency_buckets = {10ms, 1h}});
  probes.pause();
  probes.tell_each(std::vector<int>(35), Note{});
  for (int i = 0; i < 35; ++i) probes.ask(0, Total{});
  std::this_thread::sleep_for(11ms);
  probes.resume();
  system().drain();
  const dc::Latency latency = probes.latency();
  ASSERT_THAT(latency.buckets(), SizeIs(3));
  EXPECT_TRUE(latency.count() == 7 && latency.buckets()[1].count == 7);
  EXPECT_GE(latency.percentile(0), 11ms);
}

TEST_P(Telemetry, SamplingCanBeTurnedOff) {
  const auto probes = spawn<Probe>(1, {.sample_every = 0});
  probes.ask(0, Total{}).get();
  EXPECT_EQ(probes.latency().count(), 0);
  EXPECT_EQ(probes.latency().percentile(99), 0ns);
}

TEST(Latency, PercentilesAreAtMostASixteenthHigh) {
  std::mt19937_64 random(2);
  dc::Latency latency({});
  std::vector<std::chrono::nanoseconds> samples;
  for (int i = 0; i < 1000; ++i) latency.add(samples.emplace_back(random() >> (20 + (random() % 44))));
  std::ranges::sort(samples);
  for (int percent = 1; percent <= 100; ++percent) {
    const std::chrono::nanoseconds exact = samples[(percent * 10) - 1];
    ASSERT_TRUE(exact <= latency.percentile(percent) && latency.percentile(percent) <= exact + (exact / 16)) << percent;
  }
  EXPECT_EQ(latency.max(), samples.back());
  EXPECT_EQ(latency.buckets().front().count, std::ranges::upper_bound(samples, 1us) - samples.begin());
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { (void)latency.percentile(101); }), HasSubstr("0 to 100"));
}

}  // namespace
