#include "kernels.hpp"

namespace {

// A group of side x side items makes one tile of the product, and each item keeps cells x cells of it in registers.
constexpr int side = 16;
constexpr int cells = 4;
constexpr int tile = side * cells;
constexpr int depth = 32;

template <int Rows, int Columns>
using Matrix = std::array<std::array<float, Columns>, Rows>;

}  // namespace

void bench::matmul(const dc::Stream& stream, const Floats& a, const Floats& b, const Floats& c, int n) {
  stream.launch({.groups = {n / tile, n / tile}, .group_size = {side, side}}, [=](dc::Item item) {
    auto& a_tile = item.shared<Matrix<tile, depth>>();
    auto& b_tile = item.shared<Matrix<depth, tile>>();
    const int x = static_cast<int>(item.local.x);
    const int y = static_cast<int>(item.local.y);
    const int left = static_cast<int>(item.group.x) * tile;
    const int top = static_cast<int>(item.group.y) * tile;
    Matrix<cells, cells> sums{};
    for (int start = 0; start < n; start += depth) {
      for (int i = 0; i < tile; i += side) {
        for (int k = 0; k < depth; k += side) {
          a_tile[i + y][k + x] = a[(top + i + y) * n + start + k + x];
          b_tile[k + y][i + x] = b[(start + k + y) * n + left + i + x];
        }
      }
      item.barrier();
      for (int k = 0; k < depth; ++k) {
        for (int i = 0; i < cells; ++i) {
          for (int j = 0; j < cells; ++j) sums[i][j] += a_tile[i * side + y][k] * b_tile[k][j * side + x];
        }
      }
      item.barrier();
    }
    for (int i = 0; i < cells; ++i) {
      for (int j = 0; j < cells; ++j) c[(top + i * side + y) * n + left + j * side + x] = sums[i][j];
    }
  });
}
