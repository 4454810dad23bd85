#include "pipelines.hpp"

void bench::loudness(dc::Stream& s, const Floats& in, const Floats& window, const Total& energy) {
  const std::size_t n = in.size();
  const Floats windowed(n);
  const Floats emphasised(n);
  const Floats squares(n);
  s.for_each(n, [=](std::size_t i) { windowed[i] = in[i] * window[i % FRAME]; });
  s.for_each(n, [=](std::size_t i) { emphasised[i] = windowed[i] - EMPHASIS * windowed[i == 0 ? 0 : i - 1]; });
  s.for_each(n, [=](std::size_t i) { squares[i] = emphasised[i] * emphasised[i]; });
  clear(s, energy);
  s.for_each(n, [=](std::size_t i) { dc::atomic_add(energy[0], squares[i]); });
}
