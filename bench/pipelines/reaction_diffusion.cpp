#include "pipelines.hpp"

void bench::reaction_diffusion(dc::Stream& s, const Floats& u, const Floats& v, const Floats& next_u,
                               const Floats& next_v, int n) {
  const std::size_t size = u.size();
  const auto laplacian = [&](const Floats& field) {
    Floats result(size);
    s.for_each({n, n}, [=](int x, int y) { result[y * n + x] = LAPLACIAN(around(field, x, y, n)); });
    return result;
  };
  const Floats spread_u = laplacian(u);
  const Floats spread_v = laplacian(v);
  const Floats reaction(size);
  s.for_each(size, [=](std::size_t i) { reaction[i] = u[i] * v[i] * v[i]; });
  s.for_each(size, [=](std::size_t i) { next_u[i] = NEXT_U(u[i], spread_u[i], reaction[i]); });
  s.for_each(size, [=](std::size_t i) { next_v[i] = NEXT_V(v[i], spread_v[i], reaction[i]); });
}
