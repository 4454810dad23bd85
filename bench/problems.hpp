#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/kernels.hpp"

namespace bench {

/// One of a problem's buffers, without its type.
struct Array {
  /// The buffer's own host memory, which the CPU peers work in too. It lasts until our next launch.
  std::function<std::span<std::byte>()> bytes;
  /// Empty for an input.
  std::function<std::vector<float>()> result;
};

struct Problem {
  KernelId id = kernel_count;
  int n = 0;
  std::vector<Array> arrays;
  std::function<void(const dc::Device&, Math)> launch;
};

enum Trait : std::uint8_t {
  streaming = 1U << 0U,      ///< It is limited by memory, so it is also compared with a copy.
  compute_bound = 1U << 1U,  ///< It is also run on one thread, beside the scalar loop.
  uses_math = 1U << 2U,      ///< Fast math matters, so it is also run that way.
  chaotic = 1U << 3U,        ///< Rounding may change a few of its results entirely.
};

struct Benchmark {
  std::string_view name;
  KernelId id;
  void (*set_up)(Problem&);
  unsigned traits;
  int small_n;
  int large_n;
  int gpu_large_n;
};

std::span<const Benchmark> benchmarks();

}  // namespace bench
