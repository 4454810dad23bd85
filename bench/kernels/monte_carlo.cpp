#include "kernels.hpp"

void bench::monte_carlo(const dc::Device& device, const Floats& payoffs) {
  device.for_each(payoffs.size(), [=](std::uint32_t path) { payoffs[path] = path_payoff(path); });
}
