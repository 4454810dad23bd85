// The arithmetic of one element, shared by our kernels and the C++ and CUDA peers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "constants.h"

// Each peer has its own flags, so none may end up with another's copy.
#ifdef __CUDACC__
#define FORMULA static __device__ __forceinline__
#else
#define FORMULA [[gnu::always_inline]] static inline
#endif

namespace bench {

struct Vec3 {
  float x, y, z;
};

FORMULA Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FORMULA Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FORMULA Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
FORMULA float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

FORMULA Vec3 transformed(Vec3 p) {
  return {dot({0.36F, 0.48F, -0.8F}, p) + 1, dot({-0.8F, 0.6F, 0.1F}, p) + 2, dot({0.48F, 0.64F, 0.6F}, p) + 3};
}

FORMULA int escape_steps(int col, int row, int n) {
  const float step = 3 / static_cast<float>(n);
  const float cx = static_cast<float>(col) * step - 2;
  const float cy = static_cast<float>(row) * step - 1.5F;
  float x = cx;
  float y = cy;
  int steps = 0;
  for (; steps < MANDELBROT_STEPS && x * x + y * y <= 4; ++steps) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  return steps;
}

/// Abramowitz and Stegun's formula 26.2.17.
FORMULA float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419F * std::abs(d));
  const float series =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * std::exp(-0.5F * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

FORMULA void price_option(float spot, float strike, float years, float& call, float& put) {
  const float spread = VOLATILITY * std::sqrt(years);
  const float d1 = (std::log(spot / strike) + (INTEREST_RATE + 0.5F * VOLATILITY * VOLATILITY) * years) / spread;
  const float discounted = strike * std::exp(-INTEREST_RATE * years);
  const float value = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call = value;
  put = value - spot + discounted;
}

struct Sphere {
  Vec3 centre;
  float radius;
};

/// The nearest sphere that the ray meets, or -1.
FORMULA int nearest_hit(const Sphere* spheres, Vec3 origin, Vec3 direction, float& distance) {
  int hit = -1;
  distance = 1e30F;
  for (int i = 0; i < SPHERES; ++i) {
    const Vec3 offset = spheres[i].centre - origin;
    const float along = dot(offset, direction);
    const float inside = along * along - dot(offset, offset) + spheres[i].radius * spheres[i].radius;
    if (inside > 0) {
      const float t = along - std::sqrt(inside);
      if (t > 0.01F && t < distance) {
        distance = t;
        hit = i;
      }
    }
  }
  return hit;
}

/// The brightness of a pixel, with shadows and reflections.
FORMULA float trace_pixel(const Sphere* spheres, int col, int row, int n) {
  const Vec3 light{0.48F, 0.8F, -0.36F};
  const float step = 1 / static_cast<float>(n);
  Vec3 origin{0, 0, 0};
  Vec3 direction{static_cast<float>(col) * step - 0.5F, 0.5F - static_cast<float>(row) * step, 1};
  direction = direction * (1 / std::sqrt(dot(direction, direction)));
  float brightness = 0;
  float weight = 1;
  for (int bounce = 0; bounce < BOUNCES; ++bounce) {
    float distance = 0;
    const int hit = nearest_hit(spheres, origin, direction, distance);
    if (hit < 0) {
      brightness += weight * (0.3F + 0.2F * direction.y);
      break;
    }
    origin = origin + direction * distance;
    const Vec3 normal = (origin - spheres[hit].centre) * (1 / spheres[hit].radius);
    const float facing = dot(normal, light);
    if (facing > 0 && nearest_hit(spheres, origin, light, distance) < 0) brightness += weight * 0.6F * facing;
    direction = direction - normal * (2 * dot(direction, normal));
    weight *= 0.4F;
  }
  return brightness;
}

FORMULA float convolve_pixel(const auto& in, const auto& weights, int x, int y, int n) {
  float sum = 0;
  for (int j = 0; j < CONVOLVE_SIDE; ++j) {
    const int row = std::clamp(y + j - CONVOLVE_RADIUS, 0, n - 1);
    for (int i = 0; i < CONVOLVE_SIDE; ++i)
      sum += weights[j * CONVOLVE_SIDE + i] * in[row * n + std::clamp(x + i - CONVOLVE_RADIUS, 0, n - 1)];
  }
  return sum;
}

FORMULA int nearest_centre(const auto& point, const auto& centres) {
  int nearest = 0;
  float least = 1e30F;
  for (int centre = 0; centre < CENTRES; ++centre) {
    float distance = 0;
    for (int d = 0; d < DIMENSIONS; ++d) {
      const float offset = point[d] - centres[centre * DIMENSIONS + d];
      distance += offset * offset;
    }
    if (distance < least) {
      least = distance;
      nearest = centre;
    }
  }
  return nearest;
}

template <int Taps>
FORMULA float filtered(const auto& in, const auto& taps, auto first) {
  float sum = 0;
  for (int k = 0; k < Taps; ++k) sum += taps[k] * in[first + k];
  return sum;
}

/// What a price is multiplied by in one step. The same counter always gives the same.
FORMULA float random_growth(std::uint32_t counter) {
  std::uint32_t word = counter * HASH_FIRST;
  word = (word ^ (word >> 15)) * HASH_SECOND;
  word ^= word >> 13;
  const int shock = static_cast<int>((word >> 16) + (word & 0xFFFF)) - SHOCK_MEAN;
  return PATH_GROWTH + SHOCK_SCALE * static_cast<float>(shock);
}

/// What an option on the average price pays, given the total of a path's prices.
FORMULA float payoff(float total) { return std::max(total / PATH_STEPS - 1, 0.0F); }

FORMULA float path_payoff(std::uint32_t path) {
  float price = 1;
  float total = 0;
  for (std::uint32_t step = 0; step < PATH_STEPS; ++step) {
    price *= random_growth(path * PATH_STEPS + step);
    total += price;
  }
  return payoff(total);
}

FORMULA void convert_pixel(int r, int g, int b, std::uint8_t& y, std::uint8_t& cb, std::uint8_t& cr) {
  y = static_cast<std::uint16_t>(LUMA(r, g, b)) >> 8;
  cb = static_cast<std::uint16_t>(BLUE_CHROMA(r, g, b)) >> 8;
  cr = static_cast<std::uint16_t>(RED_CHROMA(r, g, b)) >> 8;
}

/// A pixel of the image turned about its centre. Positions outside it move to its edge.
FORMULA float rotated_pixel(const auto& in, int col, int row, int n) {
  const float centre = 0.5F * static_cast<float>(n);
  const float last = static_cast<float>(n - 1);
  const float dx = static_cast<float>(col) - centre;
  const float dy = static_cast<float>(row) - centre;
  const float x = std::clamp(centre + ROTATE_COS * dx - ROTATE_SIN * dy, 0.0F, last);
  const float y = std::clamp(centre + ROTATE_SIN * dx + ROTATE_COS * dy, 0.0F, last);
  const int left = std::min(static_cast<int>(x), n - 2);
  const int top = std::min(static_cast<int>(y), n - 2);
  const float across = x - static_cast<float>(left);
  const int i = top * n + left;
  const float upper = in[i] + across * (in[i + 1] - in[i]);
  const float lower = in[i + n] + across * (in[i + n + 1] - in[i + n]);
  return upper + (y - static_cast<float>(top)) * (lower - upper);
}

}  // namespace bench
