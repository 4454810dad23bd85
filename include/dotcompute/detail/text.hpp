// How a string is kept between launches, where a pointer cannot be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace dc::detail {

template <class Word>
std::uint64_t load_bytes(const char* bytes) {
  Word word;
  __builtin_memcpy(&word, bytes, sizeof(word));
  return word;
}

/// Arrow's string view. A short string lies in it, padded with zeros, and a long one in a heap of bytes.
struct Text {
  static constexpr std::size_t most_inside = 12;
  static constexpr std::size_t most_bytes = INT32_MAX;
  /// Arrow addresses a string by a buffer and a 31-bit offset. Buffer `n` is the heap from byte `n << buffer_bits` on.
  static constexpr unsigned buffer_bits = 30;

  std::uint64_t head;  ///< The size, then the first four bytes.
  std::uint64_t tail;  ///< The next eight, or the buffer and then the offset.

  /// Overlapping reads cover every size without a loop, and never pass the string's end.
  static Text of_short(std::string_view text) {
    const char* bytes = text.data();
    const std::uint64_t size = text.size();
    if (size >= 4) {
      const std::uint64_t head = size | (load_bytes<std::uint32_t>(bytes) << 32U);
      if (size >= 8) return {head, load_bytes<std::uint64_t>(bytes + size - 8) >> (8 * (12 - size))};
      return {head, load_bytes<std::uint32_t>(bytes + size - 4) >> (8 * (8 - size))};
    }
    const auto placed = [&](std::uint64_t at) { return load_bytes<std::uint8_t>(bytes + at) << (32 + (8 * at)); };
    if (size == 1) return {size | placed(0), 0};
    return {size == 0 ? 0 : size | placed(0) | placed(1) | placed(size - 1), 0};
  }

  static Text of_long(std::string_view text, std::uint64_t position) {
    return {text.size() | (load_bytes<std::uint32_t>(text.data()) << 32U), tail_for(position)};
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
