#include "kernels.hpp"

void bench::transpose(const dc::Stream& stream, const Floats& in, const Floats& out, int n) {
  // A tile goes through group memory, so that reads and writes both run along rows.
  constexpr int side = 32;
  constexpr int rows = 8;
  stream.launch({.groups = {n / side, n / side}, .group_size = {side, rows}}, [=](dc::Item item) {
    auto& tile = item.shared<std::array<std::array<float, side + 1>, side>>();
    const int x = static_cast<int>(item.local.x);
    const int y = static_cast<int>(item.local.y);
    const int left = static_cast<int>(item.group.x) * side;
    const int top = static_cast<int>(item.group.y) * side;
    for (int i = 0; i < side; i += rows) tile[i + y][x] = in[(top + i + y) * n + left + x];
    item.barrier();
    for (int i = 0; i < side; i += rows) out[(left + i + y) * n + top + x] = tile[x][i + y];
  });
}
