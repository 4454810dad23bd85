// Our version of each kernel. One source serves every stream.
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
void for_each(const dc::Stream& stream, Math math, dc::Extent extent, const Kernel& kernel) {
  if (math == Math::fast) {
    stream.for_each(extent, dc::fast_math(kernel));
  } else {
    stream.for_each(extent, kernel);
  }
}

void triad(const dc::Stream& stream, const Floats& b, const Floats& c, const Floats& out);
void blur(const dc::Stream& stream, const Bytes& in, const Bytes& out, int n);
void stencil(const dc::Stream& stream, const Floats& in, const Floats& out, int n);
void mandelbrot(const dc::Stream& stream, const Ints& out, int n);
void black_scholes(const dc::Stream& stream, Math math, const Floats& spot, const Floats& strike, const Floats& years,
                   const Floats& call, const Floats& put);
void nbody(const dc::Stream& stream, Math math, const Floats& x, const Floats& y, const Floats& z, const Floats& mass,
           const Floats& ax, const Floats& ay, const Floats& az);
void raytrace(const dc::Stream& stream, Math math, const dc::Buffer<Sphere>& spheres, const Floats& out, int n);
void histogram(const dc::Stream& stream, const Bytes& in, const Ints& bins);
void spmv(const dc::Stream& stream, const Ints& starts, const Ints& columns, const Floats& values, const Floats& x,
          const Floats& y);
void matmul(const dc::Stream& stream, const Floats& a, const Floats& b, const Floats& c, int n);
void reduce(const dc::Stream& stream, const Floats& in, const Floats& sums);
void transform(const dc::Stream& stream, const dc::Buffer<Vec3>& in, const dc::Buffer<Vec3>& out);
void convolve(const dc::Stream& stream, const Floats& in, const Floats& weights, const Floats& out, int n);
void transpose(const dc::Stream& stream, const Floats& in, const Floats& out, int n);
void kmeans(const dc::Stream& stream, const Floats& columns, const Floats& centres, const Ints& labels);
void fir(const dc::Stream& stream, const Floats& in, const Floats& taps, const Floats& out);
void monte_carlo(const dc::Stream& stream, const Floats& payoffs);
void softmax(const dc::Stream& stream, Math math, const Floats& in, const Floats& out);
void ycbcr(const dc::Stream& stream, const Bytes& rgb, const Bytes& y, const Bytes& cb, const Bytes& cr);
void rotate(const dc::Stream& stream, const Floats& in, const Floats& out, int n);

}  // namespace bench
