#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "graphs.hpp"

namespace {

/// Each test has an empty cache of its own.
class WithCache : public OnGraphDevice {
 protected:
  void SetUp() override {
    OnGraphDevice::SetUp();
    dc::set_cache_options({.folder = folder_});
  }
  void TearDown() override {
    dc::wait_for_specialisations();
    dc::set_cache_options(options_);
    std::filesystem::remove_all(folder_);
  }

 private:
  dc::CacheOptions options_ = dc::cache_options();
  std::string folder_ = ::testing::TempDir() + "dotcompute-tuning-" + std::to_string(getpid());
};

using Specialisation = WithCache;
using Tuning = WithCache;

TEST_P(Specialisation, GivesTheSameBitsOnceItIsReady) {
  const Floats x(random_floats(300));
  const auto filter = [&](dc::Constant<int> taps, dc::Constant<std::array<float, 8>> weights,
                          const dc::Constant<Floats>& in) {
    Floats out(in->size() - 8);
    device().for_each(out.size(), [=](std::size_t i) {
      float sum = 0;
      for (int k = 0; k < taps; ++k) sum += (*weights)[k] * (*in)[(i + k) % in->size()];
      out[i] = sum;
    });
    return out;
  };
  const std::array<float, 8> weights{1, -2, 0.3F, 4, 5, 0, 7, 8};
  const dc::SpecialisationStats before = dc::specialisation_stats();
  const Floats general = filter(5, weights, x);
  dc::wait_for_specialisations();
  EXPECT_EQ(first_difference(filter(5, weights, x), general), -1);
  const Floats elsewhere(x.to_vector());
  EXPECT_EQ(first_difference(filter(5, weights, elsewhere), general), -1);
  EXPECT_EQ(dc::specialisation_stats().launches - before.launches, fuses() ? 2U : 0U);
  EXPECT_NE(first_difference(filter(6, {{1, 1, 1, 1, 1, 1}}, x), general), -1);
  EXPECT_EQ(dc::specialisation_stats().failed, before.failed);
}

TEST_P(Specialisation, TellsZeroFromMinusZero) {
  const Floats out(1);
  for (const float zero : {0.0F, 0.0F, -0.0F, -0.0F}) {
    device().for_each(1, [=, value = dc::Constant(zero)](int) { out[0] = 1 / *value; });
    EXPECT_EQ(out.read()[0], std::copysign(INFINITY, zero));
    dc::wait_for_specialisations();
  }
}

TEST_P(Specialisation, StopsAtItsCap) {
  const Ints out(1);
  const dc::SpecialisationStats before = dc::specialisation_stats();
  for (int i = 1; i <= 50; ++i) {
    device().for_each(1, [=, step = dc::Constant(i)](int) { out[0] += step; });
  }
  dc::wait_for_specialisations();
  EXPECT_EQ(out.read()[0], 1275);
  EXPECT_EQ(dc::specialisation_stats().compiled - before.compiled, fuses() ? dc::max_specialisations : 0);
  EXPECT_EQ(dc::specialisation_stats().refused - before.refused, fuses() ? 50 - dc::max_specialisations : 0);
}

TEST_P(Specialisation, KeepsItsChecks) {
  const Ints where(std::vector{4});
  const Ints x(4);
  for (int run = 0; run < 2; ++run) {
    device().for_each(1, [=, values = dc::Constant(x)](int) { (*values)[where[0]] = 1; });
    EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { device().wait(); }), HasSubstr("index 4, extent 4"));
    dc::wait_for_specialisations();
  }
}

TEST_P(Specialisation, IsPartOfAGraphsPlan) {
  const Ints x(counting(100));
  const dc::Graph graph =
      device().record([&](dc::Stream& s) { s.for_each(100, [=, by = dc::Constant(7)](int i) { x[i] /= by; }); });
  graph.run();
  EXPECT_EQ(x.read()[99], 14);
  expect_explained(graph, "constants compiled in");
}

TEST_P(Tuning, LeavesTheDataAloneAndIsRemembered) {
  const std::vector<float> start = random_floats(device().info().kind == dc::DeviceKind::simulator ? 12'000 : 100'000);
  const Floats x(start);
  const Floats y(x.size());
  const auto work = [&](dc::Stream& s) { s.for_each(x.size(), [=](std::size_t i) { y[i] = x[i] += 1; }); };
  const std::vector<dc::Tuning> found = device().tune(work);
  EXPECT_TRUE(x.to_vector() == start);
  EXPECT_THAT(y.to_vector(), Each(0));
  ASSERT_EQ(found.size(), 1U);
  const dc::Tuning& report = found[0];
  if (!fuses()) {
    EXPECT_THAT(report.candidates[0].skipped, HasSubstr("cannot be compiled again"));
    return;
  }
  EXPECT_EQ(report.candidates.size() > 1, device().info().driver != "scalar");
  for (const dc::Tuning::Candidate& candidate : report.candidates) EXPECT_EQ(candidate.skipped, "");

  dc::set_cache_options(dc::cache_options());  // As a new process would, it reads the records again.
  const dc::Tuning again = device().tune(work)[0];
  EXPECT_TRUE(again.was_known);
  EXPECT_EQ(again.candidates[0].name, report.candidates[report.best].name);
  dc::Stream stream = device();
  work(stream);
  EXPECT_EQ(y.read()[777], start[777] + 1);
}

/// The tuner holds each candidate to the default's results.
TEST_P(Tuning, EveryChoiceGivesTheSameResults) {
  const int w = 131;
  const int h = 67;
  const Floats in(random_floats(static_cast<std::size_t>(w) * h));
  const Floats out(in.size());
  const dc::Buffer<std::uint8_t> bytes(in.size() * 3);
  const std::vector<dc::Tuning> found = device().tune([&](dc::Stream& s) {
    s.for_each({w, h}, [=](int x, int y) {
      out[y * w + x] = in[y * w + std::max(x - 1, 0)] - in[std::min(y + 1, h - 1) * w + x];
    });
    s.for_each(in.size(), [=](std::size_t i) {
      for (std::size_t k = 0; k < 3; ++k) bytes[3 * i + k] = static_cast<std::uint8_t>(in[i] * 100) + k;
    });
    s.for_each(300, [=](int i) {
      for (int k = 0; k < i % 23; ++k) out[i] += std::sqrt(in[k * w + i % w]);
    });
  });
  for (const dc::Tuning& kernel : found) {
    for (const dc::Tuning::Candidate& candidate : kernel.candidates)
      EXPECT_EQ(candidate.skipped.empty(), fuses())
          << kernel.name << ", " << candidate.name << ": " << candidate.skipped;
  }
}

TEST_P(Tuning, SkipsAKernelThatFaults) {
  const Ints where(std::vector(20'000, 5));
  const Ints x(5);
  const dc::Tuning report =
      device().tune([&](dc::Stream& s) { s.for_each(where.size(), [=](int i) { x[where[i]] = i; }); })[0];
  if (fuses()) EXPECT_THAT(report.candidates[0].skipped, HasSubstr("index 5, extent 5"));
  device().wait();
}

TEST_P(Tuning, PicksTheQuickestCandidateThatWorks) {
  const Floats x(std::vector(64, 1.0F));
  const int slow = device().info().kind == dc::DeviceKind::simulator ? 300 : 300'000;
  const auto choose = [&] {
    return device().tune("turns", {slow, -1, 1, 0}, [&](dc::Stream& s, int turns) {
      s.launch({.group_size = {turns == 0 ? 1'000'000 : 64}}, [=](dc::Item item) {
        if (turns < 0) dc::fail("negative turns");
        for (int turn = 0; turn < turns; ++turn) x[item.local.x] = std::sqrt(x[item.local.x] + 1);
      });
    });
  };
  const auto [best, report] = choose();
  EXPECT_EQ(best, 1);
  EXPECT_THAT(report.candidates[1].skipped, HasSubstr("negative turns"));
  EXPECT_THAT(report.candidates[3].skipped, HasSubstr("1000000 items"));
  EXPECT_THAT(x.to_vector(), Each(1));
  device().wait();
  EXPECT_TRUE(choose().report.was_known);
  EXPECT_EQ(choose().best, 1);

  const auto hopeless = [&] { std::ignore = device().tune("none", {1}, [&](dc::Stream& s, int) { s.host([] {}); }); };
  EXPECT_THAT(error_of(dc::ErrorKind::conflict, hopeless), HasSubstr("host step"));
}

TEST_P(Tuning, RunsNoKernelOnDataThatARealRunWouldNotGiveIt) {
  const Ints x(20'000);
  const dc::Value<bool> never;
  const auto count_down = [&](dc::Stream& s) {
    s.for_each(x.size(), [=](int i) {
      if (x[i] == 0) dc::fail("this would not end");
      while (x[i] != 1) x[i] /= 3;
    });
  };
  const std::vector<dc::Tuning> found = device().tune([&](dc::Stream& s) {
    s.when(never, count_down);
    s.host([=] { x.fill(27); });
    count_down(s);
  });
  ASSERT_EQ(found.size(), 2U);
  for (const dc::Tuning& kernel : found) EXPECT_THAT(kernel.candidates[0].skipped, Not(HasSubstr("would not end")));
  EXPECT_THAT(found[1].candidates[0].skipped, HasSubstr("ended at the host step"));
  const auto on_the_device = [&] {
    std::ignore = device().tune("slip", {1, 2}, [&](dc::Stream&, int v) { device().fill(x, v); });
  };
  EXPECT_THAT(error_of(dc::ErrorKind::conflict, on_the_device), HasSubstr("not the one that is recording"));
  EXPECT_THAT(x.to_vector(), Each(0));
}

TEST_P(Tuning, AGraphRunsAsBeforeAfterwards) {
  const Ints x(counting(20'000));
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints t(x.size());
    s.for_each(x.size(), [=](std::size_t i) { t[i] = x[x.size() - 1 - i] + 1; });
    s.for_each(x.size(), [=](std::size_t i) { x[i] = t[i] * 2; });
  });
  EXPECT_EQ(graph.tune().size(), 2U);
  EXPECT_EQ(x.read()[5], 5);
  graph.run();
  EXPECT_EQ(x.read()[0], 40'000);
}

RUN_ON_GRAPH_DEVICES(Specialisation);
RUN_ON_GRAPH_DEVICES(Tuning);

}  // namespace
