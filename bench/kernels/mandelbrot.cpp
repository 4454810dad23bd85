#include "kernels.hpp"

void bench::mandelbrot(const dc::Stream& stream, const Ints& out, int n) {
  stream.for_each({n, n}, [=](int col, int row) { out[row * n + col] = escape_steps(col, row, n); });
}
