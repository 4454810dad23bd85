// Small matrix products that a warp computes together, on tensor cores where there are any. docs/low-level.md is the
// manual.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <type_traits>

#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/detail/index.hpp"
#include "dotcompute/half.hpp"
#include "dotcompute/item.hpp"

namespace dc {

/// A warp is this many adjacent items of a group, with x varying fastest, on every device.
inline constexpr std::size_t warp_size = abi::warp_items;

/// Where a matrix lies in memory: element (row, column) is at `offset + row * row_stride + column * column_stride`.
struct MatrixLayout {
  std::size_t offset;
  std::size_t row_stride;
  std::size_t column_stride = 1;
};

namespace detail {

enum class MatrixRole : std::uint8_t { a, b, c };

/// One item's share of a matrix that its warp holds.
template <class T, MatrixRole Role>
struct Fragment {
  static_assert(Role == MatrixRole::c || std::is_same_v<T, f16> || std::is_same_v<T, bf16>,
                "the inputs of a matrix product are dc::f16 or dc::bf16");

  static constexpr std::size_t rows = 16;
  static constexpr std::size_t columns = Role == MatrixRole::a ? 16 : 8;

  /// `row` and `column` say which elements these are.
  std::array<T, rows * columns / warp_size> values{};

  [[nodiscard]] static std::size_t row(const Item& item, std::size_t i) {
    return Role == MatrixRole::b ? along(item, i, i / 2) : across(item, i / 2 % 2);
  }
  [[nodiscard]] static std::size_t column(const Item& item, std::size_t i) {
    return Role == MatrixRole::b ? across(item, 0) : along(item, i, i / 4);
  }

  /// Reads the item's elements from a buffer, a span or an array, and converts them to `T`.
  template <class Memory>
  void load(const Item& item, const Memory& memory, MatrixLayout layout,
            std::source_location place = std::source_location::current()) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(element(item, memory, layout, i, place));
  }

  template <class Memory>
  void store(const Item& item, Memory&& memory, MatrixLayout layout,  // NOLINT(*-missing-std-forward): it is indexed.
             std::source_location place = std::source_location::current()) const {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < values.size(); ++i) element(item, memory, layout, i, place) = values[i];
  }

 private:
  static std::size_t lane(const Item& item) {
    return ((((item.local.z * item.group_size.y) + item.local.y) * item.group_size.x) + item.local.x) % warp_size;
  }

  // A matrix is made of blocks of 8 x 8. Four adjacent items hold one line of each, two elements an item.
  static std::size_t across(const Item& item, std::size_t block) { return (8 * block) + (lane(item) / 4); }
  static std::size_t along(const Item& item, std::size_t i, std::size_t block) {
    return (8 * block) + (lane(item) % 4 * 2) + (i % 2);
  }

  template <class Memory>
  static auto& element(const Item& item, Memory& memory, MatrixLayout layout, std::size_t i,
                       std::source_location place) {
    const std::size_t index =
        layout.offset + (row(item, i) * layout.row_stride) + (column(item, i) * layout.column_stride);
    check_index({index, place}, memory.size(), "element of a matrix");
    return memory.data()[index];
  }
};

}  // namespace detail

/// 16 x 16.
template <class T>
using MatrixA = detail::Fragment<T, detail::MatrixRole::a>;
/// 16 x 8.
template <class T>
using MatrixB = detail::Fragment<T, detail::MatrixRole::b>;
/// 16 x 8. Like the others, it starts as zeros.
using MatrixC = detail::Fragment<float, detail::MatrixRole::c>;

/// `a * b + c`, with the products added in any order. It faults unless all items of the warp call it together.
template <class T>
[[nodiscard]] MatrixC multiply_add(const Item& /*item*/, const MatrixA<T>& a, const MatrixB<T>& b, const MatrixC& c,
                                   std::source_location place = std::source_location::current()) {
  const auto word = [](const auto& matrix, std::size_t i) {
    return matrix.values[2 * i].bits() | (std::uint32_t{matrix.values[(2 * i) + 1].bits()} << 16U);
  };
  const abi::FourFloats sums =
      dc_mma(std::is_same_v<T, bf16>, word(a, 0), word(a, 1), word(a, 2), word(a, 3), word(b, 0), word(b, 1),
             c.values[0], c.values[1], c.values[2], c.values[3], place.file_name(), place.line());
  return {{sums[0], sums[1], sums[2], sums[3]}};
}

}  // namespace dc
