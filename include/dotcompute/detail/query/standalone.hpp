// A slice of a buffer takes the whole buffer's room on a device. Made `standalone`, it takes only its own: `bytes_of`.
// Heaps and dictionaries stay whole, and are not counted.
#pragma once

#include <cstddef>
#include <memory>

#include "dotcompute/borrow.hpp"
#include "dotcompute/columns.hpp"
#include "dotcompute/detail/query/stored.hpp"

namespace dc::query {

template <class Column>
Column standalone(const Column& column) {
  return column;
}
template <class Column>
std::size_t bytes_of(const Column& /*column*/) {
  return 0;
}

template <class T>
Buffer<T> standalone(const Buffer<T>& column) {
  const auto view = std::make_shared<const HostView<const T>>(column.read());
  return borrow(std::span<const T>(view->data(), view->size()), view);
}
template <class T>
std::size_t bytes_of(const Buffer<T>& column) {
  return column.size() * sizeof(T);
}

template <class T>
Cells<T> standalone(const Cells<T>& column) {
  return {standalone(column.cells), column.heap};
}
template <class T>
std::size_t bytes_of(const Cells<T>& column) {
  return bytes_of(column.cells);
}

template <int Scale>
Decimals<Scale> standalone(const Decimals<Scale>& column) {
  return {standalone(column.words), column.stride};
}
template <int Scale>
std::size_t bytes_of(const Decimals<Scale>& column) {
  return bytes_of(column.words);
}

Strings standalone(const Strings& column);
std::size_t bytes_of(const Strings& column);

inline Bits standalone(const Bits& column) { return {standalone(column.bytes), column.first, column.rows}; }
inline std::size_t bytes_of(const Bits& column) { return bytes_of(column.bytes); }

template <class Column>
Nullable<Column> standalone(const Nullable<Column>& column) {
  return {standalone(column.values), standalone(column.present)};
}
template <class Column>
std::size_t bytes_of(const Nullable<Column>& column) {
  return bytes_of(column.values) + bytes_of(column.present);
}

}  // namespace dc::query
