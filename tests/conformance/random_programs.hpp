// What the kernels that write_programs.cpp makes up are written against.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <dotcompute/dotcompute.hpp>
#include <span>

namespace dc::test {

struct RandomData {
  Buffer<std::int32_t> words;
  Buffer<std::uint8_t> bytes;
  Buffer<std::int16_t> shorts;
  Buffer<std::uint32_t> out;   ///< Four for each item.
  Buffer<std::uint32_t> sums;  ///< Eight, which items add to.
  std::int32_t a;
  std::uint32_t b;
};

struct RandomProgram {
  unsigned seed;
  bool is_grid;
  /// A `for_each` takes the group size for its extent.
  void (*launch)(const Device& device, const RandomData& data, const Grid& grid);
};

std::span<const RandomProgram> random_programs();

}  // namespace dc::test
