#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "dotcompute/buffer.hpp"

namespace dc {

namespace detail {

/// Packs eight bytes that are each 0 or 1. The product has them as its top bits.
constexpr std::uint8_t bits_of_bytes(std::uint64_t bytes) { return bytes * 0x0102'0408'1020'4080 >> 56U; }

}  // namespace detail

/// A column of `bool` as Arrow packs it: eight to a byte, lowest bit first.
struct Bits {
  using value_type = bool;

  Buffer<std::uint8_t> bytes;
  std::size_t first = 0;  ///< The bit of row 0.
  std::size_t rows = 0;

  [[nodiscard]] std::size_t size() const { return rows; }
  [[nodiscard]] Bits slice(std::size_t offset, std::size_t count) const {
    if (offset > size() || count > size() - offset) detail::throw_bad_slice(offset, count, size());
    const std::size_t start = first + offset;
    return {bytes.slice(start / 8, count == 0 ? 0 : ((start % 8) + count + 7) / 8), start % 8, count};
  }

  /// In a kernel.
  bool operator[](std::size_t row) const { return ((bytes[(first + row) / 8] >> ((first + row) % 8)) & 1U) != 0; }
};

/// Any column, with nulls.
template <class Column>
struct Nullable {
  using value_type = std::optional<typename Column::value_type>;

  Column values;
  Bits present{};  ///< With no rows, no value is null.

  [[nodiscard]] std::size_t size() const { return values.size(); }
  [[nodiscard]] Nullable slice(std::size_t offset, std::size_t count) const {
    return {values.slice(offset, count), present.size() == 0 ? Bits() : present.slice(offset, count)};
  }

  /// In a kernel.
  value_type operator[](std::size_t row) const {
    if (present.size() != 0 && !present[row]) return std::nullopt;
    return values[row];
  }
};

template <class Column>
Nullable(Column, Bits) -> Nullable<Column>;

}  // namespace dc
