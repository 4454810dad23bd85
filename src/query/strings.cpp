// Columns of strings on their way into and out of a query.
#include <cstring>

#include "dotcompute/detail/query/inputs.hpp"

namespace dc::query {
namespace {

/// Where the text of a column that has offsets starts and ends in its bytes.
std::pair<std::size_t, std::size_t> text_range(const Strings::Parts& parts) {
  const auto words = static_cast<std::size_t>(parts.layout);
  const auto offset_at = [&](std::size_t first) {
    std::uint64_t offset = 0;
    std::memcpy(&offset, parts.index.slice(first, words).read().data(), words * sizeof(std::uint32_t));
    return offset - parts.origin;
  };
  return {offset_at(0), offset_at(parts.index.size() - words)};
}

bool has_offsets(const Strings& column) {
  return !column.parts().is_dictionary && column.parts().layout != Strings::Layout::views && column.size() != 0;
}

}  // namespace

Strings standalone(const Strings& column) {
  Strings::Parts parts = column.parts();
  if (has_offsets(column)) {
    const auto [begin, end] = text_range(parts);
    parts.bytes = standalone(parts.bytes.slice(begin, end - begin));
    parts.origin += begin;
  }
  if (parts.is_dictionary) {
    parts.codes = standalone(parts.codes);
  } else {
    parts.index = standalone(parts.index);
  }
  return Strings(std::move(parts));
}

std::size_t bytes_of(const Strings& column) {
  const Strings::Parts& parts = column.parts();
  return parts.is_dictionary ? bytes_of(parts.codes)
                             : bytes_of(parts.index) + (has_offsets(column) ? parts.bytes.size() : 0);
}

Strings published(const Cells<std::string_view>& column) {
  return Strings(Strings::Parts{.layout = Strings::Layout::views,
                                .index = detail::reinterpret<std::uint32_t>(column.cells),
                                .bytes = column.heap});
}

Nullable<Strings> published(const Cells<std::optional<std::string_view>>& column) {
  const auto cells = column.cells.read();
  const Cells<std::string_view> values{detail::unfilled<detail::Text>(cells.size()), column.heap};
  const Bits present{Buffer<std::uint8_t>(divide_up(cells.size(), 8)), 0, cells.size()};
  const auto texts = values.cells.write();
  const auto bytes = present.bytes.write();
  for (std::size_t row = 0; row < cells.size(); ++row) {
    texts.data()[row] = cells.data()[row].value_or(detail::Text{});
    bytes.data()[row / 8] |= static_cast<unsigned>(cells.data()[row].has_value()) << (row % 8);
  }
  return {published(values), present};
}

}  // namespace dc::query
