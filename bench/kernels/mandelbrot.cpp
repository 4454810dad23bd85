#include "kernels.hpp"

void bench::mandelbrot(const dc::Device& device, const Ints& out, int n) {
  device.for_each({n, n}, [=](int col, int row) { out[row * n + col] = escape_steps(col, row, n); });
}
