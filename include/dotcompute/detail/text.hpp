// How a string is kept between launches, where a pointer cannot be.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dotcompute/detail/builtins.hpp"

namespace dc::detail {

template <class Word>
std::uint64_t load_bytes(const char* bytes) {
  Word word;
  __builtin_memcpy(&word, bytes, sizeof(word));
  return word;
}

/// For each size of a short string, the bits that its bytes take in a `Text`.
inline constexpr auto text_masks = [] {
  std::array<std::array<std::uint64_t, 2>, 16> masks{};
  for (std::size_t size = 1; size <= 12; ++size) {
    masks[size] = masks[size - 1];
    masks[size][(size + 3) / 8] |= std::uint64_t{0xff} << (8 * ((size + 3) % 8));
  }
  return masks;
}();

/// Arrow's string view. A short string lies in it, padded with zeros, and a long one in a heap of bytes.
struct Text {
  static constexpr std::size_t most_inside = 12;
  static constexpr std::size_t most_bytes = INT32_MAX;
  /// Arrow addresses a string by a buffer and a 31-bit offset. Buffer `n` is the heap from byte `n << buffer_bits` on.
  static constexpr unsigned buffer_bits = 30;

  std::uint64_t head;  ///< The size, then the first four bytes.
  std::uint64_t tail;  ///< The next eight, or the buffer and then the offset.

  static Text of_short(std::string_view text) {
    const std::uint64_t size = text.size();
    auto [low, high] = dc_peek(text.data());
    if (low == 0) [[unlikely]] {
      high = 0;
      for (std::size_t at = size; at-- != 0;) {
        high = (high << 8U) | (low >> 56U);
        low = (low << 8U) | static_cast<unsigned char>(text.data()[at]);
      }
    }
    const auto& [head_mask, tail_mask] = text_masks[size % text_masks.size()];
    return {size | ((low << 32U) & head_mask), ((low >> 32U) | (high << 32U)) & tail_mask};
  }

  static Text of_long(std::string_view text, std::uint64_t position) {
    const char* start = text.data();
    return {text.size() | (load_bytes<std::uint32_t>(start) << 32U), tail_for(position)};
  }

  static std::uint64_t tail_for(std::uint64_t position) {
    return (position >> buffer_bits) | ((position & ((1U << buffer_bits) - 1)) << 32U);
  }

  [[nodiscard]] std::size_t size() const { return static_cast<std::uint32_t>(head); }
  [[nodiscard]] bool is_long() const { return size() > most_inside; }
  [[nodiscard]] std::uint64_t position() const { return ((tail & UINT32_MAX) << buffer_bits) + (tail >> 32U); }

  /// A short one's view points into this object.
  [[nodiscard]] std::string_view view(const char* heap) const {
    return {is_long() ? heap + position() : reinterpret_cast<const char*>(this) + 4, size()};
  }
};

}  // namespace dc::detail
