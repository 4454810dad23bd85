#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "ir/keywords.hpp"

namespace dc::ir {

/// Reads the tokens of IR text. Each call first skips spaces and a `//` comment, but never the end of a line.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// Throws with the line and column of the last token that was looked at.
  [[noreturn]] void fail(std::string_view message) const;

  /// The next character, or 0 at the end.
  char peek();
  bool accept(char c);
  void expect(char c);
  void skip_empty_lines();

  /// Takes a whole word if it is `keyword`.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  /// A name or a number.
  std::string_view word();
  std::string string();

  struct Label {
    std::string_view text;  ///< As written; it identifies the thing.
    std::string name;       ///< The user's name in it.
  };
  /// A sigil, and then a number, or a name or string with an optional suffix.
  Label label(char sigil);

  template <class T, class... Base>
  [[nodiscard]] T convert(std::string_view digits, Base... base) const {
    T value{};
    const char* const end = std::to_address(digits.end());
    const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, value, base...);
    if (error != std::errc{} || stop != end) fail("expected a number in range, not '" + std::string(digits) + "'");
    return value;
  }
  template <class T = std::uint64_t>
  T number() {
    return convert<T>(word());
  }

  template <class Enum, std::size_t N>
  Enum choice(const keywords::List<N>& list) {
    return static_cast<Enum>(index_in(list));
  }

 private:
  std::size_t index_in(std::span<const std::string_view> list);
  std::string_view take_word();

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t token_ = 0;
};

}  // namespace dc::ir
