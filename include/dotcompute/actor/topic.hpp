#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dotcompute/kernel.hpp"

namespace dc {

namespace actor {

inline constexpr std::size_t most_topic_bytes = 126;

/// Why `text` is neither a topic nor a pattern, or null.
constexpr const char* topic_problem(std::string_view text) {
  if (text.size() > most_topic_bytes) return "it is longer than 126 bytes";
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = text.find('.', begin) < text.size() ? text.find('.', begin) : text.size();
    const std::string_view word = text.substr(begin, end - begin);
    if (word.empty()) return "it has an empty word";
    if (word.size() > 1 && word.find_first_of("*#") != std::string_view::npos) return "'*' and '#' must be whole words";
  }
  return nullptr;
}

constexpr bool is_pattern(std::string_view text) { return text.find_first_of("*#") != std::string_view::npos; }

/// Never defined: a call ends constant evaluation, and the compiler's error shows this name.
void a_topic_is_up_to_126_bytes_of_words_between_dots_and_wildcards_are_whole_words();

[[noreturn]] void throw_bad_topic(std::string_view text, const char* problem);

}  // namespace actor

/// Words between dots, as plain data that a handler can use. In a pattern, `*` stands for one word and `#` for any
/// number of them.
class Topic {
 public:
  Topic() = default;

  consteval Topic(const char* literal) {
    if (actor::topic_problem(literal) != nullptr)
      actor::a_topic_is_up_to_126_bytes_of_words_between_dots_and_wildcards_are_whole_words();
    assign(literal);
  }

  /// For text that the host has only at run time. Throws `dc::Error` if it is not valid.
  [[nodiscard]] static Topic parse(std::string_view text) {
    if (const char* problem = actor::topic_problem(text)) actor::throw_bad_topic(text, problem);
    Topic topic;
    topic.assign(text);
    return topic;
  }

  /// Adds words, as in `dc::Topic("sensors") / id / "heat"`.
  [[nodiscard]] Topic operator/(const Topic& words) const {
    if (words.empty()) return *this;
    Topic longer = with_room(words.size_);
    for (std::size_t i = 0; i < words.size_; ++i) longer.text_[longer.size_ - words.size_ + i] = words.text_[i];
    longer.is_pattern_ |= words.is_pattern_;
    return longer;
  }

  /// Adds a number in decimal.
  template <std::integral I>
  [[nodiscard]] Topic operator/(I number) const {
    const bool negative = number < I{};
    std::uint64_t rest = negative ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
    std::size_t digits = 1;
    for (std::uint64_t left = rest; left >= 10; left /= 10) ++digits;
    Topic longer = with_room(digits + (negative ? 1 : 0));
    for (std::size_t i = 1; i <= digits; ++i, rest /= 10) longer.text_[longer.size_ - i] = "0123456789"[rest % 10];
    if (negative) longer.text_[longer.size_ - digits - 1] = '-';
    return longer;
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool is_pattern() const { return is_pattern_; }
  operator std::string_view() const { return {text_.data(), size_}; }

 private:
  constexpr void assign(std::string_view text) {
    for (const char c : text) text_[size_++] = c;
    is_pattern_ = actor::is_pattern(text);
  }

  [[nodiscard]] Topic with_room(std::size_t bytes) const {
    Topic longer = *this;
    if (size_ + (empty() ? 0 : 1) + bytes > text_.size()) fail("a topic is longer than 126 bytes");
    if (!empty()) longer.text_[longer.size_++] = '.';
    longer.size_ += bytes;
    return longer;
  }

  alignas(8) std::array<char, actor::most_topic_bytes> text_{};
  std::uint8_t size_ = 0;
  bool is_pattern_ = false;
};

}  // namespace dc
