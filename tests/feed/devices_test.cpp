// Feeds whose queries, and whose actors, run on each device.
#include <dotcompute/feed/actors.hpp>

#include "on_device.hpp"

namespace {

class Feeds : public OnDevice {};
RUN_ON_DEVICES(Feeds);

std::int64_t sum_of_quotients(const dc::Feed<int>::Batch& batch) {
  return batch.select([](int x) { return x < 0 ? (dc::fail("negative reading"), 0) : x / 2; }).sum();
}

TEST_P(Feeds, AKernelsFaultCostsOnlyItsBatch) {
  std::vector<std::int64_t> sums;
  const dc::Feed<int> feed(device(), {.window = dc::CountWindows{.size = 2}});
  feed.query(sum_of_quotients).subscribe([&](std::int64_t sum) { sums.push_back(sum); });
  feed.push_many(std::vector{2, 4, 6, -1, 10, 20, 40});
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { feed.close(); }), HasSubstr("negative reading"));
  EXPECT_THAT(sums, ElementsAre(3, 15, 20));
}

struct Report {
  dc::Address<dc::Inbox<int>> to;
  int count;
};

struct Sensor {
  using Messages = dc::Messages<Report>;

  static void on(Report report, dc::Context<Sensor>& context) {
    for (int i = 0; i < report.count; ++i) context.tell(report.to, 2 * i);
  }
};

TEST_P(Feeds, ActorsPushThroughAnInbox) {
  dc::ActorSystem system(device());
  const auto sensors = system.spawn<Sensor>(50);
  std::int64_t total = 0;
  const dc::Feed<int> feed(device(), {.window = dc::Batches{.count = 999}, .capacity = 64});
  feed.query(sum_of_quotients).subscribe([&](std::int64_t sum) { total += sum; });
  const auto address = dc::connect(system, feed);
  const auto report = [&] {
    for (std::size_t id = 0; id < 50; ++id) sensors.tell(id, Report{address, 100});
    system.drain();
  };

  report();
  feed.flush();
  EXPECT_EQ(total, 50 * 4950);
  report();
  feed.close();
  EXPECT_EQ(total, 100 * 4950);
  EXPECT_EQ(system.dead_letter_count(), 0);
  report();
  EXPECT_EQ(system.dead_letter_count(), 5000);
  EXPECT_THAT(error_of(dc::ErrorKind::stopped, [&] { dc::connect(system, feed); }), HasSubstr("closed"));
}

TEST_P(Feeds, AFeedMayOutliveItsActors) {
  std::int64_t total = 0;
  const dc::Feed<int> feed(device());
  feed.query(sum_of_quotients).subscribe([&](std::int64_t sum) { total += sum; });
  {
    dc::ActorSystem system(device());
    system.spawn<Sensor>(1).tell(0, Report{dc::connect(system, feed), 100});
    system.drain();
  }
  feed.close();
  EXPECT_EQ(total, 4950);
}

}  // namespace
