#include "kernels.hpp"

void bench::convolve(const dc::Stream& stream, const Floats& in, const Floats& weights, const Floats& out, int n) {
  stream.for_each({n, n}, [=](int x, int y) { out[y * n + x] = convolve_pixel(in, weights, x, y, n); });
}
