// The pipelines in CUDA, with the same stages as ours. A thread has one item, except in a sum.
#include "cuda_threads.hpp"
#include "pipelines/formulas.hpp"

#define EACH [=] __device__

namespace {

using bench::around;

template <class Body>
__global__ void items_kernel(int n, Body body) {
  if (thread_x() < n) body(thread_x());
}
template <class Body>
void for_items(int n, Body body) {
  items_kernel<<<blocks(n), block>>>(n, body);
}

template <class Body>
__global__ void pixels_kernel(int n, Body body) {
  body(thread_x(), thread_y(), thread_y() * n + thread_x());
}
template <class Body>
void for_pixels(int n, Body body) {
  pixels_kernel<<<dim3(n / 64, n / 4), dim3(64, 4)>>>(n, body);
}

// Each block adds up its own terms, and makes one atomic addition.
template <class Term>
__global__ void sum_kernel(int n, double* total, Term term) {
  float sum = 0;
#pragma unroll 4
  for (int i = thread_x(); i < n; i += gridDim.x * block) sum += term(i);
  sum = block_reduce<Sum>(sum);
  if (threadIdx.x == 0) atomicAdd(total, double(sum));
}
template <class Term>
void sum(int n, double* total, Term term) {
  cudaMemsetAsync(total, 0, sizeof *total);
  sum_kernel<<<std::min(blocks(n, 4 * block), 4096), block>>>(n, total, term);
}

void dot_product(const float* a, const float* b, double* total, int n) {
  sum(n, total, EACH(int i) { return a[i] * b[i]; });
}

void blur(const float* in, float* across, float* out, int n) {
  for_pixels(n, EACH(int x, int y, int i) { across[i] = BLUR_X(around(in, x, y, n)); });
  for_pixels(n, EACH(int x, int y, int i) { out[i] = BLUR_Y(around(across, x, y, n)); });
}

void edges(const std::uint8_t* in, float* out, float* level, float* across, float* smooth, int n) {
  for_items(n * n, EACH(int i) { level[i] = in[i] * BYTE_TO_UNIT; });
  blur(level, across, smooth, n);
  for_pixels(
      n, EACH(int x, int y, int i) {
        const auto at = around(smooth, x, y, n);
        out[i] = bench::magnitude(SOBEL_X(at), SOBEL_Y(at));
      });
}

template <class T>
struct Planes {
  T *red, *green, *blue;
};

/// All three planes are read before any is written, so that the loads overlap.
template <class T, class Colour>
void map_colours(Planes<float> in, Planes<T> out, int n, Colour colour) {
  for_pixels(
      n, EACH(int x, int y, int i) {
        const bench::Vec3 result = colour(bench::Vec3{in.red[i], in.green[i], in.blue[i]}, x, y);
        out.red[i] = result.x, out.green[i] = result.y, out.blue[i] = result.z;
      });
}

void unsharp(float* red, float* green, float* blue, float* out_red, float* out_green, float* out_blue, float* grey,
             float* across, float* smooth, float* gain, int n) {
  for_items(n * n, EACH(int i) { grey[i] = GREY(red[i], green[i], blue[i]); });
  blur(grey, across, smooth, n);
  for_items(n * n, EACH(int i) { gain[i] = SHARPENING(grey[i], smooth[i]); });
  map_colours(
      {red, green, blue}, Planes<float>{out_red, out_green, out_blue}, n,
      EACH(bench::Vec3 c, int x, int y) { return c * gain[y * n + x]; });
}

void box_sums(const float* in, float* out, int n) {
  for_pixels(n, EACH(int x, int y, int i) { out[i] = BOX_SUM(around(in, x, y, n)); });
}

void harris(const float* in, float* out, float* dx, float* dy, float* xx, float* yy, float* xy, float* sum_xx,
            float* sum_yy, float* sum_xy, int n) {
  for_pixels(
      n, EACH(int x, int y, int i) {
        const auto at = around(in, x, y, n);
        const float across = SOBEL_X(at), down = SOBEL_Y(at);
        dx[i] = across, dy[i] = down;
      });
  for_items(
      n * n, EACH(int i) {
        const float across = dx[i], down = dy[i];
        xx[i] = across * across, yy[i] = down * down, xy[i] = across * down;
      });
  box_sums(xx, sum_xx, n);
  box_sums(yy, sum_yy, n);
  box_sums(xy, sum_xy, n);
  for_items(n * n, EACH(int i) { out[i] = CORNER_RESPONSE(sum_xx[i], sum_yy[i], sum_xy[i]); });
}

void grade(float* red, float* green, float* blue, std::uint8_t* out_red, std::uint8_t* out_green,
           std::uint8_t* out_blue, float* r1, float* g1, float* b1, float* r2, float* g2, float* b2, int n) {
  using bench::to_byte, bench::Vec3;
  const Planes<float> first{r1, g1, b1}, second{r2, g2, b2};
  map_colours({red, green, blue}, first, n, EACH(Vec3 c, int, int) { return c * EXPOSURE; });
  map_colours(
      first, second, n, EACH(Vec3 c, int, int) {
        return Vec3{GRADED_RED(c.x, c.y, c.z), GRADED_GREEN(c.x, c.y, c.z), GRADED_BLUE(c.x, c.y, c.z)};
      });
  map_colours(
      second, first, n, EACH(Vec3 c, int, int) { return Vec3{powf(c.x, GAMMA), powf(c.y, GAMMA), powf(c.z, GAMMA)}; });
  map_colours(first, second, n, EACH(Vec3 c, int x, int y) { return c * bench::vignette(x, y, n); });
  for_items(
      n * n, EACH(int i) {
        const float r = r2[i], g = g2[i], b = b2[i];
        out_red[i] = to_byte(r), out_green[i] = to_byte(g), out_blue[i] = to_byte(b);
      });
}

void low_pass(const float* in, const float* taps, float* out, int n) {
  for_items(n, EACH(int i) { out[i] = bench::filtered<LOW_PASS_TAPS>(in, taps, i); });
}

void demodulate(const float* in, const float* taps, float* out, float* in_phase, float* quadrature, float* real,
                float* imaginary, int n) {
  for_items(
      n + LOW_PASS_TAPS, EACH(int i) {
        const float sample = in[i];
        float sine, cosine;
        sincosf(bench::oscillator_phase(i), &sine, &cosine);
        in_phase[i] = sample * cosine, quadrature[i] = sample * sine;
      });
  low_pass(in_phase, taps, real, n);
  low_pass(quadrature, taps, imaginary, n);
  for_items(n, EACH(int i) { out[i] = bench::magnitude(real[i], imaginary[i]); });
}

void loudness(const float* in, const float* window, double* energy, float* windowed, float* emphasised, float* squares,
              int n) {
  for_items(n, EACH(int i) { windowed[i] = in[i] * window[i & (FRAME - 1)]; });
  for_items(n, EACH(int i) { emphasised[i] = windowed[i] - EMPHASIS * windowed[max(i - 1, 0)]; });
  for_items(n, EACH(int i) { squares[i] = emphasised[i] * emphasised[i]; });
  sum(n, energy, EACH(int i) { return squares[i]; });
}

void conjugate_gradients(const float* residual, const float* direction, const double* norm, float* solution,
                         float* next_residual, float* next_direction, double* next_norm, float* product,
                         double* curvature, int n) {
  using bench::ratio;
  for_pixels(n, EACH(int x, int y, int i) { product[i] = IMPLICIT_DIFFUSION(around(direction, x, y, n)); });
  dot_product(direction, product, curvature, n * n);
  for_items(n * n, EACH(int i) { solution[i] += ratio(*norm, *curvature) * direction[i]; });
  for_items(n * n, EACH(int i) { next_residual[i] = residual[i] - ratio(*norm, *curvature) * product[i]; });
  dot_product(next_residual, next_residual, next_norm, n * n);
  for_items(n * n, EACH(int i) { next_direction[i] = next_residual[i] + ratio(*next_norm, *norm) * direction[i]; });
}

void laplacian(const float* in, float* out, int n) {
  for_pixels(n, EACH(int x, int y, int i) { out[i] = LAPLACIAN(around(in, x, y, n)); });
}

void reaction_diffusion(const float* u, const float* v, float* next_u, float* next_v, float* spread_u, float* spread_v,
                        float* reaction, int n) {
  laplacian(u, spread_u, n);
  laplacian(v, spread_v, n);
  for_items(n * n, EACH(int i) { reaction[i] = u[i] * v[i] * v[i]; });
  for_items(n * n, EACH(int i) { next_u[i] = NEXT_U(u[i], spread_u[i], reaction[i]); });
  for_items(n * n, EACH(int i) { next_v[i] = NEXT_V(v[i], spread_v[i], reaction[i]); });
}

void adam(const float* gradient, float* weights, float* first, float* second, float* decayed, float* step, int n) {
  for_items(n, EACH(int i) { decayed[i] = gradient[i] + WEIGHT_DECAY * weights[i]; });
  for_items(n, EACH(int i) { first[i] = FIRST_MOMENT(first[i], decayed[i]); });
  for_items(n, EACH(int i) { second[i] = SECOND_MOMENT(second[i], decayed[i]); });
  for_items(n, EACH(int i) { step[i] = bench::adam_step(first[i], second[i]); });
  for_items(n, EACH(int i) { weights[i] -= step[i]; });
}

void clipped_sgd(const float* scaled, float* weights, float* velocity, float* gradient, float* clipped,
                 double* squared_norm, int n) {
  for_items(n, EACH(int i) { gradient[i] = scaled[i] * (1 / LOSS_SCALE); });
  dot_product(gradient, gradient, squared_norm, n);
  for_items(n, EACH(int i) { clipped[i] = gradient[i] * bench::clipping(*squared_norm); });
  for_items(n, EACH(int i) { velocity[i] = MOMENTUM * velocity[i] + clipped[i]; });
  for_items(n, EACH(int i) { weights[i] -= LEARNING_RATE * velocity[i]; });
}

}  // namespace

/// Queues the stages on the default stream.
extern "C" void ENTRY(int id, void* const* arrays, int n) {
  switch (id) { FOR_EACH_PIPELINE(CALL_KERNEL) }
}
