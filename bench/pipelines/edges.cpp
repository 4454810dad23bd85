#include "pipelines.hpp"

void bench::edges(dc::Stream& s, const Bytes& in, const Floats& out, int n) {
  const Floats level(in.size());
  const Floats across(in.size());
  const Floats smooth(in.size());
  s.for_each(in.size(), [=](std::size_t i) { level[i] = static_cast<float>(in[i]) * BYTE_TO_UNIT; });
  blur_x(s, level, across, n);
  blur_y(s, across, smooth, n);
  s.for_each({n, n}, [=](int x, int y) {
    const auto at = around(smooth, x, y, n);
    out[y * n + x] = magnitude(SOBEL_X(at), SOBEL_Y(at));
  });
}
