// Launches with one result for each row.
#pragma once

#include <cstddef>

#include "dotcompute/detail/query/sort.hpp"

namespace dc::algorithms::detail {

using namespace dc::detail;

template <class Visit>
void each_row(const Device& device, std::size_t rows, const Visit& visit) {
  const query::Tiles tiles = query::Tiles::on(device, rows, 1);
  query::for_tiles(device, tiles.count(), [=](std::size_t tile) {
    for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) visit(row);
  });
}

/// A new buffer of `value_of(row)`.
template <class ValueOf>
auto tabulate(const Device& device, std::size_t rows, const ValueOf& value_of) {
  auto values = unfilled<decltype(value_of(rows))>(rows);
  each_row(device, rows, [=](std::size_t row) { query::store(values[row], value_of(row)); });
  query::await(values);
  return values;
}

/// A new buffer of the values at `rows`.
template <class T>
Buffer<T> gathered(const Device& device, const Buffer<T>& values, const query::RowOrder& rows) {
  return tabulate(device, rows.size(), [=](std::size_t at) { return values[rows[at]]; });
}

/// Unlike `Buffer::copy_from`, this leaves both on the device.
template <class T>
void copy(const Device& device, const Buffer<T>& source, const Buffer<T>& target) {
  each_row(device, source.size(), [=](std::size_t row) { query::store(target[row], source[row]); });
  query::await(target);
}

}  // namespace dc::algorithms::detail
