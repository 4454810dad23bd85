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

void convolve(const float* in, const float* given, float* out, int n) {
  constexpr int radius = CONVOLVE_RADIUS;
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    std::array<float, CONVOLVE_SIDE * CONVOLVE_SIDE> weights;
    std::memcpy(&weights, given, sizeof weights);
    std::array<const float*, CONVOLVE_SIDE> rows;
    for (int j = 0; j < CONVOLVE_SIDE; ++j) rows[j] = in + std::clamp(y + j - radius, 0, n - 1) * n - radius;
    float* row = out + y * n;
    // The first and last vectors overlap their neighbours, which is quicker than a scalar tail.
    for (int start = 0; start < n; start += 16) {
      const int first = std::clamp(start, radius, n - radius - 16);
#pragma omp simd
      for (int x = first; x < first + 16; ++x) {
        const auto sum = [&](int j) { return bench::filtered<CONVOLVE_SIDE>(rows[j], &weights[j * CONVOLVE_SIDE], x); };
        row[x] = sum(0) + sum(1) + sum(2) + sum(3) + sum(4);
      }
    }
    for (const int x : {0, 1, n - 2, n - 1}) row[x] = bench::convolve_pixel(in, weights, x, y, n);
  }
}

/// Interleaving the halves of a 16 x 16 square four times transposes it, and vectorises as shuffles.
void transpose_square(const float* from, float* to, int n) {
  using Square = std::array<float, 256>;
  const auto interleave = [](const Square& in, Square& out) {
#pragma omp simd
    for (int i = 0; i < 128; ++i) out[2 * i] = in[i], out[2 * i + 1] = in[i + 128];
  };
  alignas(64) Square a, b;
  for (int i = 0; i < 16; ++i) std::copy_n(from + i * n, 16, &a[i * 16]);
  interleave(a, b), interleave(b, a), interleave(a, b), interleave(b, a);
  for (int i = 0; i < 16; ++i) std::copy_n(&a[i * 16], 16, to + i * n);
}

void transpose(const float* in, float* out, int n) {
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += 64) {
    for (int left = 0; left < n; left += 64) {
      for (int y = top; y < top + 64; y += 16) {
        for (int x = left; x < left + 64; x += 16) transpose_square(in + x * n + y, out + y * n + x, n);
      }
    }
  }
}

// g++ vectorises only inner loops well, so the next three have a block of items innermost.
constexpr int block = 64;

void kmeans(const float* columns, const float* centres, int* labels, int n) {
#pragma omp parallel for
  for (int first = 0; first < n; first += block) {
    alignas(64) std::array<std::array<float, block>, DIMENSIONS> points;
    for (int d = 0; d < DIMENSIONS; ++d) std::copy_n(columns + d * n + first, block, points[d].data());
    alignas(64) std::array<int, block> nearest{};
    alignas(64) std::array<float, block> least;
    least.fill(1e30F);
    for (int centre = 0; centre < CENTRES; ++centre) {
#pragma omp simd
      for (int i = 0; i < block; ++i) {
        float distance = 0;
#pragma GCC unroll 8
        for (int d = 0; d < DIMENSIONS; ++d) {
          const float offset = points[d][i] - centres[centre * DIMENSIONS + d];
          distance += offset * offset;
        }
        const float old = least[i];
        nearest[i] = std::max(nearest[i], distance < old ? centre : 0);
        least[i] = distance < old ? distance : old;
      }
    }
    std::ranges::copy(nearest, labels + first);
  }
}

void fir(const float* in, const float* taps, float* out, int n) {
#pragma omp parallel for
  for (int first = 0; first < n; first += block) {
    alignas(64) std::array<float, block> sums{};
    // Taps that are a vector apart read the same vectors.
    for (int phase = 0; phase < 16; ++phase) {
      const float* samples = in + first + phase;
#pragma omp simd
      for (int i = 0; i < block; ++i) {
        float sum = sums[i];
#pragma GCC unroll 4
        for (int k = 0; k < FIR_TAPS; k += 16) sum += taps[phase + k] * samples[i + k];
        sums[i] = sum;
      }
    }
    std::ranges::copy(sums, out + first);
  }
}

void monte_carlo(float* payoffs, int n) {
#pragma omp parallel for
  for (int first = 0; first < n; first += block) {
    alignas(64) std::array<float, block> prices, totals{};
    prices.fill(1);
    for (int step = 0; step < PATH_STEPS; ++step) {
#pragma omp simd
      for (int i = 0; i < block; ++i) {
        prices[i] *= bench::random_growth((first + i) * PATH_STEPS + step);
        totals[i] += prices[i];
      }
    }
#pragma omp simd
    for (int i = 0; i < block; ++i) payoffs[first + i] = bench::payoff(totals[i]);
  }
}

void softmax(const float* in, float* out, int n) {
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    const float* values = in + row * SOFTMAX_ROW;
    alignas(64) std::array<float, SOFTMAX_ROW> weights;
    float greatest = -1e30F;
    float sum = 0;
#pragma omp simd reduction(max : greatest)
    for (int i = 0; i < SOFTMAX_ROW; ++i) greatest = values[i] > greatest ? values[i] : greatest;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < SOFTMAX_ROW; ++i) sum += weights[i] = std::exp(values[i] - greatest);
    const float scale = 1 / sum;
#pragma omp simd
    for (int i = 0; i < SOFTMAX_ROW; ++i) out[row * SOFTMAX_ROW + i] = weights[i] * scale;
  }
}

void ycbcr(const std::uint8_t* rgb, std::uint8_t* y, std::uint8_t* cb, std::uint8_t* cr, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) bench::convert_pixel(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], y[i], cb[i], cr[i]);
}

/// Tiles keep the slanting reads in the cache.
void rotate(const float* in, float* out, int n) {
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += 64) {
    for (int left = 0; left < n; left += 64) {
      for (int row = top; row < top + 64; ++row) {
#pragma omp simd
        for (int col = left; col < left + 64; ++col) out[row * n + col] = bench::rotated_pixel(in, col, row, n);
      }
    }
  }
}

}  // namespace

extern "C" void ENTRY(int id, void* const* arrays, int n) {
  switch (id) {
    FOR_EACH_KERNEL(CALL_KERNEL)
    default: break;
  }
}
