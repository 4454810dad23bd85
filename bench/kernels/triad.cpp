#include "kernels.hpp"

void bench::triad(const dc::Device& device, const Floats& b, const Floats& c, const Floats& out) {
  device.for_each(out.size(), [=](std::size_t i) { out[i] = b[i] + TRIAD_SCALE * c[i]; });
}
