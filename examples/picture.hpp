#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Rows from the top, with `channels` bytes a pixel: grey or RGB, and perhaps alpha.
struct Picture {
  int width;
  int height;
  int channels;
  std::vector<std::uint8_t> bytes;
};

// Both throw `std::runtime_error`.
Picture read_picture(const std::string& path);
void write_png(const Picture& picture, const std::string& path);
