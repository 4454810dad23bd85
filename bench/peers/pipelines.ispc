// The pipelines for ISPC, with the same stages as ours. The threads share each stage, and meet at a barrier after it.
#include "pipelines/constants.h"
#include "tasks.isph"

extern "C" void GOMP_barrier();

#define FLOATS(name, index) ARRAY(float, name, index)
#define FOR_EACH_ITEM(total) foreach (i = BEGIN(total, 64) ... END(total, 64))
// The last stage goes without this, since the threads join after it.
#define STAGE(...) { __VA_ARGS__; } GOMP_barrier()

// What a stencil's macro reads its neighbours with.
#define AT_IMAGE(dx, dy) AT(image, dx, dy)
#define DEFINE_STENCIL(name, radius, FORMULA)                                         \
  static unmasked void name(uniform float* uniform image, uniform float* uniform out, \
                            uniform Share share, uniform int n) {                     \
    STAGE(FOR_EACH_PIXEL(radius, HERE(out) = FORMULA(AT_IMAGE)));                     \
  }
DEFINE_STENCIL(blur_x, 2, BLUR_X)
DEFINE_STENCIL(blur_y, 0, BLUR_Y)
DEFINE_STENCIL(box_sums, 1, BOX_SUM)
DEFINE_STENCIL(laplacian, 1, LAPLACIAN)
DEFINE_STENCIL(diffuse, 1, IMPLICIT_DIFFUSION)

// A total is cleared during an earlier stage.
#define CLEAR(total) if (share.index == 0) *total = 0

static inline void add_to_total(uniform double* uniform total, uniform double part) {
  uniform int64* uniform bits = (uniform int64 * uniform) total;
  for (uniform int64 seen = 0;;) {
    uniform int64 old = atomic_compare_exchange_global(bits, seen, (uniform int64)intbits(doublebits(seen) + part));
    if (old == seen) return;
    seen = old;
  }
}

// Short runs are summed as floats, four vectors at a time, and the runs as doubles.
#define SUM(total, count, term)                                                                \
  uniform double part = 0;                                                                     \
  for (uniform int run = BEGIN(count, 4096), end = END(count, 4096); run < end; run += 4096) { \
    float sums[4] = {0, 0, 0, 0};                                                              \
    for (uniform int first = run; first < run + 4096; first += 4 * programCount) {             \
      for (uniform int j = 0; j < 4; ++j) {                                                    \
        const int i = first + j * programCount + programIndex;                                 \
        sums[j] += term;                                                                       \
      }                                                                                        \
    }                                                                                          \
    part += reduce_add(sums[0] + sums[1] + sums[2] + sums[3]);                                 \
  }                                                                                            \
  add_to_total(total, part)

KERNEL(edges) {
  ARRAY(uint8, pixels, 0); FLOATS(out, 1); FLOATS(level, 2); FLOATS(across, 3); FLOATS(image, 4);
  STAGE(FOR_EACH_ITEM(n * n) level[i] = (float)((int)pixels[i]) * BYTE_TO_UNIT);
  blur_x(level, across, share, n);
  blur_y(across, image, share, n);
  FOR_EACH_PIXEL(1, Real dx = SOBEL_X(AT_IMAGE), dy = SOBEL_Y(AT_IMAGE); HERE(out) = sqrt(dx * dx + dy * dy))
}

KERNEL(unsharp) {
  FLOATS(red, 0); FLOATS(green, 1); FLOATS(blue, 2); FLOATS(out_red, 3); FLOATS(out_green, 4); FLOATS(out_blue, 5);
  FLOATS(grey, 6); FLOATS(across, 7); FLOATS(smooth, 8); FLOATS(gain, 9);
  STAGE(FOR_EACH_ITEM(n * n) grey[i] = GREY(red[i], green[i], blue[i]));
  blur_x(grey, across, share, n);
  blur_y(across, smooth, share, n);
  STAGE(FOR_EACH_ITEM(n * n) gain[i] = SHARPENING(grey[i], smooth[i]));
  FOR_EACH_ITEM(n * n) {
    float scale = gain[i];
    out_red[i] = red[i] * scale;
    out_green[i] = green[i] * scale;
    out_blue[i] = blue[i] * scale;
  }
}

KERNEL(harris) {
  FLOATS(image, 0); FLOATS(out, 1); FLOATS(dx, 2); FLOATS(dy, 3); FLOATS(xx, 4); FLOATS(yy, 5); FLOATS(xy, 6);
  FLOATS(sum_xx, 7); FLOATS(sum_yy, 8); FLOATS(sum_xy, 9);
  STAGE(FOR_EACH_PIXEL(1, Real across = SOBEL_X(AT_IMAGE), down = SOBEL_Y(AT_IMAGE);
                       HERE(dx) = across; HERE(dy) = down));
  STAGE(FOR_EACH_ITEM(n * n) {
    float across = dx[i], down = dy[i];
    xx[i] = across * across;
    yy[i] = down * down;
    xy[i] = across * down;
  });
  box_sums(xx, sum_xx, share, n);
  box_sums(yy, sum_yy, share, n);
  box_sums(xy, sum_xy, share, n);
  FOR_EACH_ITEM(n * n) out[i] = CORNER_RESPONSE(sum_xx[i], sum_yy[i], sum_xy[i]);
}

// Runs a statement for each of three planes, from the arrays at one index to those at another.
#define FOR_EACH_PLANE(from_index, Type, to_index, ...)                  \
  for (uniform int plane = 0; plane < 3; ++plane) {                      \
    FLOATS(from, from_index + plane); ARRAY(Type, to, to_index + plane); \
    __VA_ARGS__;                                                         \
  }

KERNEL(grade) {
  FLOATS(r1, 6); FLOATS(g1, 7); FLOATS(b1, 8); FLOATS(r2, 9); FLOATS(g2, 10); FLOATS(b2, 11);
  STAGE(FOR_EACH_PLANE(0, float, 6, FOR_EACH_ITEM(n * n) to[i] = EXPOSURE * from[i]));
  STAGE(FOR_EACH_ITEM(n * n) {
    float r = r1[i], g = g1[i], b = b1[i];
    r2[i] = GRADED_RED(r, g, b);
    g2[i] = GRADED_GREEN(r, g, b);
    b2[i] = GRADED_BLUE(r, g, b);
  });
  STAGE(FOR_EACH_PLANE(9, float, 6, FOR_EACH_ITEM(n * n) to[i] = pow(from[i], GAMMA)));
  uniform float step = 1.0f / n;
  STAGE(foreach (y = BEGIN(n, 1) ... END(n, 1), x = 0 ... n) {
    float shade = VIGNETTE(x * step - 0.5f, y * step - 0.5f);
    r2[y * n + x] = shade * r1[y * n + x];
    g2[y * n + x] = shade * g1[y * n + x];
    b2[y * n + x] = shade * b1[y * n + x];
  });
  FOR_EACH_PLANE(9, uint8, 3, FOR_EACH_ITEM(n * n) to[i] = (uint8)((int)clamp(from[i] * 256, 0.0f, 255.0f)))
}

static unmasked void low_pass(uniform float* uniform signal, uniform float* uniform taps, uniform float* uniform out,
                              uniform Share share, uniform int n) {
  STAGE(FILTER(signal, taps, LOW_PASS_TAPS, out));
}

KERNEL(demodulate) {
  FLOATS(samples, 0); FLOATS(taps, 1); FLOATS(out, 2);
  FLOATS(in_phase, 3); FLOATS(quadrature, 4); FLOATS(real, 5); FLOATS(imaginary, 6);
  STAGE(FOR_EACH_ITEM(n + LOW_PASS_TAPS) {
    float sample = samples[i], sine, cosine;
    sincos(PHASE_TO_RADIANS * (float)((int)((uint32)i * PHASE_STEP)), &sine, &cosine);
    in_phase[i] = sample * cosine;
    quadrature[i] = sample * sine;
  });
  low_pass(in_phase, taps, real, share, n);
  low_pass(quadrature, taps, imaginary, share, n);
  FOR_EACH_ITEM(n) out[i] = sqrt(real[i] * real[i] + imaginary[i] * imaginary[i]);
}

KERNEL(loudness) {
  FLOATS(samples, 0); FLOATS(window, 1); ARRAY(double, energy, 2);
  FLOATS(windowed, 3); FLOATS(emphasised, 4); FLOATS(squares, 5);
  CLEAR(energy);
  STAGE(for (uniform int frame = BEGIN(n, FRAME), end = END(n, FRAME); frame < end; frame += FRAME) {
    foreach (i = 0 ... FRAME) windowed[frame + i] = samples[frame + i] * window[i];
  });
  // The first vector is apart, so that the rest stay aligned.
  if (share.index == 0) {
    const int i = programIndex;
    emphasised[i] = windowed[i] - EMPHASIS * windowed[i > 0 ? i - 1 : 0];
  }
  STAGE(foreach (i = max(BEGIN(n, 64), programCount) ... END(n, 64)) {
    emphasised[i] = windowed[i] - EMPHASIS * windowed[i - 1];
  });
  STAGE(FOR_EACH_ITEM(n) squares[i] = emphasised[i] * emphasised[i]);
  SUM(energy, n, squares[i]);
}

KERNEL(conjugate_gradients) {
  FLOATS(residual, 0); FLOATS(direction, 1); ARRAY(double, norm, 2); FLOATS(solution, 3);
  FLOATS(next_residual, 4); FLOATS(next_direction, 5); ARRAY(double, next_norm, 6);
  FLOATS(product, 7); ARRAY(double, curvature, 8);
  CLEAR(curvature);
  CLEAR(next_norm);
  diffuse(direction, product, share, n);
  STAGE(SUM(curvature, n * n, direction[i] * product[i]));
  uniform float alpha = *norm / *curvature;
  STAGE(FOR_EACH_ITEM(n * n) solution[i] += alpha * direction[i]);
  STAGE(FOR_EACH_ITEM(n * n) next_residual[i] = residual[i] - alpha * product[i]);
  STAGE(SUM(next_norm, n * n, next_residual[i] * next_residual[i]));
  uniform float beta = *next_norm / *norm;
  FOR_EACH_ITEM(n * n) next_direction[i] = next_residual[i] + beta * direction[i];
}

KERNEL(reaction_diffusion) {
  FLOATS(u, 0); FLOATS(v, 1); FLOATS(next_u, 2); FLOATS(next_v, 3);
  FLOATS(spread_u, 4); FLOATS(spread_v, 5); FLOATS(reaction, 6);
  laplacian(u, spread_u, share, n);
  laplacian(v, spread_v, share, n);
  STAGE(FOR_EACH_ITEM(n * n) reaction[i] = u[i] * v[i] * v[i]);
  STAGE(FOR_EACH_ITEM(n * n) next_u[i] = NEXT_U(u[i], spread_u[i], reaction[i]));
  FOR_EACH_ITEM(n * n) next_v[i] = NEXT_V(v[i], spread_v[i], reaction[i]);
}

KERNEL(adam) {
  FLOATS(gradient, 0); FLOATS(weights, 1); FLOATS(first, 2); FLOATS(second, 3); FLOATS(decayed, 4); FLOATS(step, 5);
  STAGE(FOR_EACH_ITEM(n) decayed[i] = gradient[i] + WEIGHT_DECAY * weights[i]);
  STAGE(FOR_EACH_ITEM(n) first[i] = FIRST_MOMENT(first[i], decayed[i]));
  STAGE(FOR_EACH_ITEM(n) second[i] = SECOND_MOMENT(second[i], decayed[i]));
  STAGE(FOR_EACH_ITEM(n) {
    step[i] = LEARNING_RATE * FIRST_CORRECTION * first[i] / (sqrt(SECOND_CORRECTION * second[i]) + EPSILON);
  });
  FOR_EACH_ITEM(n) weights[i] -= step[i];
}

KERNEL(clipped_sgd) {
  FLOATS(scaled, 0); FLOATS(weights, 1); FLOATS(velocity, 2);
  FLOATS(gradient, 3); FLOATS(clipped, 4); ARRAY(double, squared_norm, 5);
  CLEAR(squared_norm);
  STAGE(FOR_EACH_ITEM(n) gradient[i] = scaled[i] * (1 / LOSS_SCALE));
  STAGE(SUM(squared_norm, n, gradient[i] * gradient[i]));
  uniform float clipping = min(1.0f, GREATEST_NORM / (sqrt((uniform float)(*squared_norm)) + EPSILON));
  STAGE(FOR_EACH_ITEM(n) clipped[i] = gradient[i] * clipping);
  STAGE(FOR_EACH_ITEM(n) velocity[i] = MOMENTUM * velocity[i] + clipped[i]);
  FOR_EACH_ITEM(n) weights[i] -= LEARNING_RATE * velocity[i];
}

DEFINE_ENTRY(FOR_EACH_PIPELINE)
