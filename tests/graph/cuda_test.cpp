// What the CUDA backend asks of its driver for a graph. NVRTC compiles each kernel, and a fake driver takes the rest.
#include <algorithm>
#include <cmath>

#include "fake_cuda.hpp"
#include "graphs.hpp"

namespace {

class CudaGraph : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!device.info().problem.empty()) GTEST_SKIP() << device.info().problem;
    fake_cuda() = {};
  }

  dc::Device device = dc::Device::open("cuda");
};

void gather(dc::Stream& s, const Ints& to, const Ints& from, const Ints& places) {
  s.for_each(to.size(), [=](int i) { to[i] = from[places[i]]; });
}

TEST_F(CudaGraph, ARunIsOneGraphWithTheDependenciesOfItsBuffers) {
  const Ints a(1000);
  const Ints left(1000);
  const Ints right(1000);
  const Ints places(1000);
  {
    const dc::Graph graph = device.record([&](dc::Stream& s) {
      gather(s, left, a, places);
      gather(s, right, a, places);
      gather(s, a, left, places);
    });
    graph.run();
    graph.run();
    const std::vector<FakeCuda::Node>& nodes = fake_cuda().nodes;
    ASSERT_EQ(nodes.size(), 3U);
    EXPECT_THAT(nodes[1].after, ElementsAre());
    EXPECT_THAT(nodes[2].after, ElementsAre(0, 1));
    EXPECT_EQ(nodes[0].threads, 1024U);
    EXPECT_EQ(fake_cuda().instantiated, 1);
    EXPECT_EQ(fake_cuda().graph_launches, 2);
    EXPECT_EQ(fake_cuda().kernel_launches, 0);

    graph.replace(right, Ints(1000));
    graph.run();
    EXPECT_EQ(fake_cuda().instantiated, 2);
  }
  device.wait();
  EXPECT_EQ(fake_cuda().destroyed, 2);
}

TEST_F(CudaGraph, AFaultBelongsToItsNodeAndItsRun) {
  const Ints a(8);
  const Ints first(8);
  const Ints second(8);
  fake_cuda().parameter_count = 7;  // The launch, the arguments, three buffers, the claim and the fault.
  const dc::Graph graph = device.record([&](dc::Stream& s) {
    gather(s, first, a, a);
    gather(s, second, a, a);
  });
  fake_cuda().faulting_node = 1;
  graph.run();
  graph.run();
  EXPECT_EQ(error_of(dc::ErrorKind::fault, [&] { std::ignore = first.read(); }), "no error");
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { std::ignore = second.read(); }), HasSubstr("cuda_test.cpp"));
  device.wait();
}

TEST_F(CudaGraph, MergedRecomputedTiledAndTunedKernelsCompile) {
  const int n = 300;
  const Floats in(n * n);
  const Floats out(n * n);
  const dc::Value<double> total;
  const dc::Graph graph = device.record([&](dc::Stream& s) {
    const auto smooth = [&](const Floats& to, const Floats& from) {
      s.for_each({n, n}, [=](int x, int y) {
        const auto at = [=](int dx, int dy) {
          return from[std::clamp(y + dy, 0, n - 1) * n + std::clamp(x + dx, 0, n - 1)];
        };
        to[y * n + x] = std::exp(at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1));
      });
    };
    const Floats a(in.size());
    const Floats b(in.size());
    const Floats c(in.size());
    s.for_each(in.size(), [=](int i) { a[i] = in[i] * 2; });
    smooth(b, a);
    smooth(c, b);
    s.for_each(in.size(), [=](int i) { out[i] = c[i] + 1; });
    s.when(dc::Value<bool>(), [](dc::Stream&) {});
    s.for_each(in.size(), [=](int i) { in[i] += out[i]; });
    s.for_each(in.size(), [=](int i) { dc::atomic_add(*total, in[i]); });
  });
  EXPECT_EQ(graph.stats().kernels, 2U) << graph.explain();
  EXPECT_THAT(graph.explain(), AllOf(HasSubstr("worked out"), HasSubstr("group memory")));
  for (const dc::Tuning& kernel : graph.tune()) {
    EXPECT_GT(kernel.candidates.size(), 1U);
    for (const dc::Tuning::Candidate& candidate : kernel.candidates) EXPECT_EQ(candidate.skipped, "") << candidate.name;
  }
}

TEST_F(CudaGraph, TheDriverDescribesAKernel) {
  const Ints x(128);
  const dc::KernelProperties kernel = device.inspect(
      [&](dc::Stream& s) { s.launch({.group_size = {128}}, [=](dc::Item item) { x[item.local.x] = 1; }); })[0];
  EXPECT_EQ(kernel.registers, 40U);
  EXPECT_EQ(kernel.private_memory_bytes, 24U);
  EXPECT_EQ(kernel.occupancy, 0.5);
  EXPECT_EQ(kernel.best_group_items, 768U);
}

}  // namespace
