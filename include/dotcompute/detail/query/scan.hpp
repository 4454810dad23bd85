// Running totals under any associative operation: one pass for each tile's total, and one that scans the tiles.
#pragma once

#include <cstddef>
#include <type_traits>

#include "dotcompute/detail/query/tiles.hpp"

namespace dc::query {

template <class State>
struct InPlace {
  Buffer<State> states;

  [[nodiscard]] State read(std::size_t row) const { return states[row]; }
  void write(std::size_t row, const State& state) const { store(states[row], state); }
  void await() const { query::await(states); }
};

/// `rows` has `read(row)`, which gives a state, `write(row, total so far)`, and `await()` for the host. `merger` has
/// `merge(into, other)`.
template <std::uint64_t Flags = 0, class Rows, class Merger>
void scan_rows(const Device& device, std::size_t count, const Rows& rows, const Merger& merger) {
  using State = decltype(rows.read(0));
  const Tiles tiles = Tiles::on(device, count, 16);
  const InPlace<State> totals{detail::unfilled<State>(std::max<std::size_t>(tiles.count(), 1) - 1)};
  if (tiles.count() > 1) {
    for_tiles<Flags>(device, tiles.count() - 1, [=](std::size_t tile) {
      State total = rows.read(tiles.begin(tile));
      for (std::size_t row = tiles.begin(tile) + 1; row < tiles.end(tile); ++row) merger.merge(total, rows.read(row));
      totals.write(tile, total);
    });
    totals.await();
    scan_rows<Flags>(device, tiles.count() - 1, totals, merger);
  }
  for_tiles<Flags>(device, tiles.count(), [=](std::size_t tile) {
    std::size_t row = tiles.begin(tile);
    State total = tile == 0 ? rows.read(row) : totals.read(tile - 1);
    if (tile == 0) rows.write(row++, total);
    for (; row < tiles.end(tile); ++row) {
      merger.merge(total, rows.read(row));
      rows.write(row, total);
    }
  });
  rows.await();
}

template <class Target, class Read, class Write>
struct ScanInto {
  Buffer<Target> target;
  Read read;
  Write put;

  void write(std::size_t row, const auto& state) const { put(target, row, state); }
  void await() const { query::await(target); }
};

/// `read(row)` gives a state, and `write(target, row, total so far)` stores what it likes.
template <std::uint64_t Flags = 0, class Target, class Read, class Merger, class Write>
void scan_into(const Device& device, std::size_t count, const Buffer<Target>& target, const Read& read,
               const Merger& merger, const Write& write) {
  scan_rows<Flags>(device, count, ScanInto<Target, Read, Write>{target, read, write}, merger);
}

/// Makes a scan begin again at each state that `starts`.
template <class Merger>
struct Segmented {
  struct State {
    bool starts;
    typename Merger::State total;
  };

  Merger merger;

  void merge(State& into, const State& other) const {
    if (other.starts) return store(into, other);
    merger.merge(into.total, other.total);
  }
};

}  // namespace dc::query
