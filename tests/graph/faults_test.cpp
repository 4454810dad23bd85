#include "graphs.hpp"

namespace {

using Faults = OnGraphDevice;

std::string fault_of(const Ints& buffer) {
  return error_of(dc::ErrorKind::fault, [&] { std::ignore = buffer.read(); });
}

TEST_P(Faults, OneNamesItsOwnKernelLineAndItem) {
  const Ints table(10);
  const Ints out(50);
  int line = 0;
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints where(50);
    const Ints found(50);
    s.for_each(50, [=](int i) { where[i] = i == 33 ? 10 : 0; });
    line = __LINE__, s.for_each(50, [=](int i) { found[i] = table[where[i]]; });
    s.for_each(50, [=](int i) { out[i] = found[i] + 1; });
  });
  expect_kernels(graph, 1);
  for (int run = 0; run < 2; ++run) {
    graph.run();
    const std::string place = "faults_test.cpp:" + std::to_string(line);
    EXPECT_THAT(fault_of(out),
                AllOf(HasSubstr("index 10, extent 10"), HasSubstr("item 33 of kernel 'lambda at " + place)));
    EXPECT_EQ(fault_of(out), "no error");
  }
}

TEST_P(Faults, OtherWorkFinishesAndIsNotBlamed) {
  const std::size_t n = many();
  const Ints before(n);
  const Ints broken(n);
  const Ints beside(n);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.for_each(n, [=](int i) { before[i] = i; });
    s.for_each(n, [=](int i) {
      if (before[i] == 7) dc::fail("seven");
      broken[i] = 1;
    });
    s.for_each(n, [=](int i) { beside[i] = before[i]; });
  });
  graph.run();
  EXPECT_TRUE(before.to_vector() == counting(n));
  EXPECT_TRUE(beside.to_vector() == counting(n));
  EXPECT_THAT(fault_of(broken), HasSubstr("seven"));
}

TEST_P(Faults, EachKernelReportsItsOwnInOrder) {
  const Ints flags(counting(4));
  const Ints a(4);
  const Ints b(4);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.for_each(4, [=](int i) { flags[i] == 2 ? dc::fail("first") : void(a[i] = 1); });
    s.for_each(4, [=](int i) { flags[i] == 1 ? dc::fail("second") : void(b[i] = 1); });
  });
  graph.run();
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { device().wait(); }), HasSubstr("first"));
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { device().wait(); }), HasSubstr("second"));
  device().wait();
}

TEST_P(Faults, AnEarlierOneFollowsOnlyItsOwnBuffersThroughAFusedKernel) {
  const Ints bad(8);
  const Ints good(8);
  const Ints from_bad(8);
  const Ints from_good(8);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints t(8);
    s.for_each(8, [=](int i) { t[i] = bad[i]; });
    s.for_each(8, [=](int i) { from_good[i] = good[i]; });
    s.for_each(8, [=](int i) { from_bad[i] = t[i]; });
  });
  expect_kernels(graph, 1);
  device().for_each(9, [=](int i) { bad[i] = 1; });
  graph.run();
  EXPECT_EQ(fault_of(from_good), "no error");
  EXPECT_THAT(fault_of(from_bad), HasSubstr("index 8"));
}

TEST_P(Faults, OneThatWritesOnlyATemporaryIsStillReported) {
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints unread(4);
    s.for_each(5, [=](int i) { unread[i] = i; });
  });
  graph.run();
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { device().wait(); }), HasSubstr("index 4"));
}

TEST_P(Faults, OneStaysWithATemporaryThatIsOverwritten) {
  const Ints out(4);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints t(4);
    s.for_each(5, [=](int i) { t[i] = i; });
    s.fill(t, 5);
    s.copy(out, t);
  });
  graph.run();
  EXPECT_THAT(fault_of(out), HasSubstr("index 4"));
}

TEST_P(Faults, OneInARowThatNothingReadsIsFound) {
  const std::size_t n = many();
  const Ints x(counting(n));
  const Ints out(n / 2);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints t(n);
    s.for_each(n, [=](std::size_t i) {
      if (static_cast<std::size_t>(x[i]) == n - 1) dc::fail("the last");
      t[i] = x[i];
    });
    s.for_each(n / 2, [=](std::size_t i) { out[i] = t[i] + t[i + 1]; });
  });
  graph.run();
  EXPECT_THAT(fault_of(out), HasSubstr("the last"));
}

TEST_P(Faults, OneBehindAFlagEndsTheLoop) {
  const dc::Value<int> more(1);
  const Ints small(1);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.repeat_while(more, [&](dc::Stream& turn) { turn.for_each(1, [=](int) { *more += small[*more]; }); });
  });
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { graph.run(); }), HasSubstr("index 1"));
}

RUN_ON_GRAPH_DEVICES(Faults);

}  // namespace
