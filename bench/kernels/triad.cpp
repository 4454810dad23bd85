#include "kernels.hpp"

void bench::triad(const dc::Stream& stream, const Floats& b, const Floats& c, const Floats& out) {
  stream.for_each(out.size(), [=](std::size_t i) { out[i] = b[i] + TRIAD_SCALE * c[i]; });
}
