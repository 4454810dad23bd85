// A run may be repeated any number of times. What is updated in place follows a steady gradient until its steps are
// lost in rounding, and the solvers write their next step to other arrays.
#include <cmath>
#include <numeric>

#include "arrays.hpp"
#include "pipelines/pipelines.hpp"

namespace bench {
namespace {

/// No pixel is black, since `unsharp` divides by the grey.
Planes<float> colour_image(Problem& p) {
  return {floats(p, square(p.n), 0.05F, 1), floats(p, square(p.n), 0.05F, 1), floats(p, square(p.n), 0.05F, 1)};
}

template <class T>
Planes<T> output_image(Problem& p) {
  return {output<T>(p, square(p.n)), output<T>(p, square(p.n)), output<T>(p, square(p.n))};
}

/// None is near zero, where a moment would decay into the subnormals.
Floats gradients(Problem& p, float scale) {
  return input(p, p.n, [=] {
    const float size = scale * draw(0.5F, 1);
    return std::copysign(size, draw(-1, 1));
  });
}

void set_up_edges(Problem& p) {
  const Bytes in = bytes(p, square(p.n));
  const Floats out = output<float>(p, in.size());
  scratch(p, 3, in.size());
  p.pipeline = [=, n = p.n](dc::Stream& s) { edges(s, in, out, n); };
}

void set_up_unsharp(Problem& p) {
  const Planes<float> in = colour_image(p);
  const Planes<float> out = output_image<float>(p);
  scratch(p, 4, square(p.n));
  p.pipeline = [=, n = p.n](dc::Stream& s) { unsharp(s, in, out, n); };
}

void set_up_harris(Problem& p) {
  const Floats in = floats(p, square(p.n));
  const Floats out = output<float>(p, in.size());
  scratch(p, 8, in.size());
  p.pipeline = [=, n = p.n](dc::Stream& s) { harris(s, in, out, n); };
}

/// The peers' stages take turns with two images.
void set_up_grade(Problem& p) {
  const Planes<float> in = colour_image(p);
  const Planes<std::uint8_t> out = output_image<std::uint8_t>(p);
  scratch(p, 6, square(p.n));
  p.pipeline = [=, n = p.n](dc::Stream& s) { grade(s, in, out, n); };
}

void set_up_demodulate(Problem& p) {
  const Floats in = floats(p, p.n + LOW_PASS_TAPS, -1, 1);
  const Floats taps = floats(p, LOW_PASS_TAPS, 0, 0.25F);
  const Floats out = output<float>(p, p.n);
  scratch(p, 2, in.size());
  scratch(p, 2, out.size());
  p.pipeline = [=](dc::Stream& s) { demodulate(s, in, taps, out); };
}

void set_up_loudness(Problem& p) {
  const Floats in = floats(p, p.n, -1, 1);
  const Floats window = input(
      p, FRAME, [i = 0]() mutable { return 0.54F - 0.46F * std::cos(6.2831853F * static_cast<float>(i++) / FRAME); });
  const Total energy = output<double>(p, 1);
  scratch(p, 3, in.size());
  p.pipeline = [=](dc::Stream& s) { loudness(s, in, window, energy); };
}

void set_up_conjugate_gradients(Problem& p) {
  const std::size_t size = square(p.n);
  const Floats residual = floats(p, size, -1, 1);
  const std::vector<float> values = residual.to_vector();
  const Search now{residual, input(p, size, [&, i = 0]() mutable { return values[i++] + draw(-0.5F, 0.5F); }),
                   input(p, 1, [&] { return std::inner_product(values.begin(), values.end(), values.begin(), 0.0); })};
  const Floats solution = state(p, size, -1, 1);
  const Search next{output<float>(p, size), output<float>(p, size), output<double>(p, 1)};
  scratch(p, 1, size);
  scratch<double>(p, 1, 1);
  p.pipeline = [=, n = p.n](dc::Stream& s) { conjugate_gradients(s, now, solution, next, n); };
}

void set_up_reaction_diffusion(Problem& p) {
  const std::array now{floats(p, square(p.n)), floats(p, square(p.n))};
  const std::array next{output<float>(p, square(p.n)), output<float>(p, square(p.n))};
  scratch(p, 3, square(p.n));
  p.pipeline = [=, n = p.n](dc::Stream& s) { reaction_diffusion(s, now[0], now[1], next[0], next[1], n); };
}

void set_up_adam(Problem& p) {
  const Floats gradient = gradients(p, 1);
  const Floats weights = state(p, p.n, -4, 4);
  const Floats first = state(p, p.n, -1, 1);
  const Floats second = state(p, p.n, 0.001F, 0.01F);
  scratch(p, 2, p.n);
  p.pipeline = [=](dc::Stream& s) { adam(s, gradient, weights, first, second); };
}

void set_up_clipped_sgd(Problem& p) {
  const Floats scaled = gradients(p, LOSS_SCALE);
  const Floats weights = state(p, p.n, -1, 1);
  const Floats velocity = state(p, p.n, -1, 1);
  scratch(p, 2, p.n);
  scratch<double>(p, 1, 1);
  p.pipeline = [=](dc::Stream& s) { clipped_sgd(s, scaled, weights, velocity); };
}

}  // namespace

std::span<const Benchmark> pipeline_benchmarks() {
  static constexpr auto all = std::to_array<Benchmark>({
      {BENCHMARK(edges), 0, 256, 4096, 8192},
      {BENCHMARK(unsharp), 0, 256, 4096, 8192},
      {BENCHMARK(harris), 0, 256, 4096, 8192},
      {BENCHMARK(grade), chaotic, 256, 4096, 8192, 0},
      {BENCHMARK(demodulate), 0, 1 << 16, 1 << 24, 1 << 26},
      {BENCHMARK(loudness), 0, 1 << 16, 1 << 24, 1 << 26, 1e-5F},
      {BENCHMARK(conjugate_gradients), 0, 256, 4096, 8192, 1e-5F},
      {BENCHMARK(reaction_diffusion), 0, 256, 4096, 8192, 1e-5F},
      {BENCHMARK(adam), 0, 1 << 16, 1 << 24, 1 << 26, 1e-5F},
      {BENCHMARK(clipped_sgd), 0, 1 << 16, 1 << 24, 1 << 26, 1e-5F},
  });
  return all;
}

}  // namespace bench
