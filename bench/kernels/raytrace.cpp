#include "kernels.hpp"

void bench::raytrace(const dc::Stream& stream, Math math, const dc::Buffer<Sphere>& spheres, const Floats& out, int n) {
  for_each(stream, math, {n, n},
           [=](int col, int row) { out[row * n + col] = trace_pixel(spheres.data(), col, row, n); });
}
