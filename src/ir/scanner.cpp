#include "ir/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace dc::ir {

void Scanner::fail(std::string_view message) const {
  const std::string_view before = text_.substr(0, token_);
  throw std::invalid_argument(
      fmt::format("{}:{}: {}", std::ranges::count(before, '\n') + 1, token_ - before.rfind('\n'), message));
}

char Scanner::peek() {
  while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\r')) ++at_;
  if (text_.substr(at_).starts_with("//")) at_ = std::min(text_.find('\n', at_), text_.size());
  return at_ < text_.size() ? text_[at_] : '\0';
}

bool Scanner::accept(char c) {
  if (peek() != c) return false;
  ++at_;
  return true;
}

void Scanner::expect(char c) {
  if (accept(c)) return;
  token_ = at_;
  fail(c == '\n' ? "expected the end of the line" : fmt::format("expected '{}'", c));
}

void Scanner::skip_empty_lines() {
  while (peek() == '\n') ++at_;
  token_ = at_;
}

std::string_view Scanner::take_word() {
  const std::size_t start = at_;
  const auto continues = [](char c) { return keywords::is_word(c) || c == '.' || c == '-' || c == '+'; };
  while (at_ < text_.size() && continues(text_[at_])) ++at_;
  return text_.substr(start, at_ - start);
}

std::string_view Scanner::word() {
  peek();
  token_ = at_;
  return take_word();
}

bool Scanner::accept(std::string_view keyword) {
  if (peek() != keyword[0]) return false;
  if (word() == keyword) return true;
  at_ = token_;
  return false;
}

void Scanner::expect(std::string_view keyword) {
  if (word() != keyword) fail(fmt::format("expected '{}'", keyword));
}

std::size_t Scanner::index_in(std::span<const std::string_view> list) {
  const auto found = std::ranges::find(list, word());
  if (found == list.end()) fail(fmt::format("expected one of: {}", fmt::join(list, ", ")));
  return static_cast<std::size_t>(found - list.begin());
}

std::string Scanner::string() {
  expect('"');
  token_ = at_ - 1;
  std::string value;
  for (; at_ < text_.size() && text_[at_] != '\n'; ++at_) {
    if (text_[at_] == '"') {
      ++at_;
      return value;
    }
    if (text_[at_] == '\\') {
      value += static_cast<char>(convert<std::uint8_t>(text_.substr(at_ + 1, 2), 16));
      at_ += 2;
    } else {
      value += text_[at_];
    }
  }
  fail("this string does not end");
}

Scanner::Label Scanner::label(char sigil) {
  expect(sigil);
  const std::size_t start = at_ - 1;
  std::string name = text_.substr(at_).starts_with('"') ? string() : "";
  const std::string_view rest = take_word();
  token_ = start;
  if (at_ == start + 1) fail(fmt::format("expected a name after '{}'", sigil));
  if (!rest.empty() && !keywords::is_digit(rest[0])) name += rest.substr(0, rest.find('.'));
  return {text_.substr(start, at_ - start), std::move(name)};
}

}  // namespace dc::ir
