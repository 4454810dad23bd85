#include "problems.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

namespace bench {
namespace {

/// A fixed, quick sequence from 0 up to 1.
class Random {
 public:
  float operator()() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<float>(state_ >> 40U) * 0x1p-24F;
  }

 private:
  std::uint64_t state_ = 1;
};

float draw(float low, float high) {
  static Random random;
  return low + (high - low) * random();
}

template <class T>
dc::Buffer<T> add_array(Problem& problem, std::size_t count) {
  dc::Buffer<T> buffer(count);
  problem.arrays.push_back({[=] { return std::as_writable_bytes(std::span<T>(buffer.write())); }, nullptr});
  return buffer;
}

template <class Make>
auto input(Problem& problem, std::size_t count, Make make) {
  auto buffer = add_array<decltype(make())>(problem, count);
  std::ranges::generate(buffer.write(), make);
  return buffer;
}

Floats floats(Problem& problem, std::size_t count, float low = 0, float high = 1) {
  return input(problem, count, [=] { return draw(low, high); });
}

Bytes bytes(Problem& problem, std::size_t count) {
  return input(problem, count, [] { return static_cast<std::uint8_t>(draw(0, 256)); });
}

template <class T>
dc::Buffer<T> output(Problem& problem, std::size_t count) {
  auto buffer = add_array<T>(problem, count);
  problem.arrays.back().result = [=] {
    const auto view = buffer.read();
    if constexpr (std::is_arithmetic_v<T>) {
      return std::vector<float>(view.begin(), view.end());
    } else {
      std::vector<float> fields(count * sizeof(T) / sizeof(float));
      std::memcpy(fields.data(), view.data(), count * sizeof(T));
      return fields;
    }
  };
  return buffer;
}

std::size_t square(int n) { return static_cast<std::size_t>(n) * n; }

void set_up_triad(Problem& p) {
  const Floats b = floats(p, p.n);
  const Floats c = floats(p, p.n);
  p.launch = [=, out = output<float>(p, p.n)](const dc::Device& device, Math) { triad(device, b, c, out); };
}

void set_up_blur(Problem& p) {
  const Bytes in = bytes(p, square(p.n));
  const Bytes out = output<std::uint8_t>(p, in.size());
  p.launch = [=, n = p.n](const dc::Device& device, Math) { blur(device, in, out, n); };
}

void set_up_stencil(Problem& p) {
  const Floats in = floats(p, square(p.n) * p.n);
  const Floats out = output<float>(p, in.size());
  p.launch = [=, n = p.n](const dc::Device& device, Math) { stencil(device, in, out, n); };
}

void set_up_mandelbrot(Problem& p) {
  const Ints out = output<int>(p, square(p.n));
  p.launch = [=, n = p.n](const dc::Device& device, Math) { mandelbrot(device, out, n); };
}

void set_up_black_scholes(Problem& p) {
  const Floats spot = floats(p, p.n, 10, 30);
  const Floats strike = floats(p, p.n, 10, 30);
  const Floats years = floats(p, p.n, 0.25F, 10);
  const Floats call = output<float>(p, p.n);
  const Floats put = output<float>(p, p.n);
  p.launch = [=](const dc::Device& device, Math math) { black_scholes(device, math, spot, strike, years, call, put); };
}

void set_up_nbody(Problem& p) {
  const std::array in{floats(p, p.n), floats(p, p.n), floats(p, p.n), floats(p, p.n, 0, 2 / static_cast<float>(p.n))};
  const std::array out{output<float>(p, p.n), output<float>(p, p.n), output<float>(p, p.n)};
  p.launch = [=](const dc::Device& device, Math math) {
    nbody(device, math, in[0], in[1], in[2], in[3], out[0], out[1], out[2]);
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
  p.launch = [=, n = p.n](const dc::Device& device, Math math) { raytrace(device, math, spheres, out, n); };
}

void set_up_histogram(Problem& p) {
  const Bytes in = bytes(p, p.n);
  p.launch = [=, bins = output<int>(p, BINS)](const dc::Device& device, Math) { histogram(device, in, bins); };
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
  p.launch = [=, y = output<float>(p, n)](const dc::Device& device, Math) {
    spmv(device, starts, columns, values, x, y);
  };
}

void set_up_matmul(Problem& p) {
  const Floats a = floats(p, square(p.n));
  const Floats b = floats(p, a.size());
  const Floats c = output<float>(p, a.size());
  p.launch = [=, n = p.n](const dc::Device& device, Math) { matmul(device, a, b, c, n); };
}

/// The result is the sum of each block.
void set_up_reduce(Problem& p) {
  const Floats in = floats(p, p.n);
  p.launch = [=, sums = output<float>(p, p.n / REDUCE_BLOCK)](const dc::Device& device, Math) {
    reduce(device, in, sums);
  };
}

void set_up_transform(Problem& p) {
  const auto in = input(p, p.n, [] { return Vec3{draw(-1, 1), draw(-1, 1), draw(-1, 1)}; });
  p.launch = [=, out = output<Vec3>(p, p.n)](const dc::Device& device, Math) { transform(device, in, out); };
}

}  // namespace

std::span<const Benchmark> benchmarks() {
#define KERNEL(name) #name, id_##name, set_up_##name
  static constexpr auto all = std::to_array<Benchmark>({
      {KERNEL(triad), streaming, 1 << 16, 1 << 25, 1 << 27},
      {KERNEL(blur), streaming, 512, 4096, 16384},
      {KERNEL(stencil), streaming, 48, 256, 512},
      {KERNEL(mandelbrot), compute_bound | chaotic, 256, 2048, 8192},
      {KERNEL(black_scholes), compute_bound | uses_math, 1 << 14, 1 << 22, 1 << 26},
      {KERNEL(nbody), compute_bound | uses_math, 512, 8192, 1 << 17},
      {KERNEL(raytrace), compute_bound | uses_math | chaotic, 128, 1024, 4096},
      {KERNEL(histogram), 0, 1 << 17, 1 << 25, 1 << 29},
      {KERNEL(spmv), 0, 1 << 12, 1 << 20, 1 << 22},
      {KERNEL(matmul), compute_bound, 128, 1024, 4096},
      {KERNEL(reduce), streaming, 1 << 17, 1 << 24, 1 << 28},
      {KERNEL(transform), streaming, 1 << 14, 1 << 23, 1 << 25},
  });
#undef KERNEL
  return all;
}

}  // namespace bench
