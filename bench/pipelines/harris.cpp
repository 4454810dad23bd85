#include "pipelines.hpp"

void bench::harris(dc::Stream& s, const Floats& in, const Floats& out, int n) {
  const std::size_t size = in.size();
  const Floats dx(size);
  const Floats dy(size);
  s.for_each({n, n}, [=](int x, int y) {
    const auto at = around(in, x, y, n);
    dx[y * n + x] = SOBEL_X(at);
    dy[y * n + x] = SOBEL_Y(at);
  });

  const Floats xx(size);
  const Floats yy(size);
  const Floats xy(size);
  s.for_each(size, [=](std::size_t i) {
    xx[i] = dx[i] * dx[i];
    yy[i] = dy[i] * dy[i];
    xy[i] = dx[i] * dy[i];
  });

  const auto box_sums = [&](const Floats& image) {
    Floats sums(size);
    s.for_each({n, n}, [=](int x, int y) { sums[y * n + x] = BOX_SUM(around(image, x, y, n)); });
    return sums;
  };
  const Floats sum_xx = box_sums(xx);
  const Floats sum_yy = box_sums(yy);
  const Floats sum_xy = box_sums(xy);
  s.for_each(size, [=](std::size_t i) { out[i] = CORNER_RESPONSE(sum_xx[i], sum_yy[i], sum_xy[i]); });
}
