#include "kernels.hpp"

void bench::nbody(const dc::Stream& stream, Math math, const Floats& x, const Floats& y, const Floats& z,
                  const Floats& mass, const Floats& ax, const Floats& ay, const Floats& az) {
  for_each(stream, math, x.size(), [=](std::size_t i) {
    const Vec3 here{x[i], y[i], z[i]};
    Vec3 total{};
    for (std::size_t j = 0; j < x.size(); ++j) {
      const Vec3 d = Vec3{x[j], y[j], z[j]} - here;
      const float inverse = dc::rsqrt(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z);
      const float pull = mass[j] * inverse * inverse * inverse;
      total = {total.x + d.x * pull, total.y + d.y * pull, total.z + d.z * pull};
    }
    ax[i] = total.x;
    ay[i] = total.y;
    az[i] = total.z;
  });
}
