// Kernels that stream through memory, at sizes where a device gives each thread several items, with buffers and rows
// that are aligned for wide accesses and ones that are not.
#include <algorithm>
#include <array>
#include <cstdint>

#include "conformance.hpp"

namespace dc::test {
namespace {

template <class T>
std::vector<T> noise(std::size_t count, unsigned seed) {
  const std::vector<int> values = random_ints(count, 0, 250, seed);
  return {values.begin(), values.end()};
}

/// Expects that `f(in, out, x, y)` does to slices at each offset what it does in a plain loop, and touches nothing
/// else.
template <class In, class Out, class F>
void expect_as_a_plain_loop(const Device& device, Extent extent, std::size_t elements, F f) {
  const std::vector<In> inputs = noise<In>(elements + 20, 1);
  const std::vector<Out> before = noise<Out>(elements + 20, 2);
  const Buffer all_in(inputs);
  for (const auto& [in_offset, out_offset] : {std::pair(0, 0), std::pair(1, 0), std::pair(16, 3)}) {
    const Buffer all_out(before);
    device.for_each(extent, [f, in = all_in.slice(in_offset, elements), out = all_out.slice(out_offset, elements)](
                                int x, int y) { f(in.data(), out.data(), x, y); });
    std::vector<Out> expected = before;
    for (std::size_t y = 0; y < extent.y; ++y) {
      for (std::size_t x = 0; x < extent.x; ++x)
        f(&inputs[in_offset], &expected[out_offset], static_cast<int>(x), static_cast<int>(y));
    }
    ASSERT_TRUE(same(all_out.to_vector(), expected))
        << extent.x << " x " << extent.y << " at " << in_offset << ", " << out_offset;
  }
}

/// Enough items for 16 a thread to fill the device.
int many(const DeviceInfo& device) { return static_cast<int>(4096 * std::max<std::size_t>(device.compute_units, 2)); }

TEST_P(Conformance, StreamsOfEachWidth) {
  const int n = many(info()) + 7;
  expect_as_a_plain_loop<std::uint8_t, std::uint8_t>(device(), n, n,
                                                     [](auto* in, auto* out, int i, int) { out[i] = ~in[i]; });
  expect_as_a_plain_loop<float, float>(device(), n, n, [](auto* in, auto* out, int i, int) { out[i] += 2 * in[i]; });
  expect_as_a_plain_loop<std::int16_t, std::int64_t>(device(), n, n,
                                                     [](auto* in, auto* out, int i, int) { out[i] = in[i] - i; });
}

TEST_P(Conformance, AnOutputLargerThanTheCache) {
  DC_NEEDS_SPEED();
  constexpr int n = (1 << 22) + 5;
  const Buffer<std::uint64_t> all(n + 4);
  device().for_each(n, [out = all.slice(1, n + 2)](int i) { out[i + 1] = 3 * static_cast<std::uint64_t>(i + 1); });
  EXPECT_TRUE(
      same(all.to_vector(), tabulate(n + 4, [](std::size_t i) { return i >= 2 && i < n + 2 ? 3 * (i - 1) : 0; })));
}

TEST_P(Conformance, RowsThatWrapOrComeFromOneIndex) {
  for (const int w : {3, 64, 131}) {
    expect_as_a_plain_loop<std::uint8_t, int>(device(), {w, 4}, 4 * w, [=](auto* in, auto* out, int x, int y) {
      out[(y * w) + x] = in[(y * w) + ((x + 1) % w)] - in[(y * w) + (x == 0 ? w - 1 : x - 1)];
    });
    expect_as_a_plain_loop<std::int16_t, int>(device(), 4 * w, 4 * w, [=](auto* in, auto* out, int i, int) {
      if (i % w != 0 && i / w != 3) out[i] = in[i - 1] + in[i + w] + (in[i / w] * in[i % w]);
    });
  }
}

TEST_P(Conformance, StreamsOfRecords) {
  const int n = many(info()) + 1;
  expect_as_a_plain_loop<std::uint8_t, std::uint8_t>(device(), n, 3 * n, [](auto* in, auto* out, int i, int) {
    for (int c = 0; c < 3; ++c) out[(3 * i) + c] = in[(3 * i) + 2 - c] ^ out[3 * i];
  });
  expect_as_a_plain_loop<int, int>(device(), n, 4 * n, [](auto* in, auto* out, int i, int) {
    out[4 * i] += in[(4 * i) + 3];
    out[(4 * i) + 1] = out[4 * i] + in[4 * i];
    out[(4 * i) + 3] = in[i];
  });
}

TEST_P(Conformance, WeightedSumsOfBytes) {
  const int n = many(info()) + 3;
  expect_as_a_plain_loop<std::uint8_t, int>(device(), n, 3 * n, [](auto* in, auto* out, int i, int) {
    out[i] = (77 * in[3 * i]) + (150 * in[(3 * i) + 1]) - (2 * ((100 * in[(3 * i) + 2]) - i)) + (1000 * in[3 * i]);
  });
}

TEST_P(Conformance, StreamsWithBranchesOnData) {
  const int n = many(info()) + 5;
  expect_as_a_plain_loop<int, int>(device(), n, n,
                                   [](auto* in, auto* out, int i, int) { out[i] = in[in[i]] / (1 + in[i]); });
  expect_as_a_plain_loop<int, int>(device(), n, n, [](auto* in, auto* out, int i, int) {
    if (in[i] > 100) out[i] = 0;
  });
}

TEST_P(Conformance, StencilsWithBorders) {
  for (const int w : {1024, 1040, 1001}) {
    const int h = (many(info()) / w) + 2;
    expect_as_a_plain_loop<std::uint8_t, std::uint8_t>(device(), {w, h}, w * h, [=](auto* in, auto* out, int x, int y) {
      int sum = 0;
      for (int dy = -1; dy <= 1; ++dy) {
        for (int dx = -2; dx <= 1; ++dx) sum += in[(std::clamp(y + dy, 0, h - 1) * w) + std::clamp(x + dx, 0, w - 1)];
      }
      out[(y * w) + x] = sum / 12;
    });
    expect_as_a_plain_loop<int, int>(device(), {w, h}, w * h, [=](auto* in, auto* out, int x, int y) {
      const int i = (y * w) + x;
      if (x == 0 || y == 0 || x == w - 1 || y + 1 >= h) {
        out[i] = -1;
        return;
      }
      out[i] = in[i - 1] + (2 * in[x + 2 < w ? i + 2 : i]) + (3 * in[i - w]) + (4 * in[i + w]);
    });
    expect_as_a_plain_loop<float, float>(device(), {w - 2, h - 2}, w * h, [=](auto* in, auto* out, int x, int y) {
      const int i = ((y + 1) * w) + x + 1;
      out[i] = in[i - 1] + in[i + 1] + in[i - w] + in[i + w];
    });
  }
}

TEST_P(Conformance, AFaultInAStreamNamesItsItem) {
  std::vector<int> places(many(info()));
  places[4001] = -2;
  const Buffer at(places);
  const Buffer<int> out(at.size());
  device().for_each(at.size(), [=](std::size_t i) { out[i] = at[at[i]]; });
  expect_fault("item 4001");
}

}  // namespace
}  // namespace dc::test
