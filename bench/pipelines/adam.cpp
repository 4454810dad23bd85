#include "pipelines.hpp"

void bench::adam(dc::Stream& s, const Floats& gradient, const Floats& weights, const Floats& first,
                 const Floats& second) {
  const std::size_t n = weights.size();
  const Floats decayed(n);
  const Floats step(n);
  s.for_each(n, [=](std::size_t i) { decayed[i] = gradient[i] + WEIGHT_DECAY * weights[i]; });
  s.for_each(n, [=](std::size_t i) { first[i] = FIRST_MOMENT(first[i], decayed[i]); });
  s.for_each(n, [=](std::size_t i) { second[i] = SECOND_MOMENT(second[i], decayed[i]); });
  s.for_each(n, [=](std::size_t i) { step[i] = adam_step(first[i], second[i]); });
  s.for_each(n, [=](std::size_t i) { weights[i] -= step[i]; });
}
