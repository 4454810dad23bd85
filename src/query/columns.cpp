#include "dotcompute/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "dotcompute/error.hpp"

namespace dc {
namespace {

template <class Offset>
Buffer<std::uint32_t> offsets_of(std::span<const std::string_view> strings) {
  const Buffer<Offset> buffer(strings.size() + 1);
  const HostView<Offset> offsets = buffer.write();
  Offset* end = offsets.data();
  for (const std::string_view text : strings) end[1] = end[0] + static_cast<Offset>(text.size()), ++end;
  return detail::reinterpret<std::uint32_t>(buffer);
}

bool lies_in(std::string_view text, const void* start, std::size_t bytes) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(text.data()) - reinterpret_cast<std::uintptr_t>(start);
  return offset <= bytes && text.size() <= bytes - offset;
}

const Strings::Parts& dictionary_parts(const Strings& strings) {
  if (strings.parts().is_dictionary) return strings.parts();
  throw Error(ErrorKind::invalid_argument,
              "these strings are not a dictionary, so they have no codes; read them as one");
}

}  // namespace

std::string to_string(Date date) { return fmt::format("{:04}-{:02}-{:02}", date.year(), date.month(), date.day()); }

std::string detail::decimal_text(std::int64_t units, int scale) {
  const auto bits = static_cast<std::uint64_t>(units);
  std::string digits = fmt::format("{:0{}}", units < 0 ? 0 - bits : bits, scale + 1);
  if (scale != 0) digits.insert(digits.size() - scale, ".");
  return units < 0 ? "-" + digits : digits;
}

Strings::Strings(std::span<const std::string_view> strings) {
  std::size_t total = 0;
  for (const std::string_view text : strings) total += text.size();
  const bool is_wide = total > INT32_MAX;
  parts_ = {.layout = is_wide ? Layout::offsets_64 : Layout::offsets_32,
            .index = is_wide ? offsets_of<std::uint64_t>(strings) : offsets_of<std::uint32_t>(strings),
            .bytes = Buffer<char>(total)};
  const HostView<char> bytes = parts_.bytes.write();
  char* end = bytes.data();
  for (const std::string_view text : strings) end = std::ranges::copy(text, end).out;
}

Strings Strings::dictionary(const Buffer<std::int32_t>& codes, const Strings& values) {
  Parts parts = values.parts_.is_dictionary ? Strings(values.to_vector()).parts_ : values.parts_;
  parts.is_dictionary = true;
  parts.codes = codes;
  return Strings(std::move(parts));
}

Buffer<std::int32_t> Strings::codes() const { return dictionary_parts(*this).codes; }

Strings Strings::values() const {
  Parts parts = dictionary_parts(*this);
  parts.is_dictionary = false;
  parts.codes = {};
  return Strings(std::move(parts));
}

Strings Strings::slice(std::size_t offset, std::size_t count) const {
  if (offset > size() || count > size() - offset) detail::throw_bad_slice(offset, count, size());
  Parts parts = parts_;
  const auto words = static_cast<std::size_t>(parts.layout);
  if (parts.is_dictionary) {
    parts.codes = parts.codes.slice(offset, count);
  } else if (!parts.index.empty()) {
    parts.index = parts.index.slice(offset * words, (count + (parts.layout == Layout::views ? 0 : 1)) * words);
  }
  return Strings(std::move(parts));
}

std::vector<std::string> Strings::to_vector() const {
  const auto index = parts_.index.read();
  const auto bytes = parts_.bytes.read();
  const auto codes = parts_.codes.read();
  const std::size_t entries = Strings(Parts{.layout = parts_.layout, .index = parts_.index}).size();
  std::vector<std::string> strings;
  strings.reserve(size());
  for (std::size_t row = 0; row < size(); ++row) {
    const std::size_t entry = parts_.is_dictionary ? static_cast<std::size_t>(codes[row]) : row;
    if (entry >= entries) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("row {} has the code {}, but its dictionary has {} strings", row, codes[row], entries));
    }
    const std::string_view text = decode(index.data(), bytes.data(), entry);
    const bool is_inside = parts_.layout == Layout::views && text.size() <= detail::Text::most_inside;
    if (!is_inside && !lies_in(text, bytes.data(), bytes.size())) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("the string in row {} lies outside its column's {} bytes", row, bytes.size()));
    }
    strings.emplace_back(text);
  }
  return strings;
}

}  // namespace dc
