#include "table/concatenate.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "table/bits.hpp"
#include "table/host_strings.hpp"

namespace dc::table {
namespace {

using Pieces = std::span<const ColumnParts>;

Bits join_bits(Pieces pieces, std::size_t rows, Bits ColumnParts::* member) {
  auto piece = pieces.begin();
  HostBits bits((*piece).*member);
  std::size_t start = 0;
  return make_bits(rows, [&](std::size_t row) {
    while (row - start == piece->rows) {
      start = row;
      bits = HostBits((*++piece).*member);
    }
    return bits[row - start];
  });
}

Buffer<std::byte> join_fixed(Pieces pieces, std::size_t size_bytes) {
  const auto joined = detail::unfilled<std::byte>(size_bytes);
  std::size_t offset = 0;
  for (const ColumnParts& piece : pieces) {
    joined.slice(offset, piece.fixed.size()).copy_from(piece.fixed);
    offset += piece.fixed.size();
  }
  return joined;
}

Strings join_strings(Pieces pieces, std::size_t rows) {
  std::vector<HostStrings> open;
  std::vector<std::string_view> texts;
  texts.reserve(rows);
  for (const ColumnParts& piece : pieces) {
    const HostStrings& strings = open.emplace_back(piece.strings);
    const HostBits present(piece.present);
    for (std::size_t row = 0; row < piece.rows; ++row) texts.push_back(present[row] ? strings[row] : "");
  }
  return Strings(std::span<const std::string_view>(texts));
}

Strings join_dictionaries(Pieces pieces, std::size_t rows) {
  std::vector<HostStrings> open;
  std::vector<std::string_view> entries;
  std::unordered_map<std::string_view, std::int32_t> code_of;
  const Buffer<std::int32_t> codes(rows);
  const auto view = codes.write();
  std::int32_t* next = view.data();
  for (const ColumnParts& piece : pieces) {
    const HostStrings& strings = open.emplace_back(piece.strings);
    const HostBits present(piece.present);
    std::vector<std::int32_t> new_codes(entries_of(piece.strings).size(), -1);
    for (std::size_t row = 0; row < piece.rows; ++row, ++next) {
      if (!present[row]) continue;
      std::int32_t& code = new_codes[strings.entry(row)];
      if (code < 0) {
        const auto [found, is_new] = code_of.try_emplace(strings[row], static_cast<std::int32_t>(entries.size()));
        if (is_new) entries.push_back(found->first);
        code = found->second;
      }
      *next = code;
    }
  }
  return Strings::dictionary(codes, Strings(std::span<const std::string_view>(entries)));
}

}  // namespace

ColumnParts concatenate(Pieces pieces) {
  const ColumnParts& first = pieces.front();
  ColumnParts whole{.type = first.type, .width = first.width, .format = first.format};
  for (const ColumnParts& piece : pieces) whole.rows += piece.rows;
  if (std::ranges::any_of(pieces, [](const ColumnParts& piece) { return piece.present.size() != 0; })) {
    whole.present = join_bits(pieces, whole.rows, &ColumnParts::present);
  }
  if (whole.type.kind == Kind::boolean) {
    whole.bits = join_bits(pieces, whole.rows, &ColumnParts::bits);
  } else if (whole.type.kind == Kind::string) {
    whole.strings = (first.strings.parts().is_dictionary ? join_dictionaries : join_strings)(pieces, whole.rows);
  } else {
    whole.fixed = join_fixed(pieces, whole.rows * whole.width);
  }
  return whole;
}

}  // namespace dc::table
