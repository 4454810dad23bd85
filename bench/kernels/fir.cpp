#include "kernels.hpp"

void bench::fir(const dc::Stream& stream, const Floats& in, const Floats& taps, const Floats& out) {
  stream.for_each(out.size(), [=](std::size_t i) { out[i] = filtered<FIR_TAPS>(in, taps, i); });
}
