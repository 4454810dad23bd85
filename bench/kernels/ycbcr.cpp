#include "kernels.hpp"

void bench::ycbcr(const dc::Stream& stream, const Bytes& rgb, const Bytes& y, const Bytes& cb, const Bytes& cr) {
  stream.for_each(
      y.size(), [=](std::size_t i) { convert_pixel(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], y[i], cb[i], cr[i]); });
}
