// How kernels walk a pipe. A tile is a run of rows that one item takes in order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "dotcompute/detail/query/pipes.hpp"
#include "dotcompute/device.hpp"

namespace dc::query {

/// The CPU's few threads each want a long loop. Other devices want many short ones, side by side.
inline bool has_threads(const Device& device) { return device.info().kind == DeviceKind::cpu; }

inline std::size_t group_items(const Device& device) {
  return std::min<std::size_t>(256, device.info().limits.group_items);
}

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a / b) + (a % b != 0 ? 1 : 0); }

struct Tiles {
  std::size_t rows;
  std::size_t size;

  /// They do not depend on the number of threads, so no result does.
  static Tiles on_threads(std::size_t rows, std::size_t least = 8192) {
    return {rows, std::max(least, batch_rows * divide_up(rows, batch_rows * 512))};
  }
  static Tiles on(const Device& device, std::size_t rows, std::size_t for_an_item) {
    return has_threads(device) ? on_threads(rows) : Tiles{rows, for_an_item};
  }

  [[nodiscard]] std::size_t count() const { return divide_up(rows, size); }
  [[nodiscard]] std::size_t begin(std::size_t tile) const { return tile * size; }
  [[nodiscard]] std::size_t end(std::size_t tile) const { return std::min((tile + 1) * size, rows); }
};

template <std::uint64_t Flags, class Kernel>
auto flagged(const Kernel& kernel) {
  return detail::add_flag<(Flags | abi::query)>(kernel);
}

/// Runs `kernel(n)` for each `n` below `count`, as scalar code. The CPU's threads take whole rows of a launch.
template <std::uint64_t Flags = 0, class Kernel>
void for_tiles(const Device& device, std::size_t count, const Kernel& kernel) {
  device.for_each(has_threads(device) ? Extent{1, count} : Extent{count},
                  flagged<(Flags | abi::serial)>([kernel](std::size_t x, std::size_t y) { kernel(x + y); }));
}

/// Waits for the launch that wrote `buffer`, and throws its fault. No launch may follow one that ran a user's lambda
/// without this, since it would meet unspecified values.
template <class T>
void await(const Buffer<T>& buffer) {
  if (!buffer.empty()) static_cast<void>(buffer.slice(0, 1).read());
}

}  // namespace dc::query
