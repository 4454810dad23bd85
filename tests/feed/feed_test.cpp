// Batches, windows, sampling, flow control and subscribers. No test depends on how long anything takes.
#include <algorithm>
#include <atomic>
#include <ctime>
#include <dotcompute/feed.hpp>
#include <future>
#include <map>
#include <random>
#include <semaphore>
#include <stdexcept>
#include <thread>

#include "on_device.hpp"

namespace {

using namespace std::chrono_literals;
using Values = std::vector<int>;
using Feed = dc::Feed<int>;

dc::Device cpu() { return dc::Device::open("cpu"); }
Values values_of(const Feed::Batch& batch) { return batch.to_vector(); }
std::chrono::seconds as_seconds(int value) { return std::chrono::seconds(value); }

/// A feed, and all that it has delivered. Read that after `flush`, `close` or `await`.
struct Recorded {
  std::vector<Values> batches;
  std::vector<dc::BatchInfo> infos;
  std::counting_semaphore<> arrived{0};
  Feed feed;

  explicit Recorded(dc::FeedOptions options, auto... time_of) : feed(cpu(), std::move(options), time_of...) {
    feed.query(values_of).subscribe([this](const Values& values, const dc::BatchInfo& info) {
      EXPECT_EQ(info.index, batches.size());
      EXPECT_EQ(info.size, values.size());
      batches.push_back(values);
      infos.push_back(info);
      arrived.release();
    });
  }

  [[nodiscard]] bool await() { return arrived.try_acquire_for(60s); }

  [[nodiscard]] Values all() const {
    Values joined;
    for (const Values& batch : batches) joined.insert(joined.end(), batch.begin(), batch.end());
    return joined;
  }

  /// The values of each window by its begin, with the parts that flushes made joined again.
  [[nodiscard]] std::map<std::int64_t, Values> windows(std::int64_t size) const {
    std::map<std::int64_t, Values> found;
    for (std::size_t i = 0; i < batches.size(); ++i) {
      EXPECT_EQ(infos[i].end - infos[i].begin, size);
      Values& window = found[infos[i].begin];
      window.insert(window.end(), batches[i].begin(), batches[i].end());
    }
    return found;
  }
};

/// Holds the feed's thread in a subscriber, with the value -1, until `release`.
class Stall {
 public:
  explicit Stall(const Feed& feed) {
    subscription = feed.query(values_of).subscribe([this](const Values& values) {
      if (values[0] != -1) return;
      entered_.release();
      released_.acquire();
      has_left = true;
    });
    feed.push(-1);
    entered_.acquire();
  }
  void release() { released_.release(); }

  dc::Subscription subscription;
  std::atomic<bool> has_left = false;

 private:
  std::binary_semaphore entered_{0};
  std::binary_semaphore released_{0};
};

TEST(Batches, EndByCountAndAtAFlush) {
  Recorded seen({.window = dc::Batches{.count = 3, .delay = dc::forever}});
  seen.feed.push_many(counting(4));
  ASSERT_TRUE(seen.await());
  seen.feed.flush();
  seen.feed.flush();
  seen.feed.push_many(counting(5));
  seen.feed.close();
  seen.feed.close();
  seen.feed.flush();
  EXPECT_THAT(seen.batches, ElementsAre(Values{0, 1, 2}, Values{3}, Values{0, 1, 2}, Values{3, 4}));
  EXPECT_TRUE(seen.infos[1].is_flushed && !seen.infos[2].is_flushed);
  EXPECT_EQ(seen.infos[2].begin, 4);
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { seen.feed.push(1); }), HasSubstr("closed"));
}

TEST(Batches, EndByTimeAndThenUseNoProcessor) {
  for (const dc::FeedOptions& options :
       {dc::FeedOptions{.window = dc::Batches{.delay = 1ms}}, {.window = dc::TimeWindows{.size = 1ms}}}) {
    Recorded seen(options);
    seen.feed.push(7);
    ASSERT_TRUE(seen.await());
    EXPECT_THAT(seen.batches, ElementsAre(Values{7}));
    EXPECT_FALSE(seen.infos[0].is_flushed);
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(200ms);
    EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 20);
  }
}

TEST(Batches, ManyThreadsLoseNothingAndKeepTheirOrder) {
  constexpr int each = 5000;
  Recorded seen({.window = dc::Batches{.count = 100, .delay = 50us}, .capacity = 16});
  {
    std::vector<std::jthread> threads(4);
    for (int id = 0; id < 4; ++id) {
      threads[id] = std::jthread([&, id] {
        for (int i = 0; i < each; ++i) {
          seen.feed.push((id * each) + i);
          if (i % 1000 == id) seen.feed.flush();
        }
      });
    }
  }
  seen.feed.close();
  std::vector<Values> by_thread(4);
  for (const int value : seen.all()) by_thread[value / each].push_back(value % each);
  EXPECT_THAT(by_thread, Each(counting(each)));
}

TEST(Windows, ByCountHoldEachValueOnceWhateverTheFlushes) {
  for (const auto [size, step] : {std::pair{1, 1}, {4, 4}, {4, 1}, {7, 3}, {6, 2}}) {
    SCOPED_TRACE(testing::Message() << "size " << size << ", step " << step);
    Recorded seen({.window = dc::CountWindows{static_cast<std::size_t>(size), static_cast<std::size_t>(step)}});
    const Values values = counting(50);
    std::map<std::int64_t, Values> expected;
    for (int begin = 0; begin < 50; begin += step)
      expected[begin].assign(values.begin() + begin, values.begin() + std::min(begin + size, 50));
    seen.feed.push_many(std::span(values).first(size));
    ASSERT_TRUE(seen.await());
    seen.feed.push_many(std::span(values).subspan(size, 15));
    seen.feed.flush();
    seen.feed.push_many(std::span(values).subspan(size + 15));
    seen.feed.close();
    EXPECT_EQ(seen.windows(size), expected);
  }
}

TEST(Windows, ByEventTimeDropOnlyLateValues) {
  constexpr std::int64_t second = 1'000'000'000;
  for (const auto [size, step] : {std::pair{5, 5}, {7, 3}, {4, 1}}) {
    SCOPED_TRACE(testing::Message() << "size " << size << ", step " << step);
    Recorded seen({.window = dc::TimeWindows{as_seconds(size), as_seconds(step), 3s}}, as_seconds);
    std::mt19937 random(size);
    std::map<std::int64_t, Values> expected;
    std::uint64_t late = 0;
    for (int i = 0, latest = -1000; i < 300; ++i) {
      const int time = (i / 2) + (i / 100 * 40) - 60 - static_cast<int>(random() % 8);
      seen.feed.push(time);
      if (i % 70 == 0) seen.feed.flush();
      latest = std::max(latest, time);
      late += time < latest - 3 ? 1 : 0;
      for (int begin = time - size + 1; begin <= time && time >= latest - 3; ++begin) {
        if (begin % step == 0) expected[begin * second].push_back(time);
      }
    }
    seen.feed.close();
    auto found = seen.windows(size * second);
    for (auto* windows : {&found, &expected}) {
      for (auto& [begin, values] : *windows) std::ranges::sort(values);
    }
    EXPECT_EQ(found, expected);
    EXPECT_GT(late, 0);
    EXPECT_EQ(seen.feed.stats().late, late);
  }
}

TEST(Windows, ByEventTimeEndWhenTheLatenessHasPassed) {
  Recorded seen({.window = dc::TimeWindows{.size = 10s, .lateness = 2s}}, [](int value) {
    return std::chrono::sys_days(std::chrono::days(20'000)) + std::chrono::seconds(value);
  });
  seen.feed.push_many(Values{1, 11, 9, 12});
  ASSERT_TRUE(seen.await());
  EXPECT_THAT(seen.batches, ElementsAre(Values{1, 9}));
}

TEST(Windows, ByArrivalTimeOverlap) {
  Recorded seen({.window = dc::TimeWindows{.size = 300us, .step = 100us}});
  for (const int value : counting(2000)) seen.feed.push(value);
  seen.feed.close();
  std::vector<int> times(2000);
  for (const int value : seen.all()) ++times[value];
  EXPECT_THAT(times, Each(3));
}

TEST(Sampling, KeepsEveryNthOrASeededFraction) {
  const auto sampled = [](dc::Sampling sample, std::size_t count) {
    Recorded seen({.sample = sample});
    seen.feed.push_many(counting(count));
    seen.feed.close();
    EXPECT_EQ(seen.feed.stats().skipped, count - seen.all().size());
    return seen.all();
  };
  EXPECT_THAT(sampled({.every = 4}, 10), ElementsAre(0, 4, 8));
  EXPECT_THAT(sampled({.fraction = 0}, 100), ElementsAre());
  const Values quarter = sampled({.fraction = 0.25, .seed = 1}, 10'000);
  EXPECT_NEAR(static_cast<double>(quarter.size()), 2500, 200);
  EXPECT_EQ(sampled({.fraction = 0.25, .seed = 1}, 10'000), quarter);
  EXPECT_NE(sampled({.fraction = 0.25, .seed = 2}, 10'000), quarter);
}

TEST(Flow, DropsAreCounted) {
  for (const auto& [overflow, kept] :
       {std::pair{dc::Overflow::drop_oldest, Values{-1, 8, 9, 10}}, {dc::Overflow::drop_newest, Values{-1, 0, 1, 2}}}) {
    Recorded seen({.window = dc::Batches{.count = 1}, .capacity = 3, .overflow = overflow});
    Stall stall(seen.feed);
    seen.feed.push_many(counting(10));
    seen.feed.push(10);
    const dc::FeedStats stats = seen.feed.stats();
    EXPECT_THAT((std::array{stats.pushed, stats.dropped, stats.queued, stats.taken}), ElementsAre(12, 8, 3, 1));
    stall.release();
    seen.feed.close();
    EXPECT_EQ(seen.all(), kept);
  }
}

TEST(Flow, AFullQueueBlocksUntilTheTimeout) {
  Recorded seen({.window = dc::Batches{.count = 1}, .capacity = 3, .push_timeout = 5ms});
  Stall stall(seen.feed);
  EXPECT_THAT(error_of(dc::ErrorKind::timeout, [&] { seen.feed.push_many(counting(5)); }),
              HasSubstr("2 were not pushed"));
  stall.release();
  seen.feed.close();
  EXPECT_THAT(seen.all(), ElementsAre(-1, 0, 1, 2));
  EXPECT_EQ(seen.feed.stats().pushed, 4);
}

TEST(Subscribers, ShareOneRunOfTheQueryAndMayLeave) {
  int runs = 0;
  Values calls;
  const Feed feed(cpu(), {.window = dc::Batches{.count = 1}});
  const auto results = feed.query([&](const Feed::Batch&) { return ++runs; });
  dc::Subscription once;
  once = results.subscribe([&](int run) { calls.push_back(-run), once.unsubscribe(); });
  const dc::Subscription always = results.subscribe([&](int run) { calls.push_back(run); });
  feed.push_many(counting(2));
  feed.flush();
  always.unsubscribe();
  always.unsubscribe();
  feed.push(0);
  feed.close();
  EXPECT_THAT(calls, ElementsAre(-1, 1, 2));
  EXPECT_EQ(runs, 2);
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { results.subscribe([](int) {}); }), HasSubstr("closed"));
}

TEST(Subscribers, UnsubscribingWaitsForARunningCallback) {
  const Feed feed(cpu(), {.window = dc::Batches{.count = 1}});
  Stall stall(feed);
  const std::jthread releaser([&] { std::this_thread::sleep_for(20ms), stall.release(); });
  stall.subscription.unsubscribe();
  EXPECT_TRUE(stall.has_left);
}

TEST(Subscribers, MayPushAndDestroyButNotFlush) {
  std::promise<std::string> last;
  auto feed = std::make_shared<std::optional<Feed>>(
      Feed(cpu(), {.window = dc::Batches{.count = 4, .delay = dc::forever}, .capacity = 1}));
  std::binary_semaphore pushed{0};
  (*feed)->query(values_of).subscribe([&, feed, error = std::string()](const Values& values) mutable {
    if (values.size() == 3) return last.set_value(error);
    pushed.acquire();
    error = error_of(dc::ErrorKind::invalid_argument, [&] { (*feed)->flush(); });
    (*feed)->push_many(counting(3));
    feed->reset();
  });
  (*feed)->push_many(counting(4));
  pushed.release();
  EXPECT_THAT(last.get_future().get(), HasSubstr("cannot flush"));
}

void throw_for_odd(const Values& values) {
  if (values[0] % 2 != 0) throw std::runtime_error("odd " + std::to_string(values[0]));
}

TEST(Errors, TheNextFlushThrowsTheFirst) {
  Recorded seen({.window = dc::Batches{.count = 1}});
  const auto results = seen.feed.query([](const Feed::Batch& batch) { return throw_for_odd(values_of(batch)), 1; });
  int calls = 0;
  for (int i = 0; i < 2; ++i) results.subscribe([&](int one) { calls += one; });
  seen.feed.push_many(counting(5));
  EXPECT_THAT([&] { seen.feed.flush(); }, testing::ThrowsMessage<std::runtime_error>("odd 1"));
  seen.feed.close();
  EXPECT_EQ(calls, 6);
  EXPECT_EQ(seen.all(), counting(5));
  EXPECT_EQ(seen.feed.stats().errors, 2);
}

TEST(Errors, GoToTheHandlerOrArePrinted) {
  const auto run = [](std::function<void(std::exception_ptr)> on_error) {
    testing::internal::CaptureStderr();
    {
      const Feed feed(cpu(), {.window = dc::Batches{.count = 1}, .on_error = std::move(on_error)});
      feed.query(values_of).subscribe(throw_for_odd);
      feed.push_many(counting(4));
    }
    return testing::internal::GetCapturedStderr();
  };
  int errors = 0;
  EXPECT_EQ(run([&](const std::exception_ptr& error) { errors += error ? 1 : 0; }), "");
  EXPECT_EQ(errors, 2);
  EXPECT_THAT(run({}), HasSubstr("threw: odd 1"));
}

TEST(Errors, BadOptionsAreNamed) {
  const auto error_for = [](const dc::FeedOptions& options, auto... time_of) {
    return error_of(dc::ErrorKind::invalid_argument, [&] { Feed(cpu(), options, time_of...).push(0); });
  };
  EXPECT_THAT(error_for({.window = dc::Batches{.count = 0}}), HasSubstr("batch count is 0"));
  EXPECT_THAT(error_for({.window = dc::CountWindows{}}), HasSubstr("window size is 0"));
  EXPECT_THAT(error_for({.window = dc::CountWindows{2, 3}}), HasSubstr("window step is 3"));
  EXPECT_THAT(error_for({.window = dc::TimeWindows{.size = -1ns}}), HasSubstr("window size is -1 ns"));
  EXPECT_THAT(error_for({.window = dc::TimeWindows{.size = 1s, .lateness = 1s}}), HasSubstr("lateness needs"));
  EXPECT_THAT(error_for({}, as_seconds), HasSubstr("TimeWindows"));
  EXPECT_THAT(error_for({.window = dc::TimeWindows{.size = 1s}}, [](int) { return dc::forever; }),
              HasSubstr("event time is"));
  EXPECT_THAT(error_for({.sample = {.every = 0}}), HasSubstr("sample.every"));
  EXPECT_THAT(error_for({.sample = {.fraction = 1.5}}), HasSubstr("fraction is 1.5"));
  EXPECT_THAT(error_for({.capacity = 0}), HasSubstr("capacity is 0"));
  EXPECT_THAT(error_for({.overflow = dc::Overflow::expand}), HasSubstr("cannot expand"));
}

}  // namespace
