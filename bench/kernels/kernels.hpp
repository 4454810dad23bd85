// Our version of each kernel. One source serves every device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <dotcompute/dotcompute.hpp>

#include "formulas.hpp"

namespace bench {

using Bytes = dc::Buffer<std::uint8_t>;
using Floats = dc::Buffer<float>;
using Ints = dc::Buffer<int>;

enum class Math : std::uint8_t { strict, fast };

template <class Kernel>
void for_each(const dc::Device& device, Math math, dc::Extent extent, const Kernel& kernel) {
  if (math == Math::fast) {
    device.for_each(extent, dc::fast_math(kernel));
  } else {
    device.for_each(extent, kernel);
  }
}

void triad(const dc::Device& device, const Floats& b, const Floats& c, const Floats& out);
void blur(const dc::Device& device, const Bytes& in, const Bytes& out, int n);
void stencil(const dc::Device& device, const Floats& in, const Floats& out, int n);
void mandelbrot(const dc::Device& device, const Ints& out, int n);
void black_scholes(const dc::Device& device, Math math, const Floats& spot, const Floats& strike, const Floats& years,
                   const Floats& call, const Floats& put);
void nbody(const dc::Device& device, Math math, const Floats& x, const Floats& y, const Floats& z, const Floats& mass,
           const Floats& ax, const Floats& ay, const Floats& az);
void raytrace(const dc::Device& device, Math math, const dc::Buffer<Sphere>& spheres, const Floats& out, int n);
void histogram(const dc::Device& device, const Bytes& in, const Ints& bins);
void spmv(const dc::Device& device, const Ints& starts, const Ints& columns, const Floats& values, const Floats& x,
          const Floats& y);
void matmul(const dc::Device& device, const Floats& a, const Floats& b, const Floats& c, int n);
void reduce(const dc::Device& device, const Floats& in, const Floats& sums);
void transform(const dc::Device& device, const dc::Buffer<Vec3>& in, const dc::Buffer<Vec3>& out);
void convolve(const dc::Device& device, const Floats& in, const Floats& weights, const Floats& out, int n);
void transpose(const dc::Device& device, const Floats& in, const Floats& out, int n);
void kmeans(const dc::Device& device, const Floats& columns, const Floats& centres, const Ints& labels);
void fir(const dc::Device& device, const Floats& in, const Floats& taps, const Floats& out);
void monte_carlo(const dc::Device& device, const Floats& payoffs);
void softmax(const dc::Device& device, Math math, const Floats& in, const Floats& out);
void ycbcr(const dc::Device& device, const Bytes& rgb, const Bytes& y, const Bytes& cb, const Bytes& cr);
void rotate(const dc::Device& device, const Floats& in, const Floats& out, int n);

}  // namespace bench
