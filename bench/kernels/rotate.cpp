#include "kernels.hpp"

void bench::rotate(const dc::Stream& stream, const Floats& in, const Floats& out, int n) {
  stream.for_each({n, n}, [=](int col, int row) { out[row * n + col] = rotated_pixel(in, col, row, n); });
}
