// The kernels for ISPC.
#include "tasks.isph"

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

#define WEIGHTED(i, j) weights[(j + 2) * CONVOLVE_SIDE + i + 2] * AT(image, i, j)
#define WEIGHTED_ROW(j) (WEIGHTED(-2, j) + WEIGHTED(-1, j) + WEIGHTED(0, j) + WEIGHTED(1, j) + WEIGHTED(2, j))

// Each row has its own sum, so that the additions do not wait for each other.
KERNEL(convolve) {
  ARRAY(float, image, 0); ARRAY(float, given, 1); ARRAY(float, out, 2);
  uniform float weights[CONVOLVE_SIDE * CONVOLVE_SIDE];
#pragma unroll
  for (uniform int i = 0; i < CONVOLVE_SIDE * CONVOLVE_SIDE; ++i) weights[i] = given[i];
  FOR_EACH_PIXEL(CONVOLVE_RADIUS,
                 HERE(out) = WEIGHTED_ROW(-2) + WEIGHTED_ROW(-1) + WEIGHTED_ROW(0) + WEIGHTED_ROW(1) + WEIGHTED_ROW(2))
}

// Transposes a square of one vector a side: in registers if it fits, by interleaving its halves again and again.
static inline void transpose_square(uniform float* uniform from, uniform float* uniform to, uniform int n) {
#if TARGET_WIDTH <= 16
  const int lower = programIndex / 2 + programIndex % 2 * programCount;
  const int upper = lower + programCount / 2;
  float rows[TARGET_WIDTH], next[TARGET_WIDTH];
#pragma unroll
  for (uniform int i = 0; i < programCount; ++i) rows[i] = (from + i * n)[programIndex];
#pragma unroll
  for (uniform int width = 1; width < programCount; width *= 2) {
#pragma unroll
    for (uniform int i = 0; i < programCount / 2; ++i) {
      next[2 * i] = shuffle(rows[i], rows[i + programCount / 2], lower);
      next[2 * i + 1] = shuffle(rows[i], rows[i + programCount / 2], upper);
    }
#pragma unroll
    for (uniform int i = 0; i < programCount; ++i) rows[i] = next[i];
  }
#pragma unroll
  for (uniform int i = 0; i < programCount; ++i) (to + i * n)[programIndex] = rows[i];
#else
  for (uniform int i = 0; i < programCount; ++i) (to + i * n)[programIndex] = (from + i)[programIndex * n];
#endif
}

KERNEL(transpose) {
  ARRAY(float, matrix, 0); ARRAY(float, out, 1);
  for (uniform int strip = BEGIN(n, 64), end = END(n, 64); strip < end; strip += 64) {
    for (uniform int block = 0; block < n; block += 64) {
      for (uniform int y = strip; y < strip + 64; y += programCount) {
        for (uniform int x = block; x < block + 64; x += programCount) {
          transpose_square(matrix + x * n + y, out + y * n + x, n);
        }
      }
    }
  }
}

KERNEL(kmeans) {
  ARRAY(float, columns, 0); ARRAY(float, centres, 1); ARRAY(int, labels, 2);
  foreach (i = BEGIN(n, 64) ... END(n, 64)) {
    float point[DIMENSIONS];
    for (uniform int d = 0; d < DIMENSIONS; ++d) point[d] = (columns + d * n)[i];
    int nearest = 0;
    float least = 1e30f;
    for (uniform int centre = 0; centre < CENTRES; ++centre) {
      float distance = 0;
      for (uniform int d = 0; d < DIMENSIONS; ++d) {
        float offset = point[d] - centres[centre * DIMENSIONS + d];
        distance += offset * offset;
      }
      nearest = select(distance < least, (int)centre, nearest);
      least = min(distance, least);
    }
    labels[i] = nearest;
  }
}

KERNEL(fir) {
  ARRAY(float, samples, 0); ARRAY(float, taps, 1); ARRAY(float, out, 2);
  FILTER(samples, taps, FIR_TAPS, out)
}

KERNEL(monte_carlo) {
  ARRAY(float, payoffs, 0);
  foreach (path = BEGIN(n, 64) ... END(n, 64)) {
    float price = 1, total = 0;
    uint32 scaled = (uint32)path * PATH_STEPS * HASH_FIRST;
    for (uniform int step = 0; step < PATH_STEPS; ++step, scaled += HASH_FIRST) {
      uint32 word = (scaled ^ (scaled >> 15)) * HASH_SECOND;
      word ^= word >> 13;
      price *= PATH_GROWTH + SHOCK_SCALE * (float)((int)((word >> 16) + (word & 0xFFFF)) - SHOCK_MEAN);
      total += price;
    }
    payoffs[path] = max(total / PATH_STEPS - 1, 0.0f);
  }
}

KERNEL(softmax) {
  ARRAY(float, values, 0); ARRAY(float, out, 1);
  for (uniform int row = BEGIN(n, 1), end = END(n, 1); row < end; ++row) {
    uniform float* uniform from = values + row * SOFTMAX_ROW;
    uniform float weights[SOFTMAX_ROW];
    float most = -1e30f, sum = 0;
    foreach (i = 0 ... SOFTMAX_ROW) most = max(most, from[i]);
    uniform float greatest = reduce_max(most);
    foreach (i = 0 ... SOFTMAX_ROW) {
      float weight = exp(from[i] - greatest);
      weights[i] = weight;
      sum += weight;
    }
    uniform float scale = 1 / reduce_add(sum);
    foreach (i = 0 ... SOFTMAX_ROW) (out + row * SOFTMAX_ROW)[i] = weights[i] * scale;
  }
}

// A formula adds its constant to the lower half of a word only.
#define TWO_PIXELS(FORMULA, r, g, b) (FORMULA(r, g, b) + ((uniform uint32)FORMULA(0, 0, 0) << 16))
#define FOUR_PIXELS(FORMULA) \
  ((TWO_PIXELS(FORMULA, r02, g02, b02) >> 8 & 0x00FF00FF) | (TWO_PIXELS(FORMULA, r13, g13, b13) & 0xFF00FF00))

// Bytes three apart would be gathered, so each lane takes four pixels as three words, and works on two at once.
KERNEL(ycbcr) {
  ARRAY(int, rgb, 0); ARRAY(uint32, y, 1); ARRAY(uint32, cb, 2); ARRAY(uint32, cr, 3);
  for (uniform int i = BEGIN(n / 4, 64), end = END(n / 4, 64); i < end; i += programCount) {
    int first, second, third;
    aos_to_soa3(rgb + 3 * i, &first, &second, &third);
    uint32 a = first, b = second, c = third;
    uint32 r02 = (a & 0xFF) | (b & 0xFF0000), r13 = (a >> 24) | (c << 8 & 0xFF0000);
    uint32 g02 = (a >> 8 & 0xFF) | (b >> 8 & 0xFF0000), g13 = (b & 0xFF) | (c & 0xFF0000);
    uint32 b02 = (a >> 16 & 0xFF) | (c << 16 & 0xFF0000), b13 = (b >> 8 & 0xFF) | (c >> 8 & 0xFF0000);
    y[i + programIndex] = FOUR_PIXELS(LUMA);
    cb[i + programIndex] = FOUR_PIXELS(BLUE_CHROMA);
    cr[i + programIndex] = FOUR_PIXELS(RED_CHROMA);
  }
}

// One gather fetches a pixel and the next.
static inline float between(uniform float* uniform image, int i, float across) {
  uint64 pair = *((uniform uint64 * varying)(image + i));
  float left = floatbits((uint32)pair), right = floatbits((uint32)(pair >> 32));
  return left + across * (right - left);
}

// Tiles keep the slanting reads in the cache.
KERNEL(rotate) {
  ARRAY(float, image, 0); ARRAY(float, out, 1);
  uniform float centre = 0.5f * n, last = n - 1;
  for (uniform int strip = BEGIN(n, 64), end = END(n, 64); strip < end; strip += 64) {
    for (uniform int block = 0; block < n; block += 64) {
      foreach (row = strip ... strip + 64, col = block ... block + 64) {
        float dx = col - centre, dy = row - centre;
        float x = clamp(centre + ROTATE_COS * dx - ROTATE_SIN * dy, 0.0f, last);
        float y = clamp(centre + ROTATE_SIN * dx + ROTATE_COS * dy, 0.0f, last);
        int left = min((int)x, n - 2), top = min((int)y, n - 2);
        float upper = between(image, top * n + left, x - left), lower = between(image + n, top * n + left, x - left);
        out[row * n + col] = upper + (y - top) * (lower - upper);
      }
    }
  }
}

DEFINE_ENTRY(FOR_EACH_KERNEL)
