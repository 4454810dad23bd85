// Seeded graphs of everyday kernels over a few buffers and their slices give the bits, and the faults, of their
// launches.
#include <algorithm>

#include "graphs.hpp"

namespace {

using Word = std::uint32_t;
using Words = dc::Buffer<Word>;

constexpr std::size_t held_count = 3;
constexpr std::size_t own_count = 4;
constexpr int slack = 3;

/// Makes the same launches for one seed, on any stream.
class Program {
 public:
  Program(unsigned seed, int width, int height) : seed_(seed), w_(width), h_(height), n_(width * height) {}

  [[nodiscard]] std::vector<Words> make_held() const {
    std::mt19937 random(seed_);
    std::vector<Words> held;
    held.reserve(held_count);
    for (std::size_t i = 0; i < held_count; ++i)
      std::ranges::generate(held.emplace_back(n_ + slack).write(), [&] { return static_cast<Word>(random()); });
    return held;
  }

  [[nodiscard]] std::vector<Words> make_own() const {
    std::vector<Words> own;
    own.reserve(own_count);
    for (std::size_t i = 0; i < own_count; ++i) own.emplace_back(i == 0 ? n_ + slack : n_);
    return own;
  }

  void launch(dc::Stream& s, std::vector<Words> all, const std::vector<Words>& own) {
    all.insert(all.end(), own.begin(), own.end());
    random_.seed(seed_);
    const bool may_fault = below(6) == 0;
    std::size_t last = below(held_count);
    for (std::size_t steps = 2 + below(7); steps-- > 0;) {
      // Mostly a chain through the graph's own buffers, as users write them.
      const std::size_t from = below(4) != 0 ? last : below(all.size());
      const std::size_t also = below(all.size());
      std::size_t to = from;
      while (to == from || to == also)
        to = steps == 0 || below(4) == 0 ? below(held_count) : held_count + below(own_count);
      const Words out = part(all[to]);
      const Words a = part(all[from]);
      const Words b = part(all[also]);
      if (below(2) == 0) {
        launch_flat(s, out, a, b, may_fault);
      } else {
        launch_shaped(s, out, a, b);
      }
      last = to;
    }
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }

  Words part(const Words& whole) {
    return whole.slice(std::cmp_greater(whole.size(), n_) && below(5) == 0 ? below(slack + 1) : 0, n_);
  }

  void launch_flat(dc::Stream& s, const Words& out, const Words& a, const Words& b, bool may_fault) {
    const int n = n_;
    const auto k = static_cast<Word>(random_());
    const int reach = 1 + static_cast<int>(below(5));
    switch (below(may_fault ? 13 : 11)) {
      case 0: return s.for_each(n, [=](int i) { out[i] = a[i] * k + b[i]; });
      case 1: return s.for_each(n, [=](std::size_t i) { out[i] = (out[i] >> 3) ^ a[i]; });
      case 2: return s.for_each(n, [=](int i) { out[i] = a[n - 1 - i] + k; });
      case 3: return s.for_each(n - reach, [=](int i) { out[i] = a[i] - 3 * a[i + reach]; });
      case 4:
        return s.for_each(n, [=](int i) { out[i] = a[std::max(i - reach, 0)] ^ (a[std::min(i + 1, n - 1)] + b[i]); });
      case 5: return s.for_each(n, [=](std::size_t i) { out[i] = a[b[i] % a.size()]; });
      case 6:
        return s.for_each(n, [=](int i) {
          if ((a[i] & 4) != 0) out[i] = b[i] + 1;
        });
      case 7:
        return s.for_each(n / 2, [=](int i) {
          out[2 * i] = a[2 * i + 1] + k;
          out[2 * i + 1] = a[2 * i];
        });
      case 8: return s.for_each(n, [=](int i) { dc::atomic_add(out[a[i] & 15], b[i]); });
      case 9: return s.fill(out, k);
      case 10:
        return s.launch({.groups = {n / 64}, .group_size = {64}}, [=](dc::Item item) {
          out[item.global.x] = item.group_sum(a[item.global.x]) + b[item.global.x];
        });
      case 11: return s.for_each(n, [=](int i) { out[i] = a[i] + b[(a[i] & 255) == 0 ? n : i]; });
      default:
        return s.for_each(
            n, [=](int i) { (b[i] & 1023) == 0 ? dc::fail("a rare value") : void(out[i] = k / (a[i] >> 1 | 1)); });
    }
  }

  void launch_shaped(dc::Stream& s, const Words& out, const Words& a, const Words& b) {
    const int w = w_;
    const int h = h_;
    const int dx = static_cast<int>(below(5)) - 2;
    const int dy = static_cast<int>(below(5)) - 2;
    switch (below(9)) {
      case 0:
        return s.for_each({w, h}, [=](int x, int y) { out[y * w + x] = a[y * w + x] + static_cast<Word>(x * 7 + y); });
      case 1: return s.for_each({w, h}, [=](int x, int y) { out[y * w + x] = a[x * h + y] ^ b[y * w + x]; });
      case 2: return s.for_each({w, h}, [=](int x, int y) { out[x * h + y] = a[y * w + x] + 1; });
      case 3:
        return s.for_each({w - 2, h - 2}, [=](int x, int y) {
          const int i = (y + 1) * w + x + 1;
          out[i] = a[i - w] + 2 * a[i - 1] + 3 * a[i + 1] + 5 * a[i + w];
        });
      case 4:
        return s.for_each({w, h}, [=](int x, int y) {
          if (x == 0 || y == h - 1) return void(out[y * w + x] = 9);
          out[y * w + x] = a[y * w + x - 1] * 3 + a[(y + 1) * w + x];
        });
      case 5:
        return s.for_each(h, [=](int y) {
          Word sum = 0;
          for (int x = 0; x < w; ++x) out[y * w + x] = sum += a[y * w + x];
        });
      case 6:
        return s.for_each({w, h}, [=](int x, int y) {
          Word sum = a[(y + 2 >= h ? 2 * h - 4 - y : y + 2) * w + std::abs(x - 1)];
          for (int k = -1; k <= 1; ++k) {
            if (x + k >= 0 && x + k < w && y - k >= 0 && y - k < h) sum = sum * 3 + a[(y - k) * w + x + k];
          }
          out[y * w + x] = sum;
        });
      default:
        return s.for_each({w, h}, [=](int x, int y) {
          const auto at = [=](int col, int row) {
            return a[std::clamp(row, 0, h - 1) * w + std::clamp(col, 0, w - 1)];
          };
          out[y * w + x] = at(x + dx, y + dy) + 3 * at(x, y) + 7 * at(x - dy, y + 1) + (at(x + 1, y - dx) >> 1);
        });
    }
  }

  unsigned seed_;
  int w_;
  int h_;
  int n_;
  std::mt19937 random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

/// The values of each buffer up to the first whose read throws. Leaves no fault unseen, and counts them.
std::pair<std::vector<std::vector<Word>>, int> outcome(const dc::Device& device, const std::vector<Words>& held) {
  std::vector<std::vector<Word>> values;
  int faults = 0;
  try {
    for (const Words& buffer : held) values.push_back(buffer.to_vector());
  } catch (const dc::Error&) {
    faults = 1;
  }
  while (error_of(dc::ErrorKind::fault, [&] { device.wait(); }) != "no error") faults = 1;
  return {values, faults};
}

using RandomGraphs = OnGraphDevice;

TEST_P(RandomGraphs, GiveWhatTheirLaunchesDo) {
  const bool compiles_slowly = !is_cpu() && device().info().kind != dc::DeviceKind::simulator;
  const unsigned count = compiles_slowly ? 20 : 120;
  // With --gtest_shuffle, each repeat has other graphs.
  const unsigned first =
      GTEST_FLAG_GET(shuffle) ? count * static_cast<unsigned>(::testing::UnitTest::GetInstance()->random_seed()) : 0;
  std::size_t saved = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const bool is_large = is_cpu() && seed % 2 == 0;
    Program program(seed, is_large ? 333 : 37, is_large ? 290 : 11);
    const std::vector<Words> fused = program.make_held();
    const dc::Graph graph = device().record([&](dc::Stream& s) { program.launch(s, fused, program.make_own()); });
    ASSERT_THAT(graph.explain(), Not(HasSubstr("run unfused"))) << "seed " << seed;
    const std::vector<Words> separate = program.make_held();
    const std::vector<Words> own = program.make_own();
    dc::Stream stream = device();
    for (int run = 0, faults = 0; run < 2 && faults == 0; ++run) {
      program.launch(stream, separate, own);
      const auto expected = outcome(device(), separate);
      graph.run();
      ASSERT_TRUE(outcome(device(), fused) == expected) << "seed " << seed << ", run " << run << '\n'
                                                        << graph.explain();
      faults = expected.second;
    }
    saved += graph.stats().launches - graph.stats().passes;
  }
  if (fuses()) EXPECT_GT(saved, count / 2);
}

RUN_ON_GRAPH_DEVICES(RandomGraphs);

}  // namespace
