// The kernels for g++ with OpenMP. Built without OpenMP and without vectorising, this is also the scalar peer.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "entry.hpp"
#include "formulas.hpp"

namespace {

using bench::Sphere;
using bench::Vec3;

void triad(const float* b, const float* c, float* out, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) out[i] = b[i] + TRIAD_SCALE * c[i];
}

void blur(const std::uint8_t* in, std::uint8_t* out, int n) {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    const std::uint8_t* up = in + std::max(y - 1, 0) * n;
    const std::uint8_t* middle = in + y * n;
    const std::uint8_t* down = in + std::min(y + 1, n - 1) * n;
    std::uint8_t* row = out + y * n;
    const auto column = [=](int x) { return up[x] + 2 * middle[x] + down[x]; };
    const auto pixel = [=](int left, int x, int right) {
      return static_cast<std::uint8_t>(static_cast<std::uint16_t>(column(left) + 2 * column(x) + column(right) + 8) >>
                                       4);
    };
    row[0] = pixel(0, 0, 1);
    // The last vector overlaps the one before it, which is quicker than a scalar tail.
    constexpr int block = 64;
    for (int start = 1; start < n - 1; start += block) {
      const int first = std::min(start, n - 1 - block);
#pragma omp simd
      for (int x = first; x < first + block; ++x) row[x] = pixel(x - 1, x, x + 1);
    }
    row[n - 1] = pixel(n - 2, n - 1, n - 1);
  }
}

void stencil(const float* in, float* out, int n) {
#pragma omp parallel for collapse(2)
  for (int z = 1; z < n - 1; ++z) {
    for (int y = 1; y < n - 1; ++y) {
      const int row = (z * n + y) * n;
#pragma omp simd
      for (int i = row + 1; i < row + n - 1; ++i) {
        const float sides = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
        out[i] = STENCIL_CENTRE * in[i] + STENCIL_SIDE * sides;
      }
    }
  }
}

void mandelbrot(int* out, int n) {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < n; ++row) {
#pragma omp simd
    for (int col = 0; col < n; ++col) out[row * n + col] = bench::escape_steps(col, row, n);
  }
}

void black_scholes(const float* spot, const float* strike, const float* years, float* call, float* put, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) bench::price_option(spot[i], strike[i], years[i], call[i], put[i]);
}

void nbody(const float* x, const float* y, const float* z, const float* mass, float* ax, float* ay, float* az, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    const Vec3 here{x[i], y[i], z[i]};
    float total_x = 0;
    float total_y = 0;
    float total_z = 0;
#pragma omp simd reduction(+ : total_x, total_y, total_z)
    for (int j = 0; j < n; ++j) {
      const float dx = x[j] - here.x;
      const float dy = y[j] - here.y;
      const float dz = z[j] - here.z;
      const float inverse = 1 / std::sqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
      const float pull = mass[j] * inverse * inverse * inverse;
      total_x += dx * pull;
      total_y += dy * pull;
      total_z += dz * pull;
    }
    ax[i] = total_x;
    ay[i] = total_y;
    az[i] = total_z;
  }
}

void raytrace(const Sphere* spheres, float* out, int n) {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < n; ++row) {
    for (int col = 0; col < n; ++col) out[row * n + col] = bench::trace_pixel(spheres, col, row, n);
  }
}

void histogram(const std::uint8_t* in, int* bins, int n) {
  std::fill_n(bins, BINS, 0);
#pragma omp parallel
  {
    // Several tables keep repeated values from waiting on one counter.
    constexpr int ways = 4;
    std::array<std::array<int, BINS>, ways> counts{};
#pragma omp for nowait
    for (int i = 0; i < n; i += ways) {
      for (int way = 0; way < ways; ++way) ++counts[way][in[i + way]];
    }
#pragma omp critical
    for (int bin = 0; bin < BINS; ++bin) bins[bin] += counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin];
  }
}

void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y, int n) {
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

/// A packed panel of `b` stays in the first-level cache, and a few rows of the result in registers.
void matmul(const float* a, const float* b, float* c, int n) {
#ifdef __AVX512F__
  constexpr int width = 64;
#else
  constexpr int width = 16;
#endif
  constexpr int rows = 4;
  constexpr int depth = 128;
#pragma omp parallel for
  for (int left = 0; left < n; left += width) {
    alignas(64) std::array<std::array<float, width>, depth> panel;
    for (int start = 0; start < n; start += depth) {
      for (int k = 0; k < depth; ++k) std::memcpy(&panel[k], b + (start + k) * n + left, sizeof panel[k]);
      for (int top = 0; top < n; top += rows) {
        alignas(64) std::array<std::array<float, width>, rows> sums{};
        for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 4
          for (int i = 0; i < rows; ++i) {
            const float factor = a[(top + i) * n + start + k];
#pragma omp simd
            for (int j = 0; j < width; ++j) sums[i][j] += factor * panel[k][j];
          }
        }
#pragma GCC unroll 4
        for (int i = 0; i < rows; ++i) {
          float* row = c + (top + i) * n + left;
#pragma omp simd
          for (int j = 0; j < width; ++j) row[j] = start == 0 ? sums[i][j] : row[j] + sums[i][j];
        }
      }
    }
  }
}

/// OpenMP has no barrier within a vector loop, so this sums each block directly.
void reduce(const float* in, float* sums, int n) {
#pragma omp parallel for
  for (int block = 0; block < n / REDUCE_BLOCK; ++block) {
    const float* values = in + block * REDUCE_BLOCK;
    constexpr int quarter = REDUCE_BLOCK / 4;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < quarter; ++i) {
      sum += (values[i] + values[i + quarter]) + (values[i + 2 * quarter] + values[i + 3 * quarter]);
    }
    sums[block] = sum;
  }
}

void transform(const Vec3* __restrict in, Vec3* __restrict out, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    const Vec3 p = bench::transformed({in[i].x, in[i].y, in[i].z});
    out[i].x = p.x;
    out[i].y = p.y;
    out[i].z = p.z;
  }
}

}  // namespace

extern "C" void ENTRY(int id, void* const* arrays, int n) {
  switch (id) {
    FOR_EACH_KERNEL(CALL_KERNEL)
    default: break;
  }
}
