// How kernels walk a pipe. A tile is a run of rows that one item takes in order.
#pragma once

#include <algorithm>
#include <array>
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
    return {rows, std::max(least, 64 * divide_up(rows, 64 * 512))};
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
  return detail::add_flag < Flags | abi::keeps_rows > (kernel);
}

/// Runs `kernel(n)` for each `n` below `count`, as scalar code. The CPU's threads take whole rows of a launch.
template <std::uint64_t Flags = 0, class Kernel>
void for_tiles(const Device& device, std::size_t count, const Kernel& kernel) {
  device.for_each(has_threads(device) ? Extent{1, count} : Extent{count},
                  flagged < Flags | abi::serial > ([kernel](std::size_t x, std::size_t y) { kernel(x + y); }));
}

/// Waits for the launch that wrote `buffer`, and throws its fault. No launch may follow one that ran a user's lambda
/// without this, since it would meet unspecified values.
template <class T>
void await(const Buffer<T>& buffer) {
  if (!buffer.empty()) static_cast<void>(buffer.slice(0, 1).read());
}

/// Calls `visit(row)` in order for the rows that pass the pipe's gates, until it returns false. Returns that row, or
/// `end`. Each gate thins out a batch of rows with no branch to mispredict, and with its cache misses side by side.
template <class Pipe, class Visit>
std::size_t each_passing(const Pipe& pipe, std::size_t begin, std::size_t end, const Visit& visit) {
  if constexpr (Pipe::gates == 0) {
    while (begin < end && visit(begin)) ++begin;
    return begin;
  } else {
    constexpr std::size_t batch = 512;
    std::array<std::size_t, batch> kept;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read.
    for (; begin < end; begin += batch) {
      std::size_t count = 0;
      const auto keep = [&](std::size_t row, bool passes) {
        kept[count % batch] = row;
        count += passes ? 1 : 0;
      };
      for (std::size_t row = begin; row < std::min(begin + batch, end); ++row) keep(row, pipe.template passes<0>(row));
      const auto thin = [&]<int Gate> {
        for (std::size_t i = 0, before = std::exchange(count, 0); i < before; ++i)
          keep(kept[i % batch], pipe.template passes<Gate>(kept[i % batch]));
      };
      with_indices<Pipe::gates - 1>([&]<std::size_t... I> { (..., thin.template operator()<I + 1>()); });
      for (std::size_t i = 0; i < count; ++i) {
        if (!visit(kept[i % batch])) return kept[i % batch];
      }
    }
    return end;
  }
}

}  // namespace dc::query
