#include <dotcompute/matrix.hpp>

#include "conformance.hpp"

namespace dc::test {
namespace {

/// Small integers, so that every order of adding gives the same sums.
template <class T>
std::vector<T> random_matrix(std::size_t count, unsigned seed) {
  const std::vector<int> values = random_ints(count, -9, 9, seed);
  return tabulate(count, [&](std::size_t i) { return T(static_cast<float>(values[i])); });
}

/// A is 32 x k by rows, B is k x 24 by columns, and C is 32 x 24 by rows. A group has three warps.
template <class T>
void expect_product(const Device& device, std::size_t k, Extent group_size) {
  const std::vector<T> left = random_matrix<T>(32 * k, 1);
  const std::vector<T> right = random_matrix<T>(k * 24, 2);
  std::vector<float> expected = random_matrix<float>(std::size_t{32} * 24, 3);
  const Buffer<T> a(left);
  const Buffer<T> b(right);
  const Buffer<float> c(expected);
  device.launch({.groups = {2}, .group_size = group_size}, [=](Item item) {
    const std::size_t row = item.group.x * 16;
    const std::size_t column = ((item.local.y * item.group_size.x) + item.local.x) / warp_size * 8;
    MatrixA<T> from_a;
    MatrixB<T> from_b;
    MatrixC sums;
    sums.load(item, c, {(row * 24) + column, 24});
    for (std::size_t at = 0; at < k; at += 16) {
      from_a.load(item, a, {(row * k) + at, k});
      from_b.load(item, b, {(column * k) + at, 1, k});
      sums = multiply_add(item, from_a, from_b, sums);
    }
    sums.store(item, c, {(row * 24) + column, 24});
  });
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t at = 0; at < k; ++at) expected[i] += left[(i / 24 * k) + at] * right[(i % 24 * k) + at];
  }
  EXPECT_TRUE(same(c.to_vector(), expected)) << "k = " << k;
}

TEST_P(Conformance, WarpsMultiplyMatrices) {
  for (const std::size_t k : {0, 16, 48}) {
    expect_product<f16>(device(), k, {96});
    expect_product<bf16>(device(), k, {96});
  }
  expect_product<f16>(device(), 32, {12, 8});
}

TEST_P(Conformance, WarpsMultiplyFromGroupMemoryAndMayPartWays) {
  const Buffer<float> out(std::size_t{3} * 128);
  // Warp w adds w times a matrix that swaps adjacent rows, times B. The last warp is short, and takes no part.
  device().launch({.groups = {1}, .group_size = {100}}, [=](Item item) {
    auto& tile = item.shared<std::array<float, 128>>();
    for (std::size_t i = item.local.x; i < tile.size(); i += 100) tile[i] = static_cast<float>(i);
    item.barrier();
    const std::size_t warp = item.local.x / warp_size;
    if (warp == 3) return;
    MatrixA<f16> a;
    for (std::size_t i = 0; i < a.values.size(); ++i)
      a.values[i] = MatrixA<f16>::row(item, i) == (MatrixA<f16>::column(item, i) ^ 1U) ? 1.0F : 0.0F;
    MatrixB<f16> b;
    b.load(item, tile, {0, 8});
    MatrixC sums;
    for (std::size_t turn = 0; turn < warp; ++turn) sums = multiply_add(item, a, b, sums);
    item.barrier();
    sums.store(item, std::span<float>(out).subspan(warp * 128, 128), {0, 8});
  });
  EXPECT_TRUE(same(out.to_vector(), tabulate(out.size(), [](std::size_t i) {
                     const std::size_t warp = i / 128;
                     return static_cast<float>(warp * ((i % 128) ^ 8U));
                   })));
}

TEST_P(Conformance, AWarpMultipliesWhatAnotherHandsItAtANamedBarrier) {
  const Buffer<float> out(128);
  device().launch({.groups = {1}, .group_size = {64}}, [=](Item item) {
    auto& tile = item.shared<std::array<f16, 32>>();
    MatrixC sums;
    for (int turn = 1; turn <= 3; ++turn) {
      if (item.local.x >= 32) tile[item.local.x - 32] = static_cast<float>(turn);
      item.barrier_sync<1, 64>();
      if (item.local.x < 32) {
        MatrixA<f16> a;
        MatrixB<f16> b;
        a.load(item, tile, {0, 1});
        b.load(item, tile, {0, 1});
        sums = multiply_add(item, a, b, sums);
      }
      item.barrier_sync<1, 64>();
    }
    if (item.local.x < 32) sums.store(item, out, {0, 8});
  });
  EXPECT_THAT(out.to_vector(), testing::Each(16 * (1 + 4 + 9)));
}

template <class T>
void multiply_in_part(const Device& device, std::size_t items, std::size_t absent) {
  const Buffer<float> out(128);
  device.launch({.groups = {1}, .group_size = {items}}, [=](Item item) {
    if (item.local.x != absent) multiply_add(item, MatrixA<T>{}, MatrixB<T>{}, {}).store(item, out, {0, 8});
  });
}

TEST_P(Conformance, AProductNeedsAWholeWarp) {
  multiply_in_part<f16>(device(), 32, 5);
  expect_fault("all 32 items of a warp", 6);
  multiply_in_part<f16>(device(), 31, 99);
  expect_fault("all 32 items of a warp", 8);
  multiply_in_part<bf16>(device(), 32, 0);
  expect_fault("all 32 items of a warp", 10);
  multiply_in_part<bf16>(device(), 31, 99);
  expect_fault("all 32 items of a warp", 12);
}

TEST_P(Conformance, AMatrixIsCheckedAgainstItsOwnSpan) {
  const Buffer<float> memory(256);
  const Grid grid{.groups = {1}, .group_size = {32}};
  device().launch(grid, [=](Item item) { MatrixC{}.store(item, std::span<float>(memory).first(127), {0, 8}); });
  expect_fault("element of a matrix");
  const Buffer<float> other(256);
  device().launch(grid, [=](Item item) { MatrixA<f16>{}.load(item, other, {1, 16}); });
  expect_fault("element of a matrix");
}

}  // namespace
}  // namespace dc::test
