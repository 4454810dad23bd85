// The kernels that gain from tuning in CUDA. Those that stream move 16 bytes a thread where their layout allows.
#include <algorithm>
#include <cstdint>

#include "cuda_threads.hpp"

namespace {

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

__global__ void reduce_kernel(IN(float4, in), OUT(float, sums)) {
  float sum = 0;
#pragma unroll
  for (int k = 0; k < REDUCE_BLOCK / 4; k += block) {
    const float4 v = in[blockIdx.x * (REDUCE_BLOCK / 4) + k + threadIdx.x];
    sum += v.x + v.y + v.z + v.w;
  }
  store_tree_sum(sum, sums[blockIdx.x]);
}
void reduce(const float4* in, float* sums, int n) { reduce_kernel<<<n / REDUCE_BLOCK, block>>>(in, sums); }

// Each thread makes 4 x 4 pixels from 8 x 8, which it reads once.
__global__ void convolve_kernel(IN(float, in), IN(float, weights), OUT(float, out), int n) {
  const int x = 4 * thread_x(), y = 4 * thread_y();
  float sums[4][4] = {};
#pragma unroll
  for (int r = 0; r < 8; ++r) {
    const float* row = in + min(max(y + r - CONVOLVE_RADIUS, 0), n - 1) * n + x;
    const float4 v = *reinterpret_cast<const float4*>(row);
    const float2 left = x > 0 ? *reinterpret_cast<const float2*>(row - 2) : float2{v.x, v.x};
    const float2 right = x < n - 4 ? *reinterpret_cast<const float2*>(row + 4) : float2{v.w, v.w};
    const float pixels[] = {left.x, left.y, v.x, v.y, v.z, v.w, right.x, right.y};
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (r < j || r - j >= CONVOLVE_SIDE) continue;
#pragma unroll
      for (int k = 0; k < 4 * CONVOLVE_SIDE; ++k)
        sums[j][k % 4] += weights[(r - j) * CONVOLVE_SIDE + k / 4] * pixels[k % 4 + k / 4];
    }
  }
#pragma unroll
  for (int j = 0; j < 4; ++j)
    *reinterpret_cast<float4*>(out + (y + j) * n + x) = {sums[j][0], sums[j][1], sums[j][2], sums[j][3]};
}
void convolve(const float* in, const float* weights, float* out, int n) {
  convolve_kernel<<<dim3(n / 128, n / 16), dim3(32, 4)>>>(in, weights, out, n);
}

__global__ void transpose_kernel(IN(float4, in), OUT(float4, out), int n) {
  __shared__ float tile[64][65];
  const int x = threadIdx.x, left = blockIdx.x * 64, top = blockIdx.y * 64;
#pragma unroll
  for (int i = 0; i < 64; i += 16) {
    const int y = i + threadIdx.y;
    const float4 v = in[((top + y) * n + left) / 4 + x];
    tile[4 * x][y] = v.x, tile[4 * x + 1][y] = v.y, tile[4 * x + 2][y] = v.z, tile[4 * x + 3][y] = v.w;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 64; i += 16) {
    const int y = i + threadIdx.y;
    const float* v = &tile[y][4 * x];
    out[((left + y) * n + top) / 4 + x] = {v[0], v[1], v[2], v[3]};
  }
}
void transpose(const float4* in, float4* out, int n) {
  transpose_kernel<<<dim3(n / 64, n / 64), dim3(16, 16)>>>(in, out, n);
}

__global__ void kmeans_kernel(IN(float4, columns), IN(float, given), OUT(int4, labels), int n) {
  __shared__ __align__(16) float centres[CENTRES * DIMENSIONS];
  if (threadIdx.x < CENTRES * DIMENSIONS) centres[threadIdx.x] = given[threadIdx.x];
  float x[DIMENSIONS], y[DIMENSIONS], z[DIMENSIONS], w[DIMENSIONS];
#pragma unroll
  for (int d = 0; d < DIMENSIONS; ++d) {
    const float4 v = columns[d * (n / 4) + thread_x()];
    x[d] = v.x, y[d] = v.y, z[d] = v.z, w[d] = v.w;
  }
  __syncthreads();
  using bench::nearest_centre;
  labels[thread_x()] = {nearest_centre(x, centres), nearest_centre(y, centres), nearest_centre(z, centres),
                        nearest_centre(w, centres)};
}
void kmeans(const float4* columns, const float* centres, int4* labels, int n) {
  kmeans_kernel<<<n / 4 / block, block>>>(columns, centres, labels, n);
}

// Each thread slides a window of registers along its eight results.
__global__ void fir_kernel(IN(float4, in), IN(float4, taps), OUT(float4, out)) {
  const int first = 2 * thread_x();
  float window[FIR_TAPS + 8], sums[8] = {};
#pragma unroll
  for (int k = 0; k < FIR_TAPS / 4 + 2; ++k) {
    const float4 v = in[first + k];
    window[4 * k] = v.x, window[4 * k + 1] = v.y, window[4 * k + 2] = v.z, window[4 * k + 3] = v.w;
  }
#pragma unroll
  for (int k = 0; k < FIR_TAPS; k += 4) {
    const float4 t = taps[k / 4];
#pragma unroll
    for (int i = 0; i < 8; ++i)
      sums[i] =
          sums[i] + t.x * window[k + i] + t.y * window[k + i + 1] + t.z * window[k + i + 2] + t.w * window[k + i + 3];
  }
  out[first] = {sums[0], sums[1], sums[2], sums[3]};
  out[first + 1] = {sums[4], sums[5], sums[6], sums[7]};
}
void fir(const float4* in, const float4* taps, float4* out, int n) { fir_kernel<<<n / 8 / 128, 128>>>(in, taps, out); }

// One warp a row, which stays in registers.
__global__ void softmax_kernel(IN(float4, in), OUT(float4, out)) {
  const int i = thread_x() / warp * (SOFTMAX_ROW / 4) + threadIdx.x % warp;
  const float4 a = in[i], b = in[i + warp];
  float v[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  float greatest = v[0], sum = 0;
  for (const float value : v) greatest = fmaxf(greatest, value);
  greatest = warp_reduce<Greatest>(greatest);
  for (float& value : v) sum += value = expf(value - greatest);
  const float scale = 1 / warp_reduce<Sum>(sum);
  out[i] = {v[0] * scale, v[1] * scale, v[2] * scale, v[3] * scale};
  out[i + warp] = {v[4] * scale, v[5] * scale, v[6] * scale, v[7] * scale};
}
void softmax(const float4* in, float4* out, int n) { softmax_kernel<<<n * warp / block, block>>>(in, out); }

__global__ void ycbcr_kernel(IN(uint4, rgb), OUT(uint4, y), OUT(uint4, cb), OUT(uint4, cr)) {
  const int i = thread_x();
  const uint4 a = rgb[3 * i], b = rgb[3 * i + 1], c = rgb[3 * i + 2];
  const unsigned words[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w};
  const auto byte = [&](int k) { return words[k / 4] >> (k % 4 * 8) & 255; };
  unsigned planes[3][4] = {};
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    std::uint8_t pixel[3];
    bench::convert_pixel(byte(3 * k), byte(3 * k + 1), byte(3 * k + 2), pixel[0], pixel[1], pixel[2]);
    for (int plane = 0; plane < 3; ++plane) planes[plane][k / 4] |= unsigned(pixel[plane]) << (k % 4 * 8);
  }
  const auto packed = [&](int plane) {
    return uint4{planes[plane][0], planes[plane][1], planes[plane][2], planes[plane][3]};
  };
  y[i] = packed(0), cb[i] = packed(1), cr[i] = packed(2);
}
void ycbcr(const uint4* rgb, uint4* y, uint4* cb, uint4* cr, int n) {
  ycbcr_kernel<<<n / 16 / block, block>>>(rgb, y, cb, cr);
}

// A warp covers 8 x 4 pixels, so that its slanting reads meet few lines, and a thread has four pixels in flight.
__global__ void rotate_kernel(IN(float, in), OUT(float, out), int n) {
  const int left = blockIdx.x * 32 + threadIdx.x, row = thread_y();
#pragma unroll
  for (int i = 0; i < 32; i += 8) out[row * n + left + i] = bench::rotated_pixel(in, left + i, row, n);
}
void rotate(const float* in, float* out, int n) { rotate_kernel<<<dim3(n / 32, n / 32), dim3(8, 32)>>>(in, out, n); }

}  // namespace

// clang-format off
#define FOR_EACH_TUNED(X) \
  X(triad) X(blur) X(stencil) X(black_scholes) X(histogram) X(reduce) \
  X(convolve) X(transpose) X(kmeans) X(fir) X(softmax) X(ycbcr) X(rotate)
// clang-format on

extern "C" void PLAIN_ENTRY(int id, void* const* arrays, int n);

/// Queues the kernel on the default stream, or the plain one if that needs no tuning. Returns the triad kernel, for
/// launches through the driver.
extern "C" const void* ENTRY(int id, void* const* arrays, int n) {
  switch (id) {
    FOR_EACH_TUNED(CALL_KERNEL)
    default: PLAIN_ENTRY(id, arrays, n);
  }
  return reinterpret_cast<const void*>(triad_kernel);
}
