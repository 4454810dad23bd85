// The arithmetic of one element that needs more than a macro, shared by our pipelines and the CUDA peer.
#pragma once

#include "../formulas.hpp"
#include "pipelines/constants.h"

namespace bench {

/// The neighbours of a pixel in an n x n image, whose edge repeats.
FORMULA auto around(const auto& image, int x, int y, int n) {
  return [&image, x, y, n](int dx, int dy) {
    const int col = dx == 0 ? x : std::clamp(x + dx, 0, n - 1);
    const int row = dy == 0 ? y : std::clamp(y + dy, 0, n - 1);
    return image[row * n + col];
  };
}

FORMULA float magnitude(float x, float y) { return std::sqrt(x * x + y * y); }

FORMULA float vignette(int x, int y, int n) {
  const float step = 1 / static_cast<float>(n);
  const float dx = static_cast<float>(x) * step - 0.5F;
  const float dy = static_cast<float>(y) * step - 0.5F;
  return VIGNETTE(dx, dy);
}

FORMULA std::uint8_t to_byte(float level) { return static_cast<std::uint8_t>(std::clamp(level * 256, 0.0F, 255.0F)); }

FORMULA float oscillator_phase(std::uint32_t sample) {
  return PHASE_TO_RADIANS * static_cast<float>(static_cast<std::int32_t>(sample * PHASE_STEP));
}

FORMULA float ratio(double above, double below) { return static_cast<float>(above) / static_cast<float>(below); }

FORMULA float adam_step(float first, float second) {
  return LEARNING_RATE * FIRST_CORRECTION * first / (std::sqrt(SECOND_CORRECTION * second) + EPSILON);
}

FORMULA float clipping(double squared_norm) {
  return std::min(1.0F, GREATEST_NORM / (std::sqrt(static_cast<float>(squared_norm)) + EPSILON));
}

}  // namespace bench
