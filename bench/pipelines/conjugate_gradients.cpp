#include "pipelines.hpp"

void bench::conjugate_gradients(dc::Stream& s, const Search& now, const Floats& solution, const Search& next, int n) {
  const std::size_t size = solution.size();
  const Floats product(size);
  const Total curvature(1);
  s.for_each({n, n}, [=](int x, int y) { product[y * n + x] = IMPLICIT_DIFFUSION(around(now.direction, x, y, n)); });
  dot_product(s, now.direction, product, curvature);
  s.for_each(size, [=](std::size_t i) { solution[i] += ratio(now.squared_norm[0], curvature[0]) * now.direction[i]; });
  s.for_each(size, [=](std::size_t i) {
    next.residual[i] = now.residual[i] - ratio(now.squared_norm[0], curvature[0]) * product[i];
  });
  dot_product(s, next.residual, next.residual, next.squared_norm);
  s.for_each(size, [=](std::size_t i) {
    next.direction[i] = next.residual[i] + ratio(next.squared_norm[0], now.squared_norm[0]) * now.direction[i];
  });
}
