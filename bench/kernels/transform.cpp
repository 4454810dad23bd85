#include "kernels.hpp"

void bench::transform(const dc::Device& device, const dc::Buffer<Vec3>& in, const dc::Buffer<Vec3>& out) {
  device.for_each(out.size(), [=](std::size_t i) { out[i] = transformed(in[i]); });
}
