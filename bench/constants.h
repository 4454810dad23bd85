// What every version of the kernels agrees on. It is read as C++, CUDA, ISPC and OpenCL C.
// Each kernel takes its inputs, then its outputs, then one size `n`; problems.cpp says what they are.
#ifndef DOTCOMPUTE_BENCH_CONSTANTS_H
#define DOTCOMPUTE_BENCH_CONSTANTS_H

// clang-format off
#define FOR_EACH_KERNEL(X) \
  X(triad) X(blur) X(stencil) X(mandelbrot) X(black_scholes) X(nbody) \
  X(raytrace) X(histogram) X(spmv) X(matmul) X(reduce) X(transform)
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

#endif
