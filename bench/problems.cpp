#include "problems.hpp"

#include <cstdlib>
#include <utility>

#include "arrays.hpp"

namespace bench {
namespace {

void set_up_triad(Problem& p) {
  const Floats b = floats(p, p.n);
  const Floats c = floats(p, p.n);
  p.launch = [=, out = output<float>(p, p.n)](const dc::Stream& stream, Math) { triad(stream, b, c, out); };
}

void set_up_blur(Problem& p) {
  const Bytes in = bytes(p, square(p.n));
  const Bytes out = output<std::uint8_t>(p, in.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { blur(stream, in, out, n); };
}

void set_up_stencil(Problem& p) {
  const Floats in = floats(p, square(p.n) * p.n);
  const Floats out = output<float>(p, in.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { stencil(stream, in, out, n); };
}

void set_up_mandelbrot(Problem& p) {
  const Ints out = output<int>(p, square(p.n));
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { mandelbrot(stream, out, n); };
}

void set_up_black_scholes(Problem& p) {
  const Floats spot = floats(p, p.n, 10, 30);
  const Floats strike = floats(p, p.n, 10, 30);
  const Floats years = floats(p, p.n, 0.25F, 10);
  const Floats call = output<float>(p, p.n);
  const Floats put = output<float>(p, p.n);
  p.launch = [=](const dc::Stream& stream, Math math) { black_scholes(stream, math, spot, strike, years, call, put); };
}

void set_up_nbody(Problem& p) {
  const std::array in{floats(p, p.n), floats(p, p.n), floats(p, p.n), floats(p, p.n, 0, 2 / static_cast<float>(p.n))};
  const std::array out{output<float>(p, p.n), output<float>(p, p.n), output<float>(p, p.n)};
  p.launch = [=](const dc::Stream& stream, Math math) {
    nbody(stream, math, in[0], in[1], in[2], in[3], out[0], out[1], out[2]);
  };
}

void set_up_raytrace(Problem& p) {
  // Three rows of five balls, over a larger one as the ground.
  const auto spheres = input(p, SPHERES, [i = 0]() mutable {
    const auto [row, col] = std::div(i++, 5);
    const Vec3 centre{1.5F * static_cast<float>(col - 2), 1.4F * static_cast<float>(row) - 1,
                      7 + static_cast<float>((row + col) % 3)};
    return row < 3 ? Sphere{centre, 0.65F} : Sphere{{0, -22, 8}, 20};
  });
  const Floats out = output<float>(p, square(p.n));
  p.launch = [=, n = p.n](const dc::Stream& stream, Math math) { raytrace(stream, math, spheres, out, n); };
}

void set_up_histogram(Problem& p) {
  const Bytes in = bytes(p, p.n);
  p.launch = [=, bins = output<int>(p, BINS)](const dc::Stream& stream, Math) { histogram(stream, in, bins); };
}

/// Rows have 4 to 27 entries, within 2,048 columns of the diagonal.
void set_up_spmv(Problem& p) {
  const int n = p.n;
  const Ints starts =
      input(p, n + 1, [next = 0]() mutable { return std::exchange(next, next + static_cast<int>(draw(4, 28))); });
  const std::vector<int> ends = starts.to_vector();
  const Ints columns = input(p, ends.back(), [&, row = 0, entry = 0]() mutable {
    if (entry++ == ends[row + 1]) ++row;
    return std::clamp(row + static_cast<int>(draw(-2048, 2048)), 0, n - 1);
  });
  const Floats values = floats(p, columns.size());
  const Floats x = floats(p, n);
  p.launch = [=, y = output<float>(p, n)](const dc::Stream& stream, Math) {
    spmv(stream, starts, columns, values, x, y);
  };
}

void set_up_matmul(Problem& p) {
  const Floats a = floats(p, square(p.n));
  const Floats b = floats(p, a.size());
  const Floats c = output<float>(p, a.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { matmul(stream, a, b, c, n); };
}

/// The result is the sum of each block.
void set_up_reduce(Problem& p) {
  const Floats in = floats(p, p.n);
  p.launch = [=, sums = output<float>(p, p.n / REDUCE_BLOCK)](const dc::Stream& stream, Math) {
    reduce(stream, in, sums);
  };
}

void set_up_transform(Problem& p) {
  const auto in = input(p, p.n, [] { return Vec3{draw(-1, 1), draw(-1, 1), draw(-1, 1)}; });
  p.launch = [=, out = output<Vec3>(p, p.n)](const dc::Stream& stream, Math) { transform(stream, in, out); };
}

void set_up_convolve(Problem& p) {
  const Floats in = floats(p, square(p.n));
  const Floats weights = floats(p, square(CONVOLVE_SIDE), -1, 1);
  const Floats out = output<float>(p, in.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { convolve(stream, in, weights, out, n); };
}

void set_up_transpose(Problem& p) {
  const Floats in = floats(p, square(p.n));
  const Floats out = output<float>(p, in.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { transpose(stream, in, out, n); };
}

/// The points are one column for each dimension, end to end. The centres are rows.
void set_up_kmeans(Problem& p) {
  const Floats columns = floats(p, DIMENSIONS * p.n);
  const Floats centres = floats(p, CENTRES * DIMENSIONS);
  p.launch = [=, labels = output<int>(p, p.n)](const dc::Stream& stream, Math) {
    kmeans(stream, columns, centres, labels);
  };
}

void set_up_fir(Problem& p) {
  const Floats in = floats(p, p.n + FIR_TAPS, -1, 1);
  const Floats taps = floats(p, FIR_TAPS, -1, 1);
  p.launch = [=, out = output<float>(p, p.n)](const dc::Stream& stream, Math) { fir(stream, in, taps, out); };
}

void set_up_monte_carlo(Problem& p) {
  p.launch = [payoffs = output<float>(p, p.n)](const dc::Stream& stream, Math) { monte_carlo(stream, payoffs); };
}

/// There are `n` rows.
void set_up_softmax(Problem& p) {
  const Floats in = floats(p, p.n * SOFTMAX_ROW, -4, 4);
  const Floats out = output<float>(p, in.size());
  p.launch = [=](const dc::Stream& stream, Math math) { softmax(stream, math, in, out); };
}

void set_up_ycbcr(Problem& p) {
  const Bytes rgb = bytes(p, 3 * p.n);
  const std::array out{output<std::uint8_t>(p, p.n), output<std::uint8_t>(p, p.n), output<std::uint8_t>(p, p.n)};
  p.launch = [=](const dc::Stream& stream, Math) { ycbcr(stream, rgb, out[0], out[1], out[2]); };
}

void set_up_rotate(Problem& p) {
  const Floats in = floats(p, square(p.n));
  const Floats out = output<float>(p, in.size());
  p.launch = [=, n = p.n](const dc::Stream& stream, Math) { rotate(stream, in, out, n); };
}

}  // namespace

std::span<const Benchmark> benchmarks() {
  static constexpr auto all = std::to_array<Benchmark>({
      {BENCHMARK(triad), streaming, 1 << 16, 1 << 25, 1 << 27},
      {BENCHMARK(blur), streaming, 512, 4096, 16384, 0},
      {BENCHMARK(stencil), streaming, 48, 256, 512},
      {BENCHMARK(mandelbrot), compute_bound | chaotic, 256, 2048, 8192},
      {BENCHMARK(black_scholes), compute_bound | uses_math, 1 << 14, 1 << 22, 1 << 26},
      {BENCHMARK(nbody), compute_bound | uses_math, 512, 8192, 1 << 17},
      {BENCHMARK(raytrace), compute_bound | uses_math | chaotic, 128, 1024, 4096},
      {BENCHMARK(histogram), 0, 1 << 17, 1 << 25, 1 << 29, 0},
      {BENCHMARK(spmv), 0, 1 << 12, 1 << 20, 1 << 22},
      {BENCHMARK(matmul), compute_bound, 128, 1024, 4096},
      {BENCHMARK(reduce), streaming, 1 << 17, 1 << 24, 1 << 28},
      {BENCHMARK(transform), streaming, 1 << 14, 1 << 23, 1 << 25},
      {BENCHMARK(convolve), 0, 256, 4096, 8192},
      {BENCHMARK(transpose), streaming, 256, 4096, 8192, 0},
      {BENCHMARK(kmeans), compute_bound | chaotic, 1 << 14, 1 << 22, 1 << 25},
      {BENCHMARK(fir), compute_bound, 1 << 15, 1 << 23, 1 << 26},
      {BENCHMARK(monte_carlo), compute_bound, 1 << 12, 1 << 20, 1 << 24},
      {BENCHMARK(softmax), streaming | uses_math, 128, 1 << 16, 1 << 18, 1e-5F},
      {BENCHMARK(ycbcr), streaming, 1 << 17, 1 << 24, 1 << 27, 0},
      {BENCHMARK(rotate), 0, 256, 4096, 8192},
  });
  return all;
}

}  // namespace bench
