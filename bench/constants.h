// What every version of the kernels agrees on. It is read as C++, CUDA, ISPC and OpenCL C.
// Each kernel takes its inputs, then its outputs, then one size `n`; problems.cpp says what they are.
#ifndef DOTCOMPUTE_BENCH_CONSTANTS_H
#define DOTCOMPUTE_BENCH_CONSTANTS_H

// clang-format off
#define FOR_EACH_KERNEL(X) \
  X(triad) X(blur) X(stencil) X(mandelbrot) X(black_scholes) X(nbody) \
  X(raytrace) X(histogram) X(spmv) X(matmul) X(reduce) X(transform) \
  X(convolve) X(transpose) X(kmeans) X(fir) X(monte_carlo) X(softmax) X(ycbcr) X(rotate)
// clang-format on

#define KERNEL_ID(name) id_##name,
enum KernelId { FOR_EACH_KERNEL(KERNEL_ID) kernel_count };

#define TRIAD_SCALE 3.0f
#define STENCIL_CENTRE 0.4f
#define STENCIL_SIDE 0.1f
#define MANDELBROT_STEPS 256
#define INTEREST_RATE 0.02f
#define VOLATILITY 0.3f
#define SOFTENING 0.01f
#define SPHERES 16
#define BOUNCES 3
#define BINS 256
#define REDUCE_BLOCK 4096
#define CONVOLVE_RADIUS 2
#define CONVOLVE_SIDE (2 * CONVOLVE_RADIUS + 1)
#define CENTRES 16
#define DIMENSIONS 8
#define FIR_TAPS 64
#define SOFTMAX_ROW 256

// A path starts at 1 and lasts a year. A shock is the sum of the two halves of a random word.
#define PATH_STEPS 64
#define PATH_GROWTH (1 + INTEREST_RATE / PATH_STEPS)
#define SHOCK_MEAN 65535
#define SHOCK_SCALE (VOLATILITY / 8 / 26754.96f)
#define HASH_FIRST 0x9E3779B1U
#define HASH_SECOND 0x85EBCA6BU

// With 8 bits of fraction and the rounding added, each is from 0 to 65,535.
#define LUMA(r, g, b) (77 * (r) + 150 * (g) + 29 * (b) + 128)
#define BLUE_CHROMA(r, g, b) (128 * (b) - 43 * (r) - 85 * (g) + 32895)
#define RED_CHROMA(r, g, b) (128 * (r) - 107 * (g) - 21 * (b) + 32895)

// About 30 degrees, in so few bits that a position is exact with or without fused arithmetic.
#define ROTATE_COS 0.8662109375f
#define ROTATE_SIN 0.5f

#endif
