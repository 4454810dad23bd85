// How kernels walk a pipe. A tile is a run of rows that one item takes in order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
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
  return detail::add_flag < Flags | abi::query > (kernel);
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

/// About what a core's own cache holds.
inline constexpr std::size_t near_bytes = std::size_t{1} << 20U;

inline constexpr std::size_t batch_rows = 256;
using BatchRows = std::array<std::size_t, batch_rows>;

/// Some rows for `sift`: `count` from `first` on, or else in `list`.
template <bool IsRange>
struct Batch {
  BatchRows& list;
  std::size_t first;
  std::size_t count;

  void each(const auto& visit) const {
    for (std::size_t i = 0; i < std::min(count, batch_rows); ++i) visit(IsRange ? first + i : list[i]);
  }

  /// Adds the rows from `start` on whose bits are set.
  void add(std::size_t start, std::uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) list[count++ % batch_rows] = start + std::countr_zero(bits);
  }

  [[nodiscard]] Batch<false> keep(const auto& passes) const {
    Batch<false> kept{list, 0, 0};
    if constexpr (IsRange) {
      // No turn of this loop depends on another, so it can be vectorised. A product gathers eight answers as bits.
      std::array<std::uint64_t, batch_rows / 8> answers{};
      auto* bytes = reinterpret_cast<unsigned char*>(answers.data());
      for (std::size_t i = 0; i < std::min(count, batch_rows); ++i) bytes[i] = passes(first + i) ? 1 : 0;
      for (std::size_t word = 0; word < batch_rows / 64; ++word) {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < 8; ++i) bits |= (answers[(8 * word) + i] * 0x0102'0408'1020'4080 >> 56U) << (8 * i);
        kept.add(first + (64 * word), bits);
      }
    } else {
      each([&](std::size_t row) {
        list[kept.count % batch_rows] = row;
        kept.count += passes(row) ? 1 : 0;
      });
    }
    return kept;
  }
};

/// Calls `visit(row)` in order for the rows that sifting leaves, while `goes_on()` says so after each batch.
template <class Pipe>
void each_sifted(const Pipe& pipe, std::size_t begin, std::size_t end, const auto& visit, const auto& goes_on) {
  BatchRows list;
  for (; begin < end; begin += batch_rows) {
    pipe.sift(Batch<true>{list, begin, end - begin}).each(visit);
    if (!goes_on()) return;
  }
}

}  // namespace dc::query
