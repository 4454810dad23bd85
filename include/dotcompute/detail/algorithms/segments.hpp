// Segments as a mark on each row. All later work is by rows, so its cost does not depend on how long the segments are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "dotcompute/detail/algorithms/checks.hpp"
#include "dotcompute/detail/algorithms/rows.hpp"
#include "dotcompute/detail/query/scan.hpp"

namespace dc::algorithms::detail {

/// One segment of all the rows.
struct Whole {
  std::size_t rows;

  [[nodiscard]] static bool starts_at(std::size_t row) { return row == 0; }
  [[nodiscard]] bool ends_at(std::size_t row) const { return row + 1 == rows; }
};

struct Segments {
  /// At the last row of a segment, one more than its number. Elsewhere 0.
  Buffer<std::uint32_t> marks;

  [[nodiscard]] bool starts_at(std::size_t row) const { return row == 0 || ends_at(row - 1); }
  [[nodiscard]] bool ends_at(std::size_t row) const { return marks[row] != 0; }
};

/// Throws unless the offsets cut `rows` into segments, and names the first that is wrong.
template <Integer Offset>
Segments segments_of(const Device& device, const Buffer<Offset>& offsets, std::size_t rows) {
  if (offsets.empty()) throw_no_offsets();
  query::check_numbering(rows, "a segmented algorithm");
  query::check_numbering(offsets.size(), "a buffer of offsets");
  const Buffer<std::uint32_t> marks(rows);
  const Buffer<std::uint32_t> from_end(1);  // Of the first bad offset.
  each_row(device, offsets.size(), [=](std::size_t index) {
    // A negative offset becomes one that is past the rows.
    const auto offset = static_cast<std::size_t>(offsets[index]);
    const auto least = index == 0 ? 0 : static_cast<std::size_t>(offsets[index - 1]);
    if (offset < least || offset > (index == 0 ? 0 : rows) || (index + 1 == offsets.size() && offset != rows)) {
      atomic_max(from_end[0], static_cast<std::uint32_t>(offsets.size() - index));
    } else if (offset != least) {
      // Bad offsets elsewhere can make two segments end here.
      atomic_store(marks[offset - 1], static_cast<std::uint32_t>(index));
    }
  });
  if (const std::size_t index = offsets.size() - from_end.read()[0]; index != offsets.size())
    throw_bad_offset(index, std::to_string(offsets.slice(index, 1).read()[0]), rows);
  return {marks};
}

struct LatestMark {
  static void merge(std::uint32_t& into, std::uint32_t other) { into = other != 0 ? other : into; }
};

/// The number of each row's segment, from a scan that carries the marks backwards.
template <Integer Offset>
Buffer<std::uint32_t> segment_numbers(const Device& device, const Buffer<Offset>& offsets, std::size_t rows) {
  const Buffer<std::uint32_t> marks = segments_of(device, offsets, rows).marks;
  auto numbers = unfilled<std::uint32_t>(rows);
  query::scan_into(
      device, rows, numbers, [=](std::size_t back) { return marks[rows - 1 - back]; }, LatestMark{},
      [=](const auto& target, std::size_t back, std::uint32_t mark) { target[rows - 1 - back] = mark - 1; });
  return numbers;
}

/// Calls `write(target, row, total)` with the reducer's state for the row's segment, up to and with the row.
template <class T, class Cuts, class Reducer, class Target, class Write>
void scan_segments(const Device& device, const Buffer<T>& values, const Cuts& segments, const Reducer& reducer,
                   const Buffer<Target>& target, const Write& write) {
  using State = typename query::Segmented<Reducer>::State;
  query::scan_into(
      device, values.size(), target,
      [=](std::size_t row) { return State{segments.starts_at(row), reducer.lift(values[row])}; },
      query::Segmented<Reducer>{reducer},
      [=](const auto& into, std::size_t row, const State& state) { write(into, row, state.total); });
}

}  // namespace dc::algorithms::detail
