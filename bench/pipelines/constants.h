// What every version of the pipelines agrees on. It is read as C++, CUDA and ISPC.
// A peer's pipeline takes its inputs, its results, its intermediates and one size `n`, as pipeline_problems.cpp lists.
#ifndef DOTCOMPUTE_BENCH_PIPELINES_CONSTANTS_H
#define DOTCOMPUTE_BENCH_PIPELINES_CONSTANTS_H

#include "../constants.h"

// clang-format off
#define FOR_EACH_PIPELINE(X) \
  X(edges) X(unsharp) X(harris) X(grade) X(demodulate) X(loudness) \
  X(conjugate_gradients) X(reaction_diffusion) X(adam) X(clipped_sgd)
// Those that Halide runs too, and its schedules for each.
#define FOR_EACH_STENCIL_PIPELINE(X) X(edges) X(unsharp) X(harris) X(reaction_diffusion)
#define FOR_EACH_SCHEDULE(X, name) X(name, short_strips) X(name, tall_strips) X(name, bands)
// clang-format on

// The numbers go on from those of the kernels.
enum PipelineId { before_pipelines = kernel_count, FOR_EACH_PIPELINE(KERNEL_ID) };

// In a stencil, `at(dx, dy)` is a neighbour.
#define BLUR_X(at) (0.375f * at(0, 0) + 0.25f * (at(-1, 0) + at(1, 0)) + 0.0625f * (at(-2, 0) + at(2, 0)))
#define BLUR_Y(at) (0.375f * at(0, 0) + 0.25f * (at(0, -1) + at(0, 1)) + 0.0625f * (at(0, -2) + at(0, 2)))
#define SOBEL_X(at) (at(1, -1) - at(-1, -1) + 2 * (at(1, 0) - at(-1, 0)) + (at(1, 1) - at(-1, 1)))
#define SOBEL_Y(at) (at(-1, 1) - at(-1, -1) + 2 * (at(0, 1) - at(0, -1)) + (at(1, 1) - at(1, -1)))
#define BOX_SUM(at) \
  ((at(-1, -1) + at(0, -1) + at(1, -1)) + (at(-1, 0) + at(0, 0) + at(1, 0)) + (at(-1, 1) + at(0, 1) + at(1, 1)))
#define LAPLACIAN(at) ((at(-1, 0) + at(1, 0)) + (at(0, -1) + at(0, 1)) - 4 * at(0, 0))

#define BYTE_TO_UNIT (1.0f / 255)
#define GREY(r, g, b) (0.299f * (r) + 0.587f * (g) + 0.114f * (b))
#define SHARPENING(grey, blurred) ((2 * (grey) - (blurred)) / (grey))
#define CORNER_RESPONSE(xx, yy, xy) ((xx) * (yy) - (xy) * (xy) - 0.04f * ((xx) + (yy)) * ((xx) + (yy)))

#define EXPOSURE 1.2f
#define GRADED_RED(r, g, b) (0.9f * (r) + 0.08f * (g) + 0.02f * (b))
#define GRADED_GREEN(r, g, b) (0.05f * (r) + 0.85f * (g) + 0.1f * (b))
#define GRADED_BLUE(r, g, b) (0.03f * (r) + 0.17f * (g) + 0.8f * (b))
#define GAMMA (1 / 2.2f)
// `dx` and `dy` run from -0.5 to 0.5 across the image.
#define VIGNETTE(dx, dy) (1 - 0.8f * ((dx) * (dx) + (dy) * (dy)))

// The oscillator's phase is a 32-bit integer that wraps once a turn.
#define PHASE_STEP 530242871U
#define PHASE_TO_RADIANS (3.14159265f / 2147483648.0f)
#define LOW_PASS_TAPS 32
#define FRAME 1024
#define EMPHASIS 0.97f

// The matrix of an implicit step of diffusion.
#define IMPLICIT_DIFFUSION(at) (at(0, 0) - 0.5f * LAPLACIAN(at))
// The Gray-Scott model.
#define NEXT_U(u, laplacian, reaction) ((u) + 0.16f * (laplacian) - (reaction) + 0.035f * (1 - (u)))
#define NEXT_V(v, laplacian, reaction) ((v) + 0.08f * (laplacian) + (reaction) - 0.095f * (v))

#define LEARNING_RATE 1e-3f
#define WEIGHT_DECAY 1e-4f
#define MOMENTUM 0.9f
#define FIRST_MOMENT(m, g) (MOMENTUM * (m) + (1 - MOMENTUM) * (g))
#define SECOND_MOMENT(v, g) (0.999f * (v) + 0.001f * (g) * (g))
// The corrections for bias are those of the tenth step.
#define FIRST_CORRECTION 1.5353f
#define SECOND_CORRECTION 100.45f
#define EPSILON 1e-8f
#define LOSS_SCALE 1024.0f
#define GREATEST_NORM 128.0f

#endif
