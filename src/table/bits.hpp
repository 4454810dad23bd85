// Columns of bits on the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dotcompute/columns/nullable.hpp"

namespace dc::table {

/// With no rows, every bit reads as set, as `Nullable::present` has it.
class HostBits {
 public:
  explicit HostBits(const Bits& bits);

  bool operator[](std::size_t row) const {
    return rows_ == 0 || ((bytes_.data()[(first_ + row) / 8] >> ((first_ + row) % 8)) & 1U) != 0;
  }
  [[nodiscard]] std::size_t count_clear() const;

 private:
  HostView<const std::uint8_t> bytes_;
  std::size_t first_;
  std::size_t rows_;
};

Bits pack_bits(std::span<const bool> values);

/// Calls `bit(row)` for each row in order.
template <class Function>
Bits make_bits(std::size_t rows, Function bit) {
  const Buffer<std::uint8_t> bytes((rows + 7) / 8);
  const HostView<std::uint8_t> view = bytes.write();
  for (std::size_t row = 0; row < rows; ++row) view.data()[row / 8] |= (bit(row) ? 1U : 0U) << (row % 8);
  return {bytes, 0, rows};
}

}  // namespace dc::table
