#include "pipelines.hpp"

void bench::clipped_sgd(dc::Stream& s, const Floats& scaled, const Floats& weights, const Floats& velocity) {
  const std::size_t n = weights.size();
  const Floats gradient(n);
  const Floats clipped(n);
  const Total squared_norm(1);
  s.for_each(n, [=](std::size_t i) { gradient[i] = scaled[i] * (1 / LOSS_SCALE); });
  dot_product(s, gradient, gradient, squared_norm);
  s.for_each(n, [=](std::size_t i) { clipped[i] = gradient[i] * clipping(squared_norm[0]); });
  s.for_each(n, [=](std::size_t i) { velocity[i] = MOMENTUM * velocity[i] + clipped[i]; });
  s.for_each(n, [=](std::size_t i) { weights[i] -= LEARNING_RATE * velocity[i]; });
}
