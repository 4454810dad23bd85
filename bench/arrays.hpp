// Each of these makes a buffer and adds it to a problem's arrays, in the order in which the peers take them.
#pragma once

#include <cstring>

#include "problems.hpp"

namespace bench {

/// The next of a fixed, quick sequence from `low` up to `high`.
inline float draw(float low, float high) {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * (static_cast<float>(state >> 40U) * 0x1p-24F);
}

inline std::size_t square(int n) { return static_cast<std::size_t>(n) * n; }

template <class T>
dc::Buffer<T> add_array(Problem& problem, std::size_t count) {
  dc::Buffer<T> buffer(count);
  problem.arrays.push_back({.bytes = [=] { return std::as_writable_bytes(std::span<T>(buffer.write())); }});
  return buffer;
}

template <class Make>
auto input(Problem& problem, std::size_t count, Make make) {
  auto buffer = add_array<decltype(make())>(problem, count);
  std::ranges::generate(buffer.write(), make);
  return buffer;
}

inline Floats floats(Problem& problem, std::size_t count, float low = 0, float high = 1) {
  return input(problem, count, [=] { return draw(low, high); });
}

inline Bytes bytes(Problem& problem, std::size_t count) {
  return input(problem, count, [] { return static_cast<std::uint8_t>(draw(0, 256)); });
}

template <class T>
dc::Buffer<T> output(Problem& problem, std::size_t count) {
  auto buffer = add_array<T>(problem, count);
  problem.arrays.back().reset = [=] { std::ranges::fill(buffer.write(), T{}); };
  problem.arrays.back().result = [=] {
    const auto view = buffer.read();
    if constexpr (std::is_arithmetic_v<T>) {
      return std::vector<float>(view.begin(), view.end());
    } else {
      std::vector<float> fields(count * sizeof(T) / sizeof(float));
      std::memcpy(fields.data(), view.data(), count * sizeof(T));
      return fields;
    }
  };
  return buffer;
}

/// A result that is updated in place.
inline Floats state(Problem& problem, std::size_t count, float low, float high) {
  Floats buffer = output<float>(problem, count);
  std::ranges::generate(buffer.write(), [=] { return draw(low, high); });
  problem.arrays.back().reset = [buffer, start = buffer.to_vector()] {
    std::ranges::copy(start, buffer.write().begin());
  };
  return buffer;
}

/// Intermediates for the peers. Our pipelines declare their own.
template <class T = float>
void scratch(Problem& problem, int arrays, std::size_t count) {
  for (int i = 0; i < arrays; ++i) add_array<T>(problem, count);
}

}  // namespace bench
