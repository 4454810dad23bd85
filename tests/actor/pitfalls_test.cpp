// Faults that users of actor systems meet.
#include <unistd.h>

#include <fstream>
#include <random>

#include "probe.hpp"

namespace {

RUN_IN_SETUPS(Pitfalls);

TEST_P(Pitfalls, MailThatDoublesIsAllHandled) {
  const auto probes = spawn<Probe>(2);
  const auto levels = static_cast<int>(scaled(20, 12));
  probes.tell(0, Split{levels});
  system().drain();
  EXPECT_EQ(probes.stats().handled, (2U << levels) - 1);
}

TEST_P(Pitfalls, MailThatDoublesForEverEndsAtTheMemoryCap) {
  restart({.memory_cap_bytes = scaled(16 << 20, 200'000)});
  const auto probes = spawn<Probe>(2);
  probes.tell(0, Split{-1});
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }), HasSubstr("memory cap"));
  system().drain();
  const dc::ActorStats stats = probes.stats();
  EXPECT_EQ(stats.queued, 0);
  EXPECT_EQ(stats.sent, 1 + (2 * stats.handled));
  EXPECT_EQ(stats.failed, system().dead_letter_count());
  probes.tell(0, Split{3});
  system().drain();
  EXPECT_EQ(probes.stats().handled, stats.handled + 15);
}

TEST_P(Pitfalls, AStormBetweenTwoFamiliesEndsToo) {
  restart({.memory_cap_bytes = scaled(16 << 20, 200'000)});
  const auto left = spawn<Probe>(1);
  const auto right = spawn<Probe>(1);
  left.tell(0, Split{-1, right.address(0)});
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }), HasSubstr("memory cap"));
  EXPECT_TRUE(system().drain(60s));
  EXPECT_EQ(left.stats().failed + right.stats().failed, system().dead_letter_count());
}

TEST_P(Pitfalls, AStormOfTimersEndsToo) {
  restart({.memory_cap_bytes = 100'000});
  const auto probes = spawn<Probe>(1);
  probes.tell(0, Breed{});
  ASSERT_TRUE(eventually([&] { return system().dead_letter_count() != 0; }));
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { system().drain(); }), HasSubstr("memory cap"));
  // Each that was handled has set two timers, and each of those has ended by now.
  ASSERT_TRUE(eventually([&] {
    const dc::ActorStats stats = probes.stats();
    return stats.queued == 0 && stats.sent == 1 + (2 * stats.handled);
  }));
  EXPECT_TRUE(eventually([&] { return probes.tell(0, Later{0ms, 0, 5}), probes.ask(0, Total{}).get() != 0; }));
}

struct Hang {};
struct Again {};
struct Stubborn {
  using Messages = dc::Messages<Hang, Again, Total>;

  static void on(Hang /*m*/) {
    for (;;) {
    }
  }
  static void on(Again m, dc::Context<Stubborn>& context) { context.tell(context.self(), m); }
  static int on(Total /*m*/) { return 42; }
};

TEST_P(Pitfalls, ActorsThatNeverRestDoNotSilenceTheOthers) {
  const auto actors = spawn<Stubborn>(3, {.step_budget = scaled(dc::FamilyOptions().step_budget, 10'000)});
  actors.tell(0, Again{});
  if (!is_host_code()) actors.tell(1, Hang{});
  EXPECT_EQ(actors.ask(2, Total{}).get(), 42);
  if (is_host_code()) return;
  ASSERT_TRUE(eventually([&] { return system().dead_letter_count() == 1; }));
  const dc::DeadLetter letter = system().dead_letters().at(0);
  EXPECT_TRUE(letter.actor == 1 && letter.holds<Hang>());
  EXPECT_THAT(letter.reason, HasSubstr("step budget"));
}

TEST_P(Pitfalls, DestroyingABusySystemFailsItsAsks) {
  const auto busy = spawn<Probe>(1);
  const auto paused = spawn<Probe>(1);
  paused.pause();
  busy.tell(0, Token{-1});
  const auto maybe = busy.ask(0, Total{});
  const auto never = paused.ask(0, Total{});
  destroy();
  EXPECT_TRUE(maybe.ready());
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { never.get(); }), HasSubstr("destroyed"));
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { busy.tell(0, Note{}); }), HasSubstr("destroyed"));
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { (void)busy.states(); }), HasSubstr("destroyed"));
  EXPECT_THAT(counts(paused), ElementsAre(1, 0, 0, 1, 0));
  EXPECT_EQ(busy.stats().queued, 0);
}

// Every position starts just short of wrapping.
TEST_P(Pitfalls, AsksAreAnsweredOnceAndInOrderAcrossParksAndLeases) {
  const auto probes = spawn<Probe>(1);
  std::mt19937 random(3);
  std::vector<dc::Future<std::int64_t>> answers;
  const bool is_full_size =
      GetParam().name == std::string_view("resident") || GetParam().name == std::string_view("cuda");
  const int count = is_full_size ? 10'000 : 700;
  for (int i = 0; i < count; ++i) {
    answers.push_back(probes.ask(0, Note{i}));
    if (random() % 2 == 0) answers.back().wait();
    if (is_full_size || i % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
  }
  for (std::int64_t i = 0; i < count; ++i) ASSERT_EQ(answers[i].get(), i * (i + 1) / 2);
  EXPECT_THAT(counts(probes), ElementsAre(count, count, 0, 0, 0));
}

std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

TEST(Memory, LevelsOffUnderAsksThatFailUnseen) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer keeps freed memory";
  dc::ActorSystem system(dc::Device::open("cpu"));
  const auto probes = system.spawn<Probe>(100);
  const auto ask = [&](int count) {
    for (int i = 0; i < count; ++i)
      probes.ask(i % 100, Boom{}, {.timeout = i % 8 == 0 ? dc::Timespan(1h) : dc::forever});
    system.drain();
    return resident_bytes();
  };
  const std::size_t warm = ask(1'000'000);
  EXPECT_LT(ask(9'000'000), warm + (48 << 20));
  EXPECT_EQ(probes.stats().failed, 10'000'000);
}

TEST(Memory, AnIdleActorTakesItsStateAndAtMostSixteenBytes) {
  dc::Device device = dc::Device::open("interpreter");  // It has its own pool, and all that a GPU needs.
  dc::ActorSystem system(device);
  const std::size_t before = device.pool_stats().used_bytes;
  constexpr std::size_t count = 1 << 20;
  const auto actors = system.spawn<Stubborn>(count);
  actors.tell_each(counting(1000), Total{});
  system.drain();
  EXPECT_LE(device.pool_stats().used_bytes - before, count * (sizeof(Stubborn) + 16));
}

TEST(Memory, IsGivenBackAfterABurst) {
  const dc::Device device = dc::Device::open("cpu");
  dc::ActorSystem system(device);
  const auto probes = system.spawn<Probe>(2);
  const std::size_t before = device.pool_stats().used_bytes;
  probes.tell(0, Split{19});
  system.drain();
  EXPECT_TRUE(eventually([&] { return device.pool_stats().used_bytes < before + (1 << 20); }));
  EXPECT_EQ(probes.ask(1, Note{4}).get(), 4);
}

}  // namespace
