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
  /// Empty unless the array is a result.
  std::function<std::vector<float>()> result{};
  /// Puts a result back to how it was before the first run.
  std::function<void()> reset{};
};

struct Problem {
  int id = kernel_count;  ///< A `KernelId` or a `PipelineId`.
  int n = 0;
  std::vector<Array> arrays{};
  // A kernel has the first of these, and a pipeline the second.
  std::function<void(const dc::Stream&, Math)> launch{};
  std::function<void(dc::Stream&)> pipeline{};
};

enum Trait : std::uint8_t {
  streaming = 1U << 0U,      ///< It is limited by memory, so it is also compared with a copy.
  compute_bound = 1U << 1U,  ///< It is also run on one thread, beside the scalar loop.
  uses_math = 1U << 2U,      ///< Fast math matters, so it is also run that way.
  chaotic = 1U << 3U,        ///< Rounding may change a few of its results entirely.
};

struct Benchmark {
  std::string_view name;
  int id;
  void (*set_up)(Problem&);
  unsigned traits;
  int small_n;
  int large_n;
  int gpu_large_n;
  /// Results may differ by this much of 1 plus their size.
  float tolerance = 1e-3F;
};

#define BENCHMARK(name) #name, id_##name, set_up_##name

/// The kernels, in the order of their ids.
std::span<const Benchmark> benchmarks();
std::span<const Benchmark> pipeline_benchmarks();

}  // namespace bench
