#include "kernels.hpp"

void bench::stencil(const dc::Stream& stream, const Floats& in, const Floats& out, int n) {
  stream.for_each({n - 2, n - 2, n - 2}, [=](int x, int y, int z) {
    const int i = ((z + 1) * n + y + 1) * n + x + 1;
    const float sides = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
    out[i] = STENCIL_CENTRE * in[i] + STENCIL_SIDE * sides;
  });
}
