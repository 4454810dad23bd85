#include "pipelines.hpp"

void bench::demodulate(dc::Stream& s, const Floats& in, const Floats& taps, const Floats& out) {
  const Floats in_phase(in.size());
  const Floats quadrature(in.size());
  s.for_each(in.size(), [=](std::uint32_t i) {
    const float phase = oscillator_phase(i);
    in_phase[i] = in[i] * std::cos(phase);
    quadrature[i] = in[i] * std::sin(phase);
  });

  const auto low_pass = [&](const Floats& signal) {
    Floats low(out.size());
    s.for_each(low.size(), [=](std::size_t i) { low[i] = filtered<LOW_PASS_TAPS>(signal, taps, i); });
    return low;
  };
  const Floats real = low_pass(in_phase);
  const Floats imaginary = low_pass(quadrature);
  s.for_each(out.size(), [=](std::size_t i) { out[i] = magnitude(real[i], imaginary[i]); });
}
