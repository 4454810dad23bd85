#include <thread>

#include "graphs.hpp"

namespace {

using Recording = OnGraphDevice;

[[dc::kernel]] void add_one(dc::Item item, std::span<int> values) { ++values[item.global.x]; }

TEST_P(Recording, AValueChangesBetweenRuns) {
  const dc::Value<float> rate(0.5F);
  const Floats x(std::vector(70, 8.0F));
  const dc::Graph graph = device().record([&](dc::Stream& s) { s.for_each(x.size(), [=](int i) { x[i] *= *rate; }); });
  graph.run();
  rate.set(3);
  graph.run();
  EXPECT_THAT(x.to_vector(), Each(12));
  EXPECT_EQ(rate.get(), 3);
}

TEST_P(Recording, CopiesFillsAndHostStepsRunInOrder) {
  const Ints x(3);
  const Ints y(3);
  std::vector<int> seen;
  const auto work = [&](dc::Stream& s) {
    const Ints t(3);
    s.fill(t, 4);
    s.host([&seen, t] {
      seen.push_back(t.read()[0]);
      t.write()[1] = 9;
    });
    s.copy(x, t);
    s.launch("add_one", {.groups = {3}}, x);
    s.copy(y, x);
  };
  const dc::Graph graph = device().record(work);
  EXPECT_TRUE(seen.empty());
  graph.run();
  graph.run();
  EXPECT_THAT(y.to_vector(), ElementsAre(5, 10, 5));
  dc::Stream at_once = device();
  work(at_once);
  EXPECT_THAT(seen, ElementsAre(4, 4, 4));
}

TEST_P(Recording, BranchesAndLoopsFollowTheDevice) {
  const dc::Value<int> n;
  const dc::Value<int> steps;
  const auto collatz = [&](dc::Stream& s) {
    const dc::Value<bool> more(true);
    const dc::Value<bool> is_odd;
    s.for_each(1, [=](int) { *steps = 0, *more = *n != 1; });
    s.repeat_while(more, [&](dc::Stream& turn) {
      turn.for_each(1, [=](int) { *is_odd = *n % 2 != 0; });
      turn.when(
          is_odd, [&](dc::Stream& odd) { odd.for_each(1, [=](int) { *n = 3 * *n + 1; }); },
          [&](dc::Stream& even) { even.for_each(1, [=](int) { *n /= 2; }); });
      turn.for_each(1, [=](int) { ++*steps, *more = *n != 1; });
    });
  };
  const dc::Graph graph = device().record(collatz);
  for (const auto& [start, expected] : {std::pair{27, 111}, {1, 0}, {6, 8}}) {
    n.set(start);
    graph.run();
    EXPECT_EQ(steps.get(), expected);
  }
  n.set(7);
  dc::Stream at_once = device();
  collatz(at_once);
  EXPECT_EQ(steps.get(), 16);
  EXPECT_THAT(graph.explain(), ContainsRegex("repeat_while at recording_test.cpp:[0-9]+\n.*\n  when at .*otherwise"));
}

TEST_P(Recording, WhatWouldRunOnlyOnceIsRefused) {
  const Ints x(4);
  const Ints other(4);
  const auto refusal = [&](dc::ErrorKind kind, auto misuse) {
    return error_of(kind, [&] {
      std::ignore = device().record([&](dc::Stream& s) {
        s.fill(x, 1);
        misuse(s);
      });
    });
  };
  using enum dc::ErrorKind;
  EXPECT_THAT(refusal(conflict, [&](dc::Stream&) { std::ignore = x.read(); }),
              HasSubstr("cannot be read on the host while a graph"));
  EXPECT_THAT(refusal(conflict, [&](dc::Stream&) { std::ignore = other.to_vector(); }), HasSubstr("cannot be read"));
  EXPECT_THAT(refusal(conflict, [&](dc::Stream&) { other.fill(0); }), HasSubstr("stream.fill"));
  EXPECT_THAT(refusal(conflict, [&](dc::Stream&) { device().fill(other, 1); }),
              HasSubstr("would use 'target' at once"));
  EXPECT_THAT(refusal(invalid_argument, [&](dc::Stream& s) { s.wait(); }), HasSubstr("cannot wait"));
  EXPECT_THAT(refusal(invalid_argument, [&](dc::Stream& s) { s.copy(x, other.slice(0, 3)); }),
              HasSubstr("has 3 elements"));
  EXPECT_THAT(refusal(invalid_argument, [&](dc::Stream& s) { s.copy(x.slice(1, 3), x.slice(0, 3)); }),
              HasSubstr("overlap"));
  EXPECT_THAT(refusal(limit, [&](dc::Stream& s) { s.launch<add_one>({.group_size = {100'000}}, x); }),
              HasSubstr("add_one"));
  std::vector<int> on_host(1);
  EXPECT_THAT(refusal(invalid_argument, [&](dc::Stream& s) { s.launch<add_one>({}, on_host); }),
              HasSubstr("'values' is host memory"));
  EXPECT_THAT(x.to_vector(), Each(0));
}

TEST_P(Recording, ItsOwnBuffersCanBeGivenTheirFirstValues) {
  const Ints out(3);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints table(counting(3));
    device().for_each(3, [=](int i) { table[i] *= 2; });
    s.copy(out, table);
  });
  graph.run();
  EXPECT_THAT(out.to_vector(), ElementsAre(0, 2, 4));
}

TEST_P(Recording, ItsStreamEndsWithIt) {
  const Ints x(1);
  std::optional<dc::Stream> kept;
  const dc::Graph graph = device().record([&](dc::Stream& s) { kept = s; });
  graph.run();
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [&] { kept->fill(x, 1); }), HasSubstr("for recording"));
  EXPECT_THAT(error_of(dc::ErrorKind::invalid_argument, [] { dc::Graph().run(); }), HasSubstr("empty"));
}

TEST_P(Recording, ABufferIsReplacedOnlyByOneOfItsSize) {
  const Ints first(counting(5));
  const Ints second(std::vector(5, 10));
  const Ints out(5);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.copy(out, first);
    s.for_each(5, [=](int i) { out[i] += first[4 - i]; });
  });
  const auto refusal = [&](const Ints& original, const Ints& replacement) {
    return error_of(dc::ErrorKind::invalid_argument, [&] { graph.replace(original, replacement); });
  };
  EXPECT_THAT(refusal(first, Ints(6)), HasSubstr("recorded with 5 elements, and the replacement has 6"));
  EXPECT_THAT(refusal(first, Ints(6).slice(0, 5)), HasSubstr("slice"));
  EXPECT_THAT(refusal(first, out), HasSubstr("already"));
  EXPECT_THAT(refusal(second, Ints(5)), HasSubstr("does not use"));
  graph.run();
  EXPECT_THAT(out.to_vector(), Each(4));
  graph.replace(first, second);
  graph.run();
  EXPECT_THAT(out.to_vector(), Each(20));
}

TEST_P(Recording, AnOpenViewStopsARun) {
  const Ints x(2);
  const dc::Graph graph = device().record([&](dc::Stream& s) { s.launch<add_one>({.groups = {2}}, x); });
  {
    const auto view = x.read();
    EXPECT_THAT(error_of(dc::ErrorKind::conflict, [&] { graph.run(); }), HasSubstr("open view"));
  }
  graph.run();
  EXPECT_THAT(x.to_vector(), Each(1));
}

TEST_P(Recording, ThreadsShareAGraphThatTheyOutlive) {
  const Ints total(1);
  {
    const dc::Graph graph = device().record([&](dc::Stream& s) {
      const Ints t(1);
      s.launch({}, [=](dc::Item) { t[0] = total[0] + 1; });
      s.launch({}, [=](dc::Item) { total[0] = t[0]; });
    });
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([graph] {
        for (int run = 0; run < 300; ++run) graph.run();
      });
    }
  }
  EXPECT_EQ(total.read()[0], 900);
}

TEST_P(Recording, ThousandsOfLaunchesAllRun) {
  const Ints x(8);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    for (int i = 0; i < 3000; ++i) s.launch<add_one>({.groups = {1 + i % 8}}, x);
    s.for_each(0, [=](int i) { x[i] = -1; });
  });
  graph.run();
  EXPECT_EQ(x.read()[0], 3000);
  EXPECT_EQ(x.read()[7], 375);
}

TEST_P(Recording, GraphvizHasAnArrowForEachBufferBetweenKernels) {
  const Ints in(4);
  const Ints between(4);
  const Ints out(4);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.for_each(4, [=](int i) { between[i] = in[i]; });
#line 1000 "say \"a&b\".cpp"
    s.for_each(4, [=](int i) { out[i] = between[3 - i]; });
#line 1002 "recording_test.cpp"
  });
  EXPECT_THAT(graph.graphviz(), AllOf(::testing::StartsWith("digraph {"), HasSubstr("n0 -> n2 [label=\"between\"]"),
                                      HasSubstr(R"(say \"a&amp;b\".cpp:1000)")));
}

TEST_P(Recording, AKernelIsDescribedWithoutRunning) {
  const Ints x(64);
  const std::vector<dc::KernelProperties> kernels = device().inspect([&](dc::Stream& s) {
    s.launch({.group_size = {64}}, [=](dc::Item item) {
      auto& tile = item.shared<std::array<int, 500>>();
      tile[item.local.x] = 1;
      item.barrier();
      x[item.local.x] = tile[63 - item.local.x];
    });
  });
  ASSERT_EQ(kernels.size(), 1U);
  EXPECT_EQ(kernels[0].group_items, 64U);
  EXPECT_GE(kernels[0].group_memory_bytes, 2000U);
  EXPECT_THAT(kernels[0].best_group_items, AllOf(::testing::Ge(32U), ::testing::Le(kernels[0].max_group_items)));
  const bool is_cuda = device().id().starts_with("cuda");
  EXPECT_EQ(kernels[0].registers.value_or(0) > 0, is_cuda);
  EXPECT_EQ(kernels[0].occupancy.value_or(0) > 0, is_cuda);
  EXPECT_THAT(x.to_vector(), Each(0));
}

RUN_ON_GRAPH_DEVICES(Recording);

}  // namespace
