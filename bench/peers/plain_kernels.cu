// The kernels in straightforward CUDA. Each has the shape of ours: no wider loads, and no tiling that ours lacks.
#include <algorithm>
#include <cstdint>

#include "cuda_threads.hpp"

namespace {

using bench::Sphere;
using bench::Vec3;

__global__ void triad_kernel(IN(float, b), IN(float, c), OUT(float, out), int n) {
  const int i = thread_x();
  if (i < n) out[i] = b[i] + TRIAD_SCALE * c[i];
}
void triad(const float* b, const float* c, float* out, int n) { triad_kernel<<<blocks(n), block>>>(b, c, out, n); }

__global__ void blur_kernel(IN(std::uint8_t, in), OUT(std::uint8_t, out), int n) {
  const int x = thread_x(), y = thread_y(), left = max(x - 1, 0), right = min(x + 1, n - 1);
  const auto row = [&](int r) { return in[r * n + left] + 2 * in[r * n + x] + in[r * n + right]; };
  out[y * n + x] = (row(max(y - 1, 0)) + 2 * row(y) + row(min(y + 1, n - 1)) + 8) >> 4;
}
void blur(const std::uint8_t* in, std::uint8_t* out, int n) {
  blur_kernel<<<dim3(n / 64, n / 4), dim3(64, 4)>>>(in, out, n);
}

__global__ void stencil_kernel(IN(float, in), OUT(float, out), int n) {
  const int x = thread_x(), y = thread_y(), i = ((blockIdx.z + 1) * n + y) * n + x;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  const float sides = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
  out[i] = STENCIL_CENTRE * in[i] + STENCIL_SIDE * sides;
}
void stencil(const float* in, float* out, int n) {
  stencil_kernel<<<dim3(blocks(n, 64), blocks(n, 4), n - 2), dim3(64, 4)>>>(in, out, n);
}

__global__ void mandelbrot_kernel(OUT(int, out), int n) {
  out[thread_y() * n + thread_x()] = bench::escape_steps(thread_x(), thread_y(), n);
}
void mandelbrot(int* out, int n) { mandelbrot_kernel<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(out, n); }

__global__ void black_scholes_kernel(IN(float, spot), IN(float, strike), IN(float, years), OUT(float, call),
                                     OUT(float, put)) {
  const int i = thread_x();
  bench::price_option(spot[i], strike[i], years[i], call[i], put[i]);
}
void black_scholes(const float* spot, const float* strike, const float* years, float* call, float* put, int n) {
  black_scholes_kernel<<<n / block, block>>>(spot, strike, years, call, put);
}

__global__ void nbody_kernel(IN(float, x), IN(float, y), IN(float, z), IN(float, mass), OUT(float, ax), OUT(float, ay),
                             OUT(float, az), int n) {
  const int i = thread_x();
  const Vec3 here{x[i], y[i], z[i]};
  Vec3 total{};
#pragma unroll 8
  for (int j = 0; j < n; ++j) {
    const Vec3 d = Vec3{x[j], y[j], z[j]} - here;
    const float inverse = rsqrtf(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z);
    total = total + d * (mass[j] * inverse * inverse * inverse);
  }
  ax[i] = total.x;
  ay[i] = total.y;
  az[i] = total.z;
}
void nbody(const float* x, const float* y, const float* z, const float* mass, float* ax, float* ay, float* az, int n) {
  nbody_kernel<<<n / block, block>>>(x, y, z, mass, ax, ay, az, n);
}

__global__ void raytrace_kernel(IN(Sphere, spheres), OUT(float, out), int n) {
  out[thread_y() * n + thread_x()] = bench::trace_pixel(spheres, thread_x(), thread_y(), n);
}
void raytrace(const Sphere* spheres, float* out, int n) {
  raytrace_kernel<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(spheres, out, n);
}

__global__ void histogram_kernel(IN(unsigned, words), int* bins, int n) {
  __shared__ int counts[BINS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_x(); i < n / 4; i += gridDim.x * BINS) {
    const unsigned word = words[i];
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[word >> shift & 255], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
void histogram(const unsigned* words, int* bins, int n) {
  cudaMemsetAsync(bins, 0, BINS * sizeof(int));
  histogram_kernel<<<std::min(n / 16384, 1024), BINS>>>(words, bins, n);
}

__global__ void spmv_kernel(IN(int, starts), IN(int, columns), IN(float, values), IN(float, x), OUT(float, y)) {
  const int row = thread_x();
  float sum = 0;
  for (int k = starts[row], end = starts[row + 1]; k < end; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y, int n) {
  spmv_kernel<<<n / block, block>>>(starts, columns, values, x, y);
}

constexpr int side = 16, cells = 4, tile = side * cells, depth = 32;
__global__ void matmul_kernel(IN(float, a), IN(float, b), OUT(float, c), int n) {
  __shared__ float a_tile[tile][depth], b_tile[depth][tile];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * tile, top = blockIdx.y * tile;
  float sums[cells][cells] = {};
  for (int start = 0; start < n; start += depth) {
    for (int i = 0; i < tile; i += side) {
      for (int k = 0; k < depth; k += side) {
        a_tile[i + y][k + x] = a[(top + i + y) * n + start + k + x];
        b_tile[k + y][i + x] = b[(start + k + y) * n + left + i + x];
      }
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < cells; ++i) {
        for (int j = 0; j < cells; ++j) sums[i][j] += a_tile[i * side + y][k] * b_tile[k][j * side + x];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < cells; ++i) {
    for (int j = 0; j < cells; ++j) c[(top + i * side + y) * n + left + j * side + x] = sums[i][j];
  }
}
void matmul(const float* a, const float* b, float* c, int n) {
  matmul_kernel<<<dim3(n / tile, n / tile), dim3(side, side)>>>(a, b, c, n);
}

__global__ void reduce_kernel(IN(float, in), OUT(float, sums)) {
  float sum = 0;
  for (int k = 0; k < REDUCE_BLOCK; k += block) sum += in[blockIdx.x * REDUCE_BLOCK + k + threadIdx.x];
  store_tree_sum(sum, sums[blockIdx.x]);
}
void reduce(const float* in, float* sums, int n) { reduce_kernel<<<n / REDUCE_BLOCK, block>>>(in, sums); }

__global__ void transform_kernel(IN(Vec3, in), OUT(Vec3, out)) { out[thread_x()] = bench::transformed(in[thread_x()]); }
void transform(const Vec3* in, Vec3* out, int n) { transform_kernel<<<n / block, block>>>(in, out); }

__global__ void convolve_kernel(IN(float, in), IN(float, weights), OUT(float, out), int n) {
  out[thread_y() * n + thread_x()] = bench::convolve_pixel(in, weights, thread_x(), thread_y(), n);
}
void convolve(const float* in, const float* weights, float* out, int n) {
  convolve_kernel<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(in, weights, out, n);
}

__global__ void transpose_kernel(IN(float, in), OUT(float, out), int n) {
  __shared__ float square[32][33];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int i = 0; i < 32; i += 8) square[i + y][x] = in[(top + i + y) * n + left + x];
  __syncthreads();
  for (int i = 0; i < 32; i += 8) out[(left + i + y) * n + top + x] = square[x][i + y];
}
void transpose(const float* in, float* out, int n) {
  transpose_kernel<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
}

__global__ void kmeans_kernel(IN(float, columns), IN(float, centres), OUT(int, labels), int n) {
  float point[DIMENSIONS];
  for (int d = 0; d < DIMENSIONS; ++d) point[d] = columns[d * n + thread_x()];
  labels[thread_x()] = bench::nearest_centre(point, centres);
}
void kmeans(const float* columns, const float* centres, int* labels, int n) {
  kmeans_kernel<<<n / block, block>>>(columns, centres, labels, n);
}

__global__ void fir_kernel(IN(float, in), IN(float, taps), OUT(float, out)) {
  out[thread_x()] = bench::filtered<FIR_TAPS>(in, taps, thread_x());
}
void fir(const float* in, const float* taps, float* out, int n) { fir_kernel<<<n / block, block>>>(in, taps, out); }

__global__ void monte_carlo_kernel(OUT(float, payoffs)) { payoffs[thread_x()] = bench::path_payoff(thread_x()); }
void monte_carlo(float* payoffs, int n) { monte_carlo_kernel<<<n / block, block>>>(payoffs); }

__global__ void softmax_kernel(IN(float, in), OUT(float, out)) {
  static_assert(SOFTMAX_ROW == block);
  const float value = in[thread_x()];
  const float weight = expf(value - block_reduce<Greatest>(value));
  out[thread_x()] = weight / block_reduce<Sum>(weight);
}
void softmax(const float* in, float* out, int n) { softmax_kernel<<<n, block>>>(in, out); }

__global__ void ycbcr_kernel(IN(std::uint8_t, rgb), OUT(std::uint8_t, y), OUT(std::uint8_t, cb),
                             OUT(std::uint8_t, cr)) {
  const int i = thread_x();
  bench::convert_pixel(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], y[i], cb[i], cr[i]);
}
void ycbcr(const std::uint8_t* rgb, std::uint8_t* y, std::uint8_t* cb, std::uint8_t* cr, int n) {
  ycbcr_kernel<<<n / block, block>>>(rgb, y, cb, cr);
}

__global__ void rotate_kernel(IN(float, in), OUT(float, out), int n) {
  out[thread_y() * n + thread_x()] = bench::rotated_pixel(in, thread_x(), thread_y(), n);
}
void rotate(const float* in, float* out, int n) { rotate_kernel<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(in, out, n); }

}  // namespace

/// Queues the kernel on the default stream.
extern "C" void ENTRY(int id, void* const* arrays, int n) {
  switch (id) { FOR_EACH_KERNEL(CALL_KERNEL) }
}
