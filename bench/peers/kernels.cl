// The kernels for OpenCL, shaped for PoCL on a CPU. pocl.cpp has the range of each.
#define IN(type, name) global const type* restrict name
#define OUT(type, name) global type* restrict name
#define HELPER static inline __attribute__((always_inline))

kernel void triad(IN(float, b), IN(float, c), OUT(float, out), int n) {
  const size_t i = get_global_id(0);
  out[i] = b[i] + TRIAD_SCALE * c[i];
}

HELPER uchar blur_pixel(IN(uchar, up), IN(uchar, middle), IN(uchar, down), int left, int x, int right) {
#define COLUMN(i) (up[i] + 2 * middle[i] + down[i])
  return (ushort)(COLUMN(left) + 2 * COLUMN(x) + COLUMN(right) + 8) >> 4;
}

// One item a row, so that the edges stay out of the vector loop.
kernel void blur(IN(uchar, in), OUT(uchar, out), int n) {
  const int y = get_global_id(0);
  global const uchar *up = in + max(y - 1, 0) * n, *middle = in + y * n, *down = in + min(y + 1, n - 1) * n;
  global uchar* row = out + y * n;
  row[0] = blur_pixel(up, middle, down, 0, 0, 1);
  for (int start = 1; start < n - 1; start += 64) {
    const int first = min(start, n - 65);
    for (int x = first; x < first + 64; ++x) row[x] = blur_pixel(up, middle, down, x - 1, x, x + 1);
  }
  row[n - 1] = blur_pixel(up, middle, down, n - 2, n - 1, n - 1);
}

kernel void stencil(IN(float, in), OUT(float, out), int n) {
  const size_t i = ((get_global_id(2) + 1) * n + get_global_id(1) + 1) * n + get_global_id(0) + 1;
  const float sides = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
  out[i] = STENCIL_CENTRE * in[i] + STENCIL_SIDE * sides;
}

// PoCL does not vectorise loops or math calls across items, so the next three use vector types.
kernel void mandelbrot(OUT(int16, out), int n) {
  const int block = get_global_id(0), row = get_global_id(1);
  const float step = 3.0f / n, cy = row * step - 1.5f;
  const float16 cx = (16 * block + (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)) * step - 2;
  float16 x = cx, y = cy;
  int16 steps = 0, inside = -1;
  for (int i = 0; i < MANDELBROT_STEPS; ++i) {
    inside &= x * x + y * y <= 4;
    if (!any(inside)) break;
    steps -= inside;
    const float16 next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  out[row * (n / 16) + block] = steps;
}

HELPER float16 normal_cdf(float16 d) {
  const float16 k = 1 / (1 + 0.2316419f * fabs(d));
  const float16 series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float16 tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(IN(float16, spot), IN(float16, strike), IN(float16, years), OUT(float16, call),
                          OUT(float16, put), int n) {
  const size_t i = get_global_id(0);
  const float16 s = spot[i], k = strike[i], t = years[i], spread = VOLATILITY * sqrt(t);
  const float16 d1 = (log(s / k) + (INTEREST_RATE + 0.5f * VOLATILITY * VOLATILITY) * t) / spread;
  const float16 discounted = k * exp(-INTEREST_RATE * t);
  const float16 value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call[i] = value;
  put[i] = value - s + discounted;
}

kernel void nbody(IN(float, x), IN(float, y), IN(float, z), IN(float, mass), OUT(float16, ax), OUT(float16, ay),
                  OUT(float16, az), int n) {
  const size_t i = get_global_id(0);
  const float16 px = vload16(i, x), py = vload16(i, y), pz = vload16(i, z);
  float16 total_x = 0, total_y = 0, total_z = 0;
  for (int j = 0; j < n; ++j) {
    const float16 dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
    const float16 inverse = rsqrt(SOFTENING + dx * dx + dy * dy + dz * dz);
    const float16 pull = mass[j] * inverse * inverse * inverse;
    total_x += dx * pull;
    total_y += dy * pull;
    total_z += dz * pull;
  }
  ax[i] = total_x;
  ay[i] = total_y;
  az[i] = total_z;
}

HELPER float dot3(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

HELPER int nearest_hit(IN(float4, spheres), float3 origin, float3 direction, float* distance) {
  int hit = -1;
  *distance = 1e30f;
  for (int i = 0; i < SPHERES; ++i) {
    const float3 offset = spheres[i].xyz - origin;
    const float along = dot3(offset, direction);
    const float inside = along * along - dot3(offset, offset) + spheres[i].w * spheres[i].w;
    if (inside > 0) {
      const float t = along - sqrt(inside);
      if (t > 0.01f && t < *distance) *distance = t, hit = i;
    }
  }
  return hit;
}

kernel void raytrace(IN(float4, spheres), OUT(float, out), int n) {
  const int col = get_global_id(0), row = get_global_id(1);
  const float step = 1.0f / n;
  const float3 light = (float3)(0.48f, 0.8f, -0.36f);
  float3 origin = 0, direction = (float3)(col * step - 0.5f, 0.5f - row * step, 1);
  direction *= rsqrt(dot3(direction, direction));
  float brightness = 0, weight = 1, distance;
  for (int bounce = 0; bounce < BOUNCES; ++bounce) {
    const int hit = nearest_hit(spheres, origin, direction, &distance);
    if (hit < 0) {
      brightness += weight * (0.3f + 0.2f * direction.y);
      break;
    }
    origin += direction * distance;
    const float3 normal = (origin - spheres[hit].xyz) * (1 / spheres[hit].w);
    const float facing = dot3(normal, light);
    if (facing > 0 && nearest_hit(spheres, origin, light, &distance) < 0) brightness += weight * 0.6f * facing;
    direction -= normal * (2 * dot3(direction, normal));
    weight *= 0.4f;
  }
  out[row * n + col] = brightness;
}

// Atomics in local memory are locked instructions on a CPU, so each item counts alone. The bins have been cleared.
kernel void histogram(IN(uchar4, in), global int* bins, int n) {
  int counts[4][BINS] = {{0}};
  const int steps = n / 4 / get_global_size(0);
  for (int step = 0; step < steps; ++step) {
    const uchar4 v = in[get_global_id(0) * steps + step];
    ++counts[0][v.x], ++counts[1][v.y], ++counts[2][v.z], ++counts[3][v.w];
  }
  for (int bin = 0; bin < BINS; ++bin) {
    atomic_add(bins + bin, counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin]);
  }
}

kernel void spmv(IN(int, starts), IN(int, columns), IN(float, values), IN(float, x), OUT(float, y), int n) {
  const size_t row = get_global_id(0);
  float sum = 0;
  for (int k = starts[row], end = starts[row + 1]; k < end; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

// One item a strip of 64 columns, with a packed panel of `b` and four rows of the result in registers.
kernel void matmul(IN(float, a), IN(float16, b), OUT(float16, c), int n) {
  const int left = get_global_id(0) * 4, pitch = n / 16;
  float16 panel[128][4];
  for (int start = 0; start < n; start += 128) {
    for (int k = 0; k < 128; ++k) {
      for (int j = 0; j < 4; ++j) panel[k][j] = b[(start + k) * pitch + left + j];
    }
    for (int top = 0; top < n; top += 4) {
      float16 sums[16];
#pragma unroll
      for (int i = 0; i < 16; ++i) sums[i] = start == 0 ? 0 : c[(top + i / 4) * pitch + left + i % 4];
      for (int k = 0; k < 128; ++k) {
#pragma unroll
        for (int i = 0; i < 16; ++i) sums[i] += a[(top + i / 4) * n + start + k] * panel[k][i % 4];
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) c[(top + i / 4) * pitch + left + i % 4] = sums[i];
    }
  }
}

kernel void reduce(IN(float, in), OUT(float, sums), int n) {
  local float partial[256];
  const size_t id = get_local_id(0);
  float sum = 0;
#pragma unroll
  for (int k = 0; k < REDUCE_BLOCK; k += 256) sum += in[get_group_id(0) * REDUCE_BLOCK + k + id];
  partial[id] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t stride = 128; stride > 0; stride /= 2) {
    if (id < stride) partial[id] += partial[id + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (id == 0) sums[get_group_id(0)] = partial[0];
}

kernel void transform(IN(float, in), OUT(float, out), int n) {
  const size_t i = 3 * get_global_id(0);
  const float x = in[i], y = in[i + 1], z = in[i + 2];
  out[i] = 0.36f * x + 0.48f * y - 0.8f * z + 1;
  out[i + 1] = -0.8f * x + 0.6f * y + 0.1f * z + 2;
  out[i + 2] = 0.48f * x + 0.64f * y + 0.6f * z + 3;
}

#define LANES (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
// Unlike vload16 and vstore16, this is always one instruction.
typedef float16 __attribute__((aligned(4))) loose16;

// One item a row. The first and last vectors overlap their neighbours, and the border is scalar code.
kernel void convolve(IN(float, in), IN(float, weights), OUT(float, out), int n) {
  const int y = get_global_id(0), radius = CONVOLVE_RADIUS;
#define CONVOLVE(T, sum, PIXEL)                                                                               \
  T sum = 0;                                                                                                  \
  _Pragma("unroll") for (int j = 0; j < CONVOLVE_SIDE; ++j) {                                                 \
    global const float* row = in + clamp(y + j - radius, 0, n - 1) * n;                                       \
    T part = 0;                                                                                               \
    _Pragma("unroll") for (int i = 0; i < CONVOLVE_SIDE; ++i) part += weights[j * CONVOLVE_SIDE + i] * PIXEL; \
    sum += part;                                                                                              \
  }
  for (int start = 0; start < n; start += 16) {
    const int x = clamp(start, radius, n - radius - 16);
    CONVOLVE(float16, sum, *(global const loose16*)(row + x + i - radius))
    *(global loose16*)(out + y * n + x) = sum;
  }
  for (int edge = 0; edge < 2 * radius; ++edge) {
    const int x = edge < radius ? edge : n - 2 * radius + edge;
    CONVOLVE(float, sum, row[clamp(x + i - radius, 0, n - 1)])
    out[y * n + x] = sum;
  }
}

// One item a 16 x 16 square. Parting its even elements from its odd ones four times transposes it.
kernel void transpose(IN(float16, in), OUT(float16, out), int n) {
  const int x = get_global_id(0), y = get_global_id(1), pitch = n / 16;
  float16 rows[16], next[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) rows[i] = in[(16 * x + i) * pitch + y];
#pragma unroll
  for (int round = 0; round < 4; ++round) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      next[i] = (float16)(rows[2 * i].even, rows[2 * i + 1].even);
      next[i + 8] = (float16)(rows[2 * i].odd, rows[2 * i + 1].odd);
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) rows[i] = next[i];
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) out[(16 * y + i) * pitch + x] = rows[i];
}

kernel void kmeans(IN(float16, columns), IN(float, centres), OUT(int16, labels), int n) {
  const size_t i = get_global_id(0);
  float16 point[DIMENSIONS], least = 1e30f;
#pragma unroll
  for (int d = 0; d < DIMENSIONS; ++d) point[d] = columns[d * (n / 16) + i];
  int16 nearest = 0;
#pragma unroll
  for (int centre = 0; centre < CENTRES; ++centre) {
    float16 distance = 0;
#pragma unroll
    for (int d = 0; d < DIMENSIONS; ++d) {
      const float16 offset = point[d] - centres[centre * DIMENSIONS + d];
      distance += offset * offset;
    }
    nearest = distance < least ? (int16)centre : nearest;
    least = distance < least ? distance : least;
  }
  labels[i] = nearest;
}

// One item four vectors. Taps that are a vector apart read the same vectors, so the four sums share loads.
kernel void fir(IN(float, in), IN(float, taps), OUT(float16, out), int n) {
  const size_t first = 4 * get_global_id(0);
  float16 sums[4] = {0, 0, 0, 0};
#pragma unroll
  for (int phase = 0; phase < 16; ++phase) {
    global const loose16* samples = (global const loose16*)(in + phase) + first;
#pragma unroll
    for (int k = 0; k < FIR_TAPS / 4; ++k) sums[k % 4] += taps[phase + k / 4 * 16] * samples[k / 4 + k % 4];
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) out[first + j] = sums[j];
}

kernel void monte_carlo(OUT(float16, payoffs), int n) {
  const int block = get_global_id(0);
  uint16 scaled = as_uint16(16 * block + LANES) * PATH_STEPS * HASH_FIRST;
  float16 price = 1, total = 0;
  for (int step = 0; step < PATH_STEPS; ++step, scaled += HASH_FIRST) {
    uint16 word = (scaled ^ (scaled >> 15)) * HASH_SECOND;
    word ^= word >> 13;
    price *= PATH_GROWTH + SHOCK_SCALE * convert_float16(as_int16((word >> 16) + (word & 0xFFFF)) - SHOCK_MEAN);
    total += price;
  }
  payoffs[block] = max(total / PATH_STEPS - 1, 0.0f);
}

#define ADD(a, b) ((a) + (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define FOLD(OP, v, result)                   \
  const float8 v##8 = OP(v.lo, v.hi);         \
  const float4 v##4 = OP(v##8 .lo, v##8 .hi); \
  const float2 v##2 = OP(v##4 .lo, v##4 .hi); \
  const float result = OP(v##2 .lo, v##2 .hi)

// One item a row, which needs no barrier.
kernel void softmax(IN(float16, in), OUT(float16, out), int n) {
  const size_t first = get_global_id(0) * (SOFTMAX_ROW / 16);
  float16 weights[SOFTMAX_ROW / 16], most = -1e30f, sum = 0;
  for (int i = 0; i < SOFTMAX_ROW / 16; ++i) most = GREATER(most, in[first + i]);
  FOLD(GREATER, most, greatest);
  for (int i = 0; i < SOFTMAX_ROW / 16; ++i) sum += weights[i] = exp(in[first + i] - greatest);
  FOLD(ADD, sum, total);
  for (int i = 0; i < SOFTMAX_ROW / 16; ++i) out[first + i] = weights[i] * (1 / total);
}

kernel void ycbcr(IN(uchar, rgb), OUT(uchar, y), OUT(uchar, cb), OUT(uchar, cr), int n) {
  const size_t i = get_global_id(0);
  const int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
  y[i] = (ushort)LUMA(r, g, b) >> 8;
  cb[i] = (ushort)BLUE_CHROMA(r, g, b) >> 8;
  cr[i] = (ushort)RED_CHROMA(r, g, b) >> 8;
}

// Square groups keep the slanting reads in the cache.
kernel void rotate_image(IN(float, in), OUT(float, out), int n) {
  const int col = get_global_id(0), row = get_global_id(1);
  const float centre = 0.5f * n, last = n - 1, dx = col - centre, dy = row - centre;
  const float x = clamp(centre + ROTATE_COS * dx - ROTATE_SIN * dy, 0.0f, last);
  const float y = clamp(centre + ROTATE_SIN * dx + ROTATE_COS * dy, 0.0f, last);
  const int left = min((int)x, n - 2), top = min((int)y, n - 2), i = top * n + left;
  const float upper = in[i] + (x - left) * (in[i + 1] - in[i]);
  const float lower = in[i + n] + (x - left) * (in[i + n + 1] - in[i + n]);
  out[get_global_id(1) * n + get_global_id(0)] = upper + (y - top) * (lower - upper);
}
