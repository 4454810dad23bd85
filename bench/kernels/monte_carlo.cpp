#include "kernels.hpp"

void bench::monte_carlo(const dc::Stream& stream, const Floats& payoffs) {
  stream.for_each(payoffs.size(), [=](std::uint32_t path) { payoffs[path] = path_payoff(path); });
}
