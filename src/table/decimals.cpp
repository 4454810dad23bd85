#include "table/decimals.hpp"

#include <algorithm>

#include "table/bits.hpp"
#include "table/errors.hpp"

namespace dc {
namespace {

using table::ColumnParts;

std::int64_t sign_word(std::int64_t units) { return units < 0 ? -1 : 0; }

ColumnParts sharing(const Buffer<std::int64_t>& words, std::size_t stride, int scale) {
  const std::size_t rows = words.size() / stride;
  return {.type = {table::Kind::decimal, scale},
          .rows = rows,
          .fixed = detail::reinterpret<std::byte>(words.slice(0, rows * stride)),
          .width = stride * sizeof(std::int64_t),
          .format = stride == 2 ? fmt::format("d:38,{}", scale) : ""};
}

}  // namespace

ColumnParts detail::decimal_parts(const Buffer<std::int64_t>& words, std::size_t stride, int scale) {
  if (stride == 0) table::refuse("a column of decimals has a stride of 0; it needs at least one word for each value");
  ColumnParts shared = sharing(words, stride, scale);
  if (stride == 1 || (stride == 2 && !table::first_wide_row(shared))) return shared;
  // Arrow would read the words that a kernel skips.
  const Buffer<std::int64_t> packed(shared.rows);
  const auto from = words.read();
  const auto to = packed.write();
  for (std::size_t row = 0; row < to.size(); ++row) to[row] = from[row * stride];
  return sharing(packed, 1, scale);
}

std::optional<std::size_t> table::first_wide_row(const ColumnParts& decimals) {
  if (decimals.width == sizeof(std::int64_t)) return std::nullopt;
  const auto view = detail::reinterpret<std::int64_t>(decimals.fixed).read();
  const std::int64_t* words = view.data();
  const HostBits present(decimals.present);
  for (std::size_t row = 0; row < decimals.rows; ++row) {
    if (words[(2 * row) + 1] != sign_word(words[2 * row]) && present[row]) return row;
  }
  return std::nullopt;
}

ColumnParts table::within_arrow_precision(const ColumnParts& decimals) {
  if (!decimals.format.empty()) return decimals;
  const auto units = detail::reinterpret<std::int64_t>(decimals.fixed).read();
  constexpr std::int64_t limit = detail::power_of_ten(18);
  if (std::ranges::all_of(units, [](std::int64_t value) { return value > -limit && value < limit; })) return decimals;
  const Buffer<std::int64_t> wide(2 * decimals.rows);
  const auto words = wide.write();
  for (std::size_t row = 0; row < decimals.rows; ++row) {
    words[2 * row] = units[row];
    words[(2 * row) + 1] = sign_word(units[row]);
  }
  return detail::with_nulls(sharing(wide, 2, decimals.type.scale), decimals.present);
}

}  // namespace dc
