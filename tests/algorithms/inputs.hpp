// Seeded inputs of awkward sizes, cut into segments in several ways.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "on_device.hpp"

inline constexpr std::array<std::size_t, 7> sizes{0, 1, 2, 17, 257, 8193, 70'001};

inline std::uint32_t word(std::mt19937& random) { return static_cast<std::uint32_t>(random()); }

struct Input {
  std::size_t size;
  std::vector<int> offsets;

  static Input whole(std::size_t size) { return {size, {0, static_cast<int>(size)}}; }

  /// Cut at random places, which may be the same.
  static Input with_cuts(std::size_t size, std::size_t cuts) {
    Input input = whole(size);
    std::mt19937 random(cuts);
    for (std::size_t i = 0; i < cuts; ++i) input.offsets.push_back(static_cast<int>(random() % (size + 1)));
    std::ranges::sort(input.offsets);
    return input;
  }

  [[nodiscard]] bool is_whole() const { return offsets.size() == 2; }

  /// The size is the seed.
  [[nodiscard]] auto draw(const auto& make) const {
    std::mt19937 random(size);
    std::vector<decltype(make(random))> values(size);
    std::ranges::generate(values, [&] { return make(random); });
    return values;
  }

  template <class T>
  [[nodiscard]] std::vector<std::vector<T>> cut(const std::vector<T>& values) const {
    std::vector<std::vector<T>> segments;
    for (std::size_t i = 1; i < offsets.size(); ++i)
      segments.emplace_back(values.begin() + offsets[i - 1], values.begin() + offsets[i]);
    return segments;
  }
};

/// For each size: one segment, a few long ones, and many that are tiny or empty. Then no segments at all.
void each_input(const auto& check) {
  for (const std::size_t size : sizes) {
    for (const std::size_t cuts : {std::size_t{0}, std::size_t{3}, (size / 2) + 5}) {
      SCOPED_TRACE(testing::Message() << size << " values, " << cuts << " cuts");
      check(Input::with_cuts(size, cuts));
    }
  }
  check(Input{0, {0}});
}
