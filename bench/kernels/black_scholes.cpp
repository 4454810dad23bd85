#include "kernels.hpp"

void bench::black_scholes(const dc::Stream& stream, Math math, const Floats& spot, const Floats& strike,
                          const Floats& years, const Floats& call, const Floats& put) {
  for_each(stream, math, call.size(),
           [=](std::size_t i) { price_option(spot[i], strike[i], years[i], call[i], put[i]); });
}
