// Our version of each pipeline: one kernel a stage, with whole arrays between them. Each function only launches.
#pragma once

#include "kernels/kernels.hpp"
#include "pipelines/formulas.hpp"

namespace bench {

template <class T>
struct Planes {
  dc::Buffer<T> red, green, blue;
};

/// One element. A float would stop growing long before the last of 2^24 terms.
using Total = dc::Buffer<double>;

/// What conjugate gradients hands from one step to the next, apart from the solution.
struct Search {
  Floats residual, direction;
  Total squared_norm;
};

// Stages that several pipelines have.
void clear(dc::Stream& s, const Total& total);
void dot_product(dc::Stream& s, const Floats& a, const Floats& b, const Total& total);
void blur_x(dc::Stream& s, const Floats& in, const Floats& out, int n);
void blur_y(dc::Stream& s, const Floats& in, const Floats& out, int n);

void edges(dc::Stream& s, const Bytes& in, const Floats& out, int n);
void unsharp(dc::Stream& s, const Planes<float>& in, const Planes<float>& out, int n);
void harris(dc::Stream& s, const Floats& in, const Floats& out, int n);
void grade(dc::Stream& s, const Planes<float>& in, const Planes<std::uint8_t>& out, int n);
void demodulate(dc::Stream& s, const Floats& in, const Floats& taps, const Floats& out);
void loudness(dc::Stream& s, const Floats& in, const Floats& window, const Total& energy);
void conjugate_gradients(dc::Stream& s, const Search& now, const Floats& solution, const Search& next, int n);
void reaction_diffusion(dc::Stream& s, const Floats& u, const Floats& v, const Floats& next_u, const Floats& next_v,
                        int n);
void adam(dc::Stream& s, const Floats& gradient, const Floats& weights, const Floats& first, const Floats& second);
void clipped_sgd(dc::Stream& s, const Floats& scaled, const Floats& weights, const Floats& velocity);

/// Launches that go back and forth between two arrays. Unless they `can_fuse`, each reverses its input.
inline constexpr int small_step_count = 100;
void small_steps(dc::Stream& s, const Floats& state, const Floats& other, bool can_fuse);

}  // namespace bench
