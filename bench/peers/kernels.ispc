// The kernels for ISPC. Each thread calls ENTRY with its own task number.
#include "constants.h"

struct Share {
  int index, count;
};

// This task's part of `total` things, cut at multiples of `step`.
static inline uniform int bound(uniform Share share, uniform int total, uniform int step, uniform int side) {
  return min(total, (uniform int)((uniform int64)((total + step - 1) / step) * (share.index + side) / share.count) * step);
}
#define BEGIN(total, step) bound(share, total, step, 0)
#define END(total, step) bound(share, total, step, 1)
#define ARRAY(type, name, index) uniform type* uniform name = (uniform type * uniform) arrays[index]
#define KERNEL(name) static unmasked void name(void* uniform arrays[], uniform Share share, uniform int n)

KERNEL(triad) {
  ARRAY(float, b, 0); ARRAY(float, c, 1); ARRAY(float, out, 2);
  foreach (i = BEGIN(n, 64) ... END(n, 64)) out[i] = b[i] + TRIAD_SCALE * c[i];
}

#define BLUR_COLUMN(T, x) ((T)up[x] + (T)middle[x] * (T)2 + (T)down[x])
#define BLUR_PIXEL(T, left, x, right) \
  ((BLUR_COLUMN(T, left) + BLUR_COLUMN(T, x) * (T)2 + BLUR_COLUMN(T, right) + (T)8) >> (T)4)

KERNEL(blur) {
  ARRAY(uint8, pixels, 0); ARRAY(uint8, out, 1);
  for (uniform int y = BEGIN(n, 1), end = END(n, 1); y < end; ++y) {
    uniform uint8* uniform up = pixels + max(y - 1, 0) * n;
    uniform uint8* uniform middle = pixels + y * n;
    uniform uint8* uniform down = pixels + min(y + 1, n - 1) * n;
    uniform uint8* uniform row = out + y * n;
    row[0] = (uniform uint8)BLUR_PIXEL(uniform uint16, 0, 0, 1);
    // The last vector overlaps the one before it, which is quicker than a masked tail.
    for (uniform int start = 1; start < n - 1; start += programCount) {
      int x = min(start, n - 1 - programCount) + programIndex;
      row[x] = (uint8)BLUR_PIXEL(uint16, x - 1, x, x + 1);
    }
    row[n - 1] = (uniform uint8)BLUR_PIXEL(uniform uint16, n - 2, n - 1, n - 1);
  }
}

KERNEL(stencil) {
  ARRAY(float, u, 0); ARRAY(float, out, 1);
  for (uniform int z = 1 + BEGIN(n - 2, 1), end = 1 + END(n - 2, 1); z < end; ++z) {
    for (uniform int y = 1; y < n - 1; ++y) {
      uniform int row = (z * n + y) * n;
      foreach (i = row + 1 ... row + n - 1) {
        float sides = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n];
        out[i] = STENCIL_CENTRE * u[i] + STENCIL_SIDE * sides;
      }
    }
  }
}

KERNEL(mandelbrot) {
  ARRAY(int, out, 0);
  uniform float step = 3.0f / n;
  for (uniform int row = share.index; row < n; row += share.count) {
    foreach (col = 0 ... n) {
      float cx = col * step - 2, cy = row * step - 1.5f;
      float x = cx, y = cy;
      int steps = 0;
      // Lanes that have escaped go on computing, which is quicker than blending.
      bool inside = true;
      for (uniform int i = 0; i < MANDELBROT_STEPS; ++i) {
        inside = and(inside, x * x + y * y <= 4);
        if (!any(inside)) break;
        steps += select(inside, 1, 0);
        float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
      }
      out[row * n + col] = steps;
    }
  }
}

static inline float normal_cdf(float d) {
  float k = 1 / (1 + 0.2316419f * abs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

KERNEL(black_scholes) {
  ARRAY(float, spot, 0); ARRAY(float, strike, 1); ARRAY(float, years, 2); ARRAY(float, call, 3); ARRAY(float, put, 4);
  foreach (i = BEGIN(n, 64) ... END(n, 64)) {
    float s = spot[i], k = strike[i], t = years[i];
    float spread = VOLATILITY * sqrt(t);
    float d1 = (log(s / k) + (INTEREST_RATE + 0.5f * VOLATILITY * VOLATILITY) * t) / spread;
    float discounted = k * exp(-INTEREST_RATE * t);
    float value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = value;
    put[i] = value - s + discounted;
  }
}

KERNEL(nbody) {
  ARRAY(float, x, 0); ARRAY(float, y, 1); ARRAY(float, z, 2); ARRAY(float, mass, 3);
  ARRAY(float, ax, 4); ARRAY(float, ay, 5); ARRAY(float, az, 6);
  foreach (i = BEGIN(n, 64) ... END(n, 64)) {
    float px = x[i], py = y[i], pz = z[i], total_x = 0, total_y = 0, total_z = 0;
    for (uniform int j = 0; j < n; ++j) {
      float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
      float inverse = rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
      float pull = mass[j] * inverse * inverse * inverse;
      total_x += dx * pull;
      total_y += dy * pull;
      total_z += dz * pull;
    }
    ax[i] = total_x;
    ay[i] = total_y;
    az[i] = total_z;
  }
}

typedef float<3> Vec3;
struct Sphere {
  float x, y, z, radius;
};

static inline float dot3(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline int nearest_hit(uniform Sphere* uniform spheres, Vec3 origin, Vec3 direction, float& distance) {
  int hit = -1;
  distance = 1e30f;
  for (uniform int i = 0; i < SPHERES; ++i) {
    Vec3 offset = {spheres[i].x - origin.x, spheres[i].y - origin.y, spheres[i].z - origin.z};
    float along = dot3(offset, direction);
    float inside = along * along - dot3(offset, offset) + spheres[i].radius * spheres[i].radius;
    if (any(inside > 0)) {
      float t = along - sqrt(inside);
      bool nearer = and(inside > 0, and(t > 0.01f, t < distance));
      distance = select(nearer, t, distance);
      hit = select(nearer, (int)i, hit);
    }
  }
  return hit;
}

KERNEL(raytrace) {
  ARRAY(Sphere, spheres, 0); ARRAY(float, out, 1);
  uniform float step = 1.0f / n;
  for (uniform int row = share.index; row < n; row += share.count) {
    foreach (col = 0 ... n) {
      Vec3 light = {0.48f, 0.8f, -0.36f}, origin = {0, 0, 0}, direction = {col * step - 0.5f, 0.5f - row * step, 1};
      direction *= rsqrt(dot3(direction, direction));
      float brightness = 0, weight = 1;
      for (uniform int bounce = 0; bounce < BOUNCES; ++bounce) {
        float distance;
        int hit = nearest_hit(spheres, origin, direction, distance);
        if (hit < 0) {
          brightness += weight * (0.3f + 0.2f * direction.y);
          break;
        }
        origin += direction * distance;
        Vec3 normal;
        // Neighbouring rays mostly meet one sphere, which is quicker than a gather.
        foreach_unique (i in hit) {
          Vec3 centre = {spheres[i].x, spheres[i].y, spheres[i].z};
          normal = (origin - centre) * (1 / spheres[i].radius);
        }
        float facing = dot3(normal, light);
        if (facing > 0) {
          if (nearest_hit(spheres, origin, light, distance) < 0) brightness += weight * 0.6f * facing;
        }
        direction -= normal * (2 * dot3(direction, normal));
        weight *= 0.4f;
      }
      out[row * n + col] = brightness;
    }
  }
}

// Scalar counters in several tables beat gathers and scatters. The caller has cleared the bins.
KERNEL(histogram) {
  ARRAY(uint8, values, 0); ARRAY(int, bins, 1);
  uniform int counts[4 * BINS];
  foreach (i = 0 ... 4 * BINS) counts[i] = 0;
  for (uniform int i = BEGIN(n, 64), end = END(n, 64); i < end; i += 4) {
    for (uniform int way = 0; way < 4; ++way) ++counts[way * BINS + values[i + way]];
  }
  for (uniform int bin = 0; bin < BINS; ++bin) {
    atomic_add_global(bins + bin, counts[bin] + counts[BINS + bin] + counts[2 * BINS + bin] + counts[3 * BINS + bin]);
  }
}

// Lanes run along a row, so only `x` is gathered.
KERNEL(spmv) {
  ARRAY(int, starts, 0); ARRAY(int, columns, 1); ARRAY(float, values, 2); ARRAY(float, x, 3); ARRAY(float, y, 4);
  for (uniform int row = BEGIN(n, 16), end = END(n, 16); row < end; ++row) {
    float sum = 0;
    foreach (k = starts[row] ... starts[row + 1]) sum += values[k] * x[columns[k]];
    y[row] = reduce_add(sum);
  }
}

#ifdef ISPC_TARGET_AVX512SKX
#define WIDTH 64
#else
#define WIDTH (TARGET_WIDTH > 16 ? TARGET_WIDTH : 16)
#endif
#define VECTORS (WIDTH / TARGET_WIDTH)
#define ROWS 4
#define DEPTH 128

// A packed panel of `b` stays in the first-level cache, and a few rows of the result in registers.
KERNEL(matmul) {
  ARRAY(float, a, 0); ARRAY(float, b, 1); ARRAY(float, c, 2);
  float panel[DEPTH][VECTORS];
  for (uniform int left = BEGIN(n, WIDTH), end = END(n, WIDTH); left < end; left += WIDTH) {
    for (uniform int start = 0; start < n; start += DEPTH) {
      for (uniform int k = 0; k < DEPTH; ++k) {
        for (uniform int j = 0; j < VECTORS; ++j) panel[k][j] = b[(start + k) * n + left + j * programCount + programIndex];
      }
      for (uniform int top = 0; top < n; top += ROWS) {
        float sums[ROWS][VECTORS];
        for (uniform int i = 0; i < ROWS; ++i) {
          for (uniform int j = 0; j < VECTORS; ++j) sums[i][j] = 0;
        }
        for (uniform int k = 0; k < DEPTH; ++k) {
#pragma unroll
          for (uniform int i = 0; i < ROWS; ++i) {
            for (uniform int j = 0; j < VECTORS; ++j) sums[i][j] += a[(top + i) * n + start + k] * panel[k][j];
          }
        }
#pragma unroll
        for (uniform int i = 0; i < ROWS; ++i) {
          for (uniform int j = 0; j < VECTORS; ++j) {
            uniform float* uniform part = c + (top + i) * n + left + j * programCount;
            part[programIndex] = start == 0 ? sums[i][j] : part[programIndex] + sums[i][j];
          }
        }
      }
    }
  }
}

// A gang needs no barrier, so this sums each block directly.
KERNEL(reduce) {
  ARRAY(float, values, 0); ARRAY(float, sums, 1);
  for (uniform int block = BEGIN(n / REDUCE_BLOCK, 1), end = END(n / REDUCE_BLOCK, 1); block < end; ++block) {
    float sum = 0;
    foreach (i = block * REDUCE_BLOCK ... (block + 1) * REDUCE_BLOCK) sum += values[i];
    sums[block] = reduce_add(sum);
  }
}

KERNEL(transform) {
  ARRAY(float, points, 0); ARRAY(float, out, 1);
  for (uniform int i = BEGIN(n, 64), end = END(n, 64); i < end; i += programCount) {
    float x, y, z;
    aos_to_soa3(points + 3 * i, &x, &y, &z);
    soa_to_aos3(0.36f * x + 0.48f * y - 0.8f * z + 1, -0.8f * x + 0.6f * y + 0.1f * z + 2,
                0.48f * x + 0.64f * y + 0.6f * z + 3, out + 3 * i);
  }
}

#define CALL_KERNEL(name) case id_##name: name(arrays, share, n); break;

export void ENTRY(uniform int id, void* uniform arrays[], uniform int n, uniform int index, uniform int count) {
  uniform Share share = {index, count};
  switch (id) { FOR_EACH_KERNEL(CALL_KERNEL) }
}
