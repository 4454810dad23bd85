// The kernels in CUDA. Those that stream move 16 bytes a thread where their layout allows.
#include <algorithm>
#include <cstdint>

#include "entry.hpp"
#include "formulas.hpp"

#define IN(type, name) const type* __restrict__ name
#define OUT(type, name) type* __restrict__ name

namespace {

using bench::Sphere;
using bench::Vec3;

constexpr int block = 256;

int blocks(int items, int size = block) { return (items + size - 1) / size; }
__device__ int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void triad_kernel(IN(float4, b), IN(float4, c), OUT(float4, out), int n) {
  const int i = thread_x();
  if (i >= n / 4) return;
  const float4 x = b[i], y = c[i];
  out[i] = {x.x + TRIAD_SCALE * y.x, x.y + TRIAD_SCALE * y.y, x.z + TRIAD_SCALE * y.z, x.w + TRIAD_SCALE * y.w};
}
void triad(const float4* b, const float4* c, float4* out, int n) {
  triad_kernel<<<blocks(n / 4), block>>>(b, c, out, n);
}

__global__ void blur_kernel(IN(std::uint8_t, in), OUT(std::uint8_t, out), int n) {
  const int x = 16 * thread_x(), y = thread_y();
  int columns[18] = {};
#pragma unroll
  for (int dy = -1; dy <= 1; ++dy) {
    const std::uint8_t* row = in + min(max(y + dy, 0), n - 1) * n;
    const uint4 v = *reinterpret_cast<const uint4*>(row + x);
    const unsigned words[] = {v.x, v.y, v.z, v.w};
    const int weight = dy == 0 ? 2 : 1;
    columns[0] += weight * row[max(x - 1, 0)];
    columns[17] += weight * row[min(x + 16, n - 1)];
#pragma unroll
    for (int i = 0; i < 16; ++i)
      columns[i + 1] = __dp4a(words[i / 4], unsigned(weight) << (i % 4 * 8), unsigned(columns[i + 1]));
  }
  unsigned words[4] = {};
#pragma unroll
  for (int i = 0; i < 16; ++i)
    words[i / 4] |= (columns[i] + 2 * columns[i + 1] + columns[i + 2] + 8) >> 4 << (i % 4 * 8);
  *reinterpret_cast<uint4*>(out + y * n + x) = {words[0], words[1], words[2], words[3]};
}
void blur(const std::uint8_t* in, std::uint8_t* out, int n) {
  blur_kernel<<<dim3(n / 512, n / 8), dim3(32, 8)>>>(in, out, n);
}

// Each thread walks a few planes and keeps its column in registers.
constexpr int stencil_planes = 8;
__global__ void stencil_kernel(IN(float, in), OUT(float, out), int n) {
  const int x = thread_x(), y = thread_y(), first = 1 + blockIdx.z * stencil_planes;
  if (x < 1 || x >= n - 1 || y < 1 || y >= n - 1) return;
  int i = (first * n + y) * n + x;
  float below = in[i - n * n], here = in[i];
#pragma unroll
  for (int z = 0; z < stencil_planes; ++z, i += n * n) {
    if (first + z >= n - 1) break;
    const float above = in[i + n * n];
    out[i] = STENCIL_CENTRE * here + STENCIL_SIDE * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above);
    below = here;
    here = above;
  }
}
void stencil(const float* in, float* out, int n) {
  stencil_kernel<<<dim3(blocks(n, 64), blocks(n, 4), blocks(n - 2, stencil_planes)), dim3(64, 4)>>>(in, out, n);
}

__global__ void mandelbrot_kernel(OUT(int, out), int n) {
  out[thread_y() * n + thread_x()] = bench::escape_steps(thread_x(), thread_y(), n);
}
void mandelbrot(int* out, int n) { mandelbrot_kernel<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(out, n); }

__global__ void black_scholes_kernel(IN(float4, spot), IN(float4, strike), IN(float4, years), OUT(float4, call),
                                     OUT(float4, put)) {
  const int i = thread_x();
  const float4 s = spot[i], k = strike[i], t = years[i];
  float4 c, p;
  bench::price_option(s.x, k.x, t.x, c.x, p.x);
  bench::price_option(s.y, k.y, t.y, c.y, p.y);
  bench::price_option(s.z, k.z, t.z, c.z, p.z);
  bench::price_option(s.w, k.w, t.w, c.w, p.w);
  call[i] = c;
  put[i] = p;
}
void black_scholes(const float4* spot, const float4* strike, const float4* years, float4* call, float4* put, int n) {
  black_scholes_kernel<<<n / 4 / block, block>>>(spot, strike, years, call, put);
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

__global__ void histogram_kernel(IN(uint4, in), int* bins, int n) {
  __shared__ int counts[BINS];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_x(); i < n / 16; i += gridDim.x * BINS) {
    const uint4 v = in[i];
    const unsigned words[] = {v.x, v.y, v.z, v.w};
#pragma unroll
    for (int k = 0; k < 16; ++k) atomicAdd(&counts[words[k / 4] >> (k % 4 * 8) & 255], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
void histogram(const uint4* in, int* bins, int n) {
  cudaMemsetAsync(bins, 0, BINS * sizeof(int));
  histogram_kernel<<<std::min(n / 16384, 1024), BINS>>>(in, bins, n);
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

__global__ void reduce_kernel(IN(float4, in), OUT(float, sums)) {
  __shared__ float partial[block];
  float sum = 0;
#pragma unroll
  for (int k = 0; k < REDUCE_BLOCK / 4; k += block) {
    const float4 v = in[blockIdx.x * (REDUCE_BLOCK / 4) + k + threadIdx.x];
    sum += v.x + v.y + v.z + v.w;
  }
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int stride = block / 2; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
void reduce(const float4* in, float* sums, int n) { reduce_kernel<<<n / REDUCE_BLOCK, block>>>(in, sums); }

__global__ void transform_kernel(IN(Vec3, in), OUT(Vec3, out)) { out[thread_x()] = bench::transformed(in[thread_x()]); }
void transform(const Vec3* in, Vec3* out, int n) { transform_kernel<<<n / block, block>>>(in, out); }

}  // namespace

/// Queues the kernel on the default stream. Returns the triad kernel, for launches through the driver.
extern "C" const void* ENTRY(int id, void* const* arrays, int n) {
  switch (id) { FOR_EACH_KERNEL(CALL_KERNEL) }
  return reinterpret_cast<const void*>(triad_kernel);
}
