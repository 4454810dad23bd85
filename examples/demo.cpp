#include "demo.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <dotcompute/dotcompute.hpp>
#include <span>
#include <stdexcept>

namespace {

using Colour = std::array<std::uint8_t, 3>;

// Two ordinary functions. Nothing in them knows about devices.

Colour mandelbrot_colour(int col, int row, int width, int height) {
  constexpr int most_steps = 400;
  const float scale = 3.2F / static_cast<float>(width);
  const float cx = static_cast<float>(col) * scale - 2.25F;
  const float cy = static_cast<float>(2 * row - height) * scale / 2;
  float x = cx;
  float y = cy;
  int steps = 0;
  for (; steps < most_steps && x * x + y * y <= 256; ++steps) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  if (steps == most_steps) return {};
  const float depth = std::log(static_cast<float>(steps + 4) - std::log2(std::log2(x * x + y * y)));
  const auto shade = [=](float phase) { return static_cast<std::uint8_t>(128 + 127 * std::cos(2.2F * depth + phase)); };
  return {shade(1.6F), shade(2.4F), shade(3.2F)};
}

/// An unsharp mask: a byte moves away from the 5 x 5 blur of its channel. `pitch` is the bytes in a row.
std::uint8_t sharpened(std::span<const std::uint8_t> in, int x, int y, int pitch, int height, int channels) {
  constexpr std::array weights{1, 4, 6, 4, 1};
  int blur = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    const int row = std::clamp(y + dy, 0, height - 1) * pitch;
    for (int dx = -2; dx <= 2; ++dx) {
      const int other = x + dx * channels;
      blur += weights[dy + 2] * weights[dx + 2] * (other >= 0 && other < pitch ? in[row + other] : in[row + x]);
    }
  }
  return static_cast<std::uint8_t>(std::clamp(3 * in[y * pitch + x] - (blur + 64) / 128, 0, 255));
}

template <class Work>
double best_milliseconds(int runs, Work work) {
  double best = 1e9;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// Runs `kernel(x, y)` on the device and `plain(x, y)` in a loop.
template <class Kernel, class Plain>
void time_both(const char* name, const dc::Device& device, int width, int height, Kernel kernel, Plain plain) {
  const double ours = best_milliseconds(5, [&] {
    device.for_each({width, height}, kernel);
    device.wait();
  });
  const double loop = best_milliseconds(2, [&] {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) plain(x, y);
    }
  });
  std::printf("%-11s %8.2f ms on %s, %8.2f ms in a plain loop: %.1fx\n", name, ours, device.id().c_str(), loop,
              loop / ours);
}

template <class T>
std::vector<std::uint8_t> bytes_of(std::span<const T> values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size_bytes()};
}

void compare(const Picture& picture, std::span<const std::uint8_t> expected, int tolerance, double least_percent) {
  std::size_t close = 0;
  for (std::size_t i = 0; i < expected.size(); ++i)
    close += std::abs(picture.bytes[i] - expected[i]) <= tolerance ? 1 : 0;
  const double percent = 100 * static_cast<double>(close) / static_cast<double>(expected.size());
  std::printf("%-11s %d x %d pixels; %.2f%% of the bytes %s the loop's\n", "", picture.width, picture.height, percent,
              tolerance == 0 ? "equal" : "are within rounding of");
  if (percent < least_percent) throw std::runtime_error("the device's picture differs from the plain loop's");
}

}  // namespace

Picture draw_mandelbrot(const dc::Device& device) {
  constexpr int width = 1600;
  constexpr int height = 1200;
  const dc::Buffer<Colour> pixels(width * height);
  std::vector<Colour> expected(pixels.size());
  time_both(
      "Mandelbrot", device, width, height,
      [=](int col, int row) { pixels[row * width + col] = mandelbrot_colour(col, row, width, height); },
      [&](int col, int row) { expected[row * width + col] = mandelbrot_colour(col, row, width, height); });

  Picture picture{width, height, 3, bytes_of<Colour>(pixels.read())};
  // Devices fuse multiplies and adds, and at the edge of the set one rounding changes a pixel entirely.
  compare(picture, bytes_of<Colour>(expected), 1, 99);
  return picture;
}

Picture sharpen(const dc::Device& device, const Picture& picture) {
  const int channels = picture.channels;
  const int pitch = picture.width * channels;
  const int height = picture.height;
  const dc::Buffer<std::uint8_t> in(picture.bytes);
  const dc::Buffer<std::uint8_t> out(in.size());
  std::vector<std::uint8_t> expected(in.size());
  time_both(
      "Sharpen", device, pitch, height,
      [=](int x, int y) { out[y * pitch + x] = sharpened(in, x, y, pitch, height, channels); },
      [&](int x, int y) { expected[y * pitch + x] = sharpened(picture.bytes, x, y, pitch, height, channels); });

  Picture result{picture.width, height, channels, out.to_vector()};
  compare(result, expected, 0, 100);
  return result;
}
