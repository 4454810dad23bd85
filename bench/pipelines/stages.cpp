// The stages that several pipelines have.
#include "pipelines.hpp"

void bench::clear(dc::Stream& s, const Total& total) {
  s.for_each(1, [=](std::size_t) { total[0] = 0; });
}

void bench::dot_product(dc::Stream& s, const Floats& a, const Floats& b, const Total& total) {
  clear(s, total);
  s.for_each(a.size(), [=](std::size_t i) { dc::atomic_add(total[0], a[i] * b[i]); });
}

void bench::blur_x(dc::Stream& s, const Floats& in, const Floats& out, int n) {
  s.for_each({n, n}, [=](int x, int y) { out[y * n + x] = BLUR_X(around(in, x, y, n)); });
}

void bench::blur_y(dc::Stream& s, const Floats& in, const Floats& out, int n) {
  s.for_each({n, n}, [=](int x, int y) { out[y * n + x] = BLUR_Y(around(in, x, y, n)); });
}
