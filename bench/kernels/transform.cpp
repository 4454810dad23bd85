#include "kernels.hpp"

void bench::transform(const dc::Stream& stream, const dc::Buffer<Vec3>& in, const dc::Buffer<Vec3>& out) {
  stream.for_each(out.size(), [=](std::size_t i) { out[i] = transformed(in[i]); });
}
