#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/text.hpp"

namespace dc {

/// A shared handle to a column of strings in any of Arrow's layouts, plain or as a dictionary. A kernel may capture it.
class Strings {
 public:
  using value_type = std::string_view;

  /// What `Parts::index` holds. Each enumerator is the number of its words for one string.
  enum class Layout : std::uint8_t {
    offsets_32 = 1,  ///< Where each string starts in `bytes`, and then where the last one ends.
    offsets_64 = 2,
    views = 4,  ///< A `detail::Text` for each string, with `bytes` as the heap.
  };

  struct Parts {
    Layout layout = Layout::offsets_32;
    Buffer<std::uint32_t> index{};
    Buffer<char> bytes{};
    std::uint64_t origin = 0;  ///< The offset that stands for `bytes[0]`. Views have none.
    bool is_dictionary = false;
    Buffer<std::int32_t> codes{};  ///< In a dictionary, which string each row has.
  };

  Strings() = default;
  explicit Strings(Parts parts) : parts_(std::move(parts)) {}

  /// These copy the text.
  explicit Strings(std::span<const std::string_view> strings);
  Strings(std::initializer_list<std::string_view> strings) : Strings(std::span(strings)) {}
  template <std::ranges::forward_range R>
    requires std::convertible_to<std::ranges::range_value_t<R>, std::string_view> &&
             std::is_lvalue_reference_v<std::ranges::range_reference_t<const R>>
  explicit Strings(const R& strings) {
    const std::vector<std::string_view> views(std::ranges::begin(strings), std::ranges::end(strings));
    *this = Strings(std::span(views));
  }

  /// Row `i` is `values[codes[i]]`. It shares both.
  [[nodiscard]] static Strings dictionary(const Buffer<std::int32_t>& codes, const Strings& values);

  [[nodiscard]] std::size_t size() const {
    if (parts_.is_dictionary) return parts_.codes.size();
    const std::size_t entries = parts_.index.size() / static_cast<std::size_t>(parts_.layout);
    return parts_.layout == Layout::views || entries == 0 ? entries : entries - 1;
  }
  [[nodiscard]] const Parts& parts() const { return parts_; }

  // On the host.
  [[nodiscard]] Strings slice(std::size_t offset, std::size_t count) const;
  [[nodiscard]] std::vector<std::string> to_vector() const;
  /// The two halves of a dictionary, which they share. Both throw for plain strings.
  [[nodiscard]] Buffer<std::int32_t> codes() const;
  [[nodiscard]] Strings values() const;

  /// In a kernel.
  std::string_view operator[](std::size_t row) const {
    const std::size_t entry = parts_.is_dictionary ? static_cast<std::size_t>(parts_.codes.data()[row]) : row;
    return decode(parts_.index.data(), parts_.bytes.data(), entry);
  }

 private:
  [[nodiscard]] std::string_view decode(const std::uint32_t* index, const char* bytes, std::size_t entry) const {
    if (parts_.layout == Layout::views) {
      const auto word = [&](std::size_t i) { return std::uint64_t{index[(4 * entry) + i]}; };
      if (word(0) <= detail::Text::most_inside)
        return {reinterpret_cast<const char*>(index + (4 * entry) + 1), word(0)};
      return {bytes + detail::Text{0, word(2) | (word(3) << 32U)}.position(), word(0)};
    }
    if (parts_.layout == Layout::offsets_32)
      return {bytes + (index[entry] - static_cast<std::uint32_t>(parts_.origin)), index[entry + 1] - index[entry]};
    const auto* offsets = reinterpret_cast<const std::uint64_t*>(index);
    // No buffer is as long as this limit, which spares a test that the sum does not wrap.
    return {bytes + std::min(offsets[entry] - parts_.origin, abi::max_root_bytes), offsets[entry + 1] - offsets[entry]};
  }

  Parts parts_;
};

}  // namespace dc
