#include <algorithm>
#include <cmath>

#include "graphs.hpp"

namespace {

class Fusion : public OnGraphDevice {
 protected:
  /// Records `work(stream, out)`, and holds two runs of that to the same launches made one by one.
  template <class T = float, class Work>
  dc::Graph checked(std::size_t size, Work work) const {
    const dc::Buffer<T> fused(size);
    const dc::Buffer<T> separate(size);
    dc::Graph graph = device().record([&](dc::Stream& s) { work(s, fused); });
    for (int run = 0; run < 2; ++run) {
      graph.run();
      dc::Stream stream = device();
      work(stream, separate);
      EXPECT_EQ(first_difference(fused, separate), -1) << graph.explain();
    }
    return graph;
  }

  /// On the CPU, large enough for bands. Neither side is a multiple of a vector or a tile.
  [[nodiscard]] int width() const { return is_cpu() ? 517 : 45; }
  [[nodiscard]] int height() const { return is_cpu() ? 411 : 37; }
};

TEST_P(Fusion, AChainBecomesOneKernelAndItsTemporariesVanish) {
  const Floats x(random_floats(1001));
  const dc::Graph graph = checked(x.size(), [&](dc::Stream& s, const Floats& out) {
    const Floats a(x.size());
    const Floats b(x.size());
    s.for_each(x.size(), [=](std::size_t i) { a[i] = std::exp(x[i]); });
    s.for_each(x.size(), [=](std::size_t i) { b[i] = a[i] > 3 ? std::sqrt(a[i]) : x[i]; });
    s.for_each(x.size(), [=](std::size_t i) { out[i] = a[i] * b[i] + 1; });
  });
  expect_kernels(graph, 1);
  expect_explained(graph, "fused: #2 lambda at fusion_test.cpp:[0-9]+ runs after #1 lambda at fusion_test.cpp:[0-9]+");
  if (!fuses()) return;
  EXPECT_EQ(graph.stats().temporary_bytes, 0U);
  EXPECT_EQ(graph.stats().traffic_bytes, 2 * 4 * x.size());
  EXPECT_EQ(graph.stats().unfused_traffic_bytes, 8 * 4 * x.size());
}

TEST_P(Fusion, AnIntermediateThatTheUserHoldsIsStillWritten) {
  const Ints x(counting(100));
  const Ints y(100);
  const Ints z(100);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.for_each(100, [=](int i) { y[i] = x[i] + 1; });
    s.for_each(100, [=](int i) { z[i] = y[i] * 2; });
  });
  graph.run();
  expect_kernels(graph, 1);
  EXPECT_EQ(y.read()[99], 100);
  EXPECT_EQ(z.read()[99], 200);
}

TEST_P(Fusion, ABufferOfItsOwnKeepsItsValuesFromRunToRun) {
  const Ints out(10);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints count(10);
    const Ints evens(10);
    s.for_each(10, [=](int i) { count[i] += i; });
    s.for_each(10, [=](int i) {
      if (count[i] == 6) evens[i] = 100;
    });
    s.for_each(10, [=](int i) { out[i] = count[i] + evens[i]; });
  });
  for (int run = 0; run < 3; ++run) graph.run();
  EXPECT_THAT(out.to_vector(), ElementsAre(0, 3, 106, 109, 12, 15, 118, 21, 24, 27));
}

TEST_P(Fusion, IndependentKernelsOverOneRangeRunTogether) {
  const Ints a(60);
  const Ints b(60);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    s.for_each(60, [=](int i) { a[i] = i; });
    s.for_each({5, 4, 3}, [=](int x, int y, int z) { b[(z * 4 + y) * 5 + x] = x + 5 * y + 20 * z; });
  });
  graph.run();
  expect_kernels(graph, 1);
  EXPECT_EQ(a.to_vector(), counting(60));
  EXPECT_EQ(b.to_vector(), counting(60));
}

TEST_P(Fusion, AProducerRunsInsideAReduction) {
  const Ints x(counting(4096));
  const dc::Graph atomic = checked<int>(1, [&](dc::Stream& s, const Ints& total) {
    const Ints t(x.size());
    s.for_each(x.size(), [=](int i) { t[i] = x[i] % 7; });
    s.fill(total, 0);
    s.for_each(x.size(), [=](int i) { dc::atomic_add(total[0], t[i]); });
  });
  expect_kernels(atomic, 2);

  const Floats y(random_floats(4096));
  const dc::Graph by_groups = checked(32, [&](dc::Stream& s, const Floats& sums) {
    const Floats t(y.size());
    s.for_each({64, 64}, [=](int col, int row) { t[row * 64 + col] = std::log(y[row * 64 + col]); });
    s.launch({.groups = {32}, .group_size = {128}}, [=](dc::Item item) {
      const float sum = item.group_sum(t[item.global.x]);
      if (item.local.x == 0) sums[item.group.x] = sum;
    });
  });
  if (!is_cpu()) expect_kernels(by_groups, 1);

  const dc::Graph flat = checked(32, [&](dc::Stream& s, const Floats& sums) {
    const Floats t(y.size());
    s.for_each(y.size(), [=](int i) { t[i] = std::log(y[i]); });
    s.launch({.groups = {32}, .group_size = {128}}, [=](dc::Item item) {
      const float sum = item.group_sum(t[item.global.x]);
      if (item.local.x == 0) sums[item.group.x] = sum;
    });
  });
  expect_kernels(flat, 1);
}

TEST_P(Fusion, ACheapValueIsWorkedOutAgainAfterAReduction) {
  const Ints x(counting(1000));
  const dc::Graph graph = checked<int>(x.size(), [&](dc::Stream& s, const Ints& out) {
    const Ints t(x.size());
    const Ints total(1);
    s.for_each(x.size(), [=](int i) { t[i] = x[i] * 3; });
    s.fill(total, 0);
    s.for_each(x.size(), [=](int i) { dc::atomic_add(total[0], t[i]); });
    s.for_each(x.size(), [=](int i) { out[i] = total[0] - t[i]; });
  });
  if (fuses()) EXPECT_EQ(graph.stats().temporary_bytes, sizeof(int)) << graph.explain();
}

TEST_P(Fusion, AChainOfStencilsMakesOnePass) {
  const int w = width();
  const int h = height();
  const Floats in(random_floats(static_cast<std::size_t>(w) * h));
  const dc::Graph graph = checked(in.size(), [&](dc::Stream& s, const Floats& out) {
    const Floats a(in.size());
    const Floats b(in.size());
    const Floats c(in.size());
    s.for_each(in.size(), [=](int i) { a[i] = in[i] * 0.5F; });
    s.for_each({w, h}, [=](int x, int y) {
      b[y * w + x] = a[y * w + std::max(x - 2, 0)] + a[y * w + x] + a[y * w + std::min(x + 1, w - 1)];
    });
    s.for_each({w, h}, [=](int x, int y) {
      const auto mirrored = [=](int row) { return row >= h ? 2 * h - 2 - row : std::abs(row); };
      c[y * w + x] = b[mirrored(y - 2) * w + x] + 3 * b[y * w + x] + b[mirrored(y + 2) * w + x];
    });
    s.for_each({w, h}, [=](int x, int y) {
      float sum = 0;
      for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -1; dx <= 1; ++dx) {
          if (x + dx >= 0 && x + dx < w && y + dy >= 0 && y + dy < h) sum += c[(y + dy) * w + x + dx];
        }
      }
      out[y * w + x] = sum;
    });
  });
  if (!fuses()) return;
  EXPECT_EQ(graph.stats().passes, 1U) << graph.explain();
  EXPECT_EQ(graph.stats().temporary_bytes, 0U) << graph.explain();
  expect_explained(graph, is_cpu() ? "only a band of 'c'" : "in group memory");
}

TEST_P(Fusion, StencilsOverTheInteriorKeepTheirBordersOfZeros) {
  const int w = width();
  const int h = height();
  const Floats in(random_floats(static_cast<std::size_t>(w) * h));
  for (const int margin : {1, 2}) {
    const dc::Graph graph = checked(in.size(), [&](dc::Stream& s, const Floats& out) {
      const auto smooth = [&](const Floats& to, const Floats& from, int edge) {
        s.for_each({w - 2 * edge, h - 2 * edge}, [=](int x, int y) {
          const int i = (y + edge) * w + x + edge;
          to[i] = (from[i - w] + from[i - 1] + from[i] + from[i + 1] + from[i + w]) / 5;
        });
      };
      const Floats middle(in.size());
      smooth(middle, in, 1);
      smooth(out, middle, margin);
    });
    // With a margin of 1, the second reads the border that the first leaves alone.
    if (fuses()) EXPECT_EQ(graph.stats().temporary_bytes, margin == 1 ? 4 * in.size() : 0) << graph.explain();
  }
}

TEST_P(Fusion, RecordsAndBranchesPassInRegisters) {
  struct Pair {
    float first;
    int second;
  };
  const Floats x(random_floats(333));
  const dc::Graph graph = checked(x.size(), [&](dc::Stream& s, const Floats& out) {
    const dc::Buffer<Pair> t(x.size());
    s.for_each(x.size(), [=](int i) {
      t[i].second = i;
      if (x[i] < 1) {
        t[i].first = -1;
        return;
      }
      t[i].first = std::log(x[i]);
    });
    s.for_each(x.size(), [=](std::size_t i) {
      const Pair pair = t[x.size() - 1 - i];
      out[i] = pair.first + static_cast<float>(pair.second);
    });
  });
  expect_kernels(graph, 1);
}

TEST_P(Fusion, TemporariesTakeTurnsInOneBlock) {
  const int n = 2000;
  const Ints x(counting(n));
  const dc::Graph graph = checked<int>(n, [&](dc::Stream& s, const Ints& out) {
    Ints from = x;
    for (int step = 0; step < 8; ++step) {
      const Ints to = step < 7 ? Ints(n) : out;
      s.for_each(n, [=](int i) {
        int sum = 0;
        for (int k = 0; k < 40; ++k) sum += from[(i + 50 * k) % n] & 255;
        to[i] = sum + i;
      });
      from = to;
    }
  });
  EXPECT_EQ(graph.stats().unfused_temporary_bytes, 7U * 4 * n);
  if (fuses()) EXPECT_EQ(graph.stats().temporary_bytes, 2U * 4 * n) << graph.explain();
}

TEST_P(Fusion, AKernelThatNothingNeedsIsLeftOut) {
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints unused(9);
    s.for_each(9, [=](int i) { unused[i] = i; });
  });
  graph.run();
  expect_kernels(graph, 0);
  expect_explained(graph, "left out: #1 lambda at fusion_test.cpp");
}

TEST_P(Fusion, AReversalThroughATemporaryDoesNotRace) {
  const std::size_t n = many();
  const Ints x(counting(n));
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Ints t(n);
    s.for_each(n, [=](std::size_t i) { t[i] = x[n - 1 - i]; });
    s.for_each(n, [=](std::size_t i) { x[i] = t[i]; });
  });
  graph.run();
  std::vector<int> reversed = counting(n);
  std::ranges::reverse(reversed);
  EXPECT_TRUE(x.to_vector() == reversed);
  expect_kernels(graph, 2);
  expect_explained(graph, "writes 'x' at fusion_test.cpp:[0-9]+, and another item of that kernel reads 'x'");
}

TEST_P(Fusion, OverlappingSlicesSeeEachOthersWrites) {
  const std::size_t n = many();
  const Ints x(n + 1);
  const Ints y(n);
  const dc::Graph graph = device().record([&, a = x.slice(1, n), b = x.slice(0, n)](dc::Stream& s) {
    s.for_each(n, [=](int i) { a[i] = i + 1; });
    s.for_each(n, [=](int i) { y[i] = b[i]; });
  });
  graph.run();
  EXPECT_TRUE(y.to_vector() == counting(n));
  expect_explained(graph, "overlapping slice");
}

TEST_P(Fusion, NoProductAndSumContractAcrossKernels) {
  const Floats a(std::vector(100, 4097.0F));
  const Floats c(std::vector(100, 16785408.0F));
  const Floats z(100);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const Floats y(100);
    s.for_each(100, [=](int i) { y[i] = a[i] * a[i]; });
    s.for_each(100, [=](int i) { z[i] = y[i] - c[i]; });
  });
  graph.run();
  expect_kernels(graph, 1);
  EXPECT_THAT(z.to_vector(), Each(0));
}

TEST_P(Fusion, AHalfThatOverflowsStaysInfinite) {
  const dc::Buffer<dc::f16> x(std::vector(50, dc::f16(300.0F)));
  const Floats ratio(50);
  const dc::Graph graph = device().record([&](dc::Stream& s) {
    const dc::Buffer<dc::f16> y(50);
    s.for_each(50, [=](int i) { y[i] = dc::f16(static_cast<float>(x[i]) * static_cast<float>(x[i])); });
    s.for_each(50, [=](int i) { ratio[i] = static_cast<float>(y[i]) / static_cast<float>(x[i]); });
  });
  graph.run();
  EXPECT_THAT(ratio.to_vector(), Each(INFINITY));
}

TEST_P(Fusion, AStoredConstantIsNotFoldedIntoAFunction) {
  const Floats x(random_floats(500));
  const dc::Graph graph = checked(x.size(), [&](dc::Stream& s, const Floats& out) {
    const Floats two(x.size());
    s.for_each(x.size(), [=](int i) { two[i] = 2; });
    s.for_each(x.size(), [=](int i) { out[i] = std::pow(x[i], two[i]) + std::sin(two[i] * 17) + dc::rsqrt(two[i]); });
  });
  expect_kernels(graph, 1);
}

TEST_P(Fusion, FastMathIsNotMerged) {
  const Floats x(random_floats(64));
  const dc::Graph graph = checked(x.size(), [&](dc::Stream& s, const Floats& out) {
    const Floats t(x.size());
    s.for_each(x.size(), dc::fast_math([=](int i) { t[i] = x[i] + 1e8F; }));
    s.for_each(x.size(), dc::fast_math([=](int i) { out[i] = t[i] - 1e8F; }));
  });
  expect_kernels(graph, 2);
  expect_explained(graph, "fast math");
}

TEST_P(Fusion, AtomicsFinishBeforeTheirTargetIsRead) {
  const std::size_t n = many();
  const dc::Graph graph = checked<int>(n, [&](dc::Stream& s, const Ints& out) {
    const Ints counts(n);
    s.fill(counts, 0);
    s.for_each(n, [=](std::size_t i) { dc::atomic_add(counts[i / 3], 1); });
    s.for_each(n, [=](std::size_t i) { out[i] = counts[i]; });
  });
  expect_kernels(graph, 3);
  expect_explained(graph, "atomics");
}

TEST_P(Fusion, ArraysAmongTheArgumentsAndTablesArrive) {
  static constexpr std::array<int, 4> table{5, 6, 7, 8};
  const std::array<int, 8> first{1, 2, 3, 4, 5, 6, 7, 8};
  const std::array<double, 4> second{10, 20, 30, 40};
  const dc::Graph graph = checked<int>(77, [&](dc::Stream& s, const Ints& out) {
    s.for_each(77, [=](int i) { out[i] = first[i & 7] + table[i & 3]; });
    s.for_each(77, [=](int i) { out[i] += static_cast<int>(second[i & 3]); });
  });
  expect_kernels(graph, 1);
}

TEST_P(Fusion, NewSizesNeedNoNewCode) {
  const auto stores_for = [&](int n) {
    const std::size_t before = dc::cache_stats().stores + dc::cache_stats().hits;
    const dc::Graph graph = checked<int>(n, [&](dc::Stream& s, const Ints& out) {
      const Ints t(n);
      s.for_each(n, [=](int i) { t[i] = i * 31; });
      s.for_each(n, [=](int i) { out[i] = t[n - 1 - i] ^ 5; });
    });
    expect_kernels(graph, 1);
    return dc::cache_stats().stores + dc::cache_stats().hits - before;
  };
  std::ignore = stores_for(1000);
  EXPECT_EQ(stores_for(1234), 0U);
}

RUN_ON_GRAPH_DEVICES(Fusion);

}  // namespace
