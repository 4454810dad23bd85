// A table as text for people.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "dotcompute/table.hpp"
#include "table/bits.hpp"
#include "table/column_type.hpp"
#include "table/decimals.hpp"
#include "table/host_strings.hpp"

namespace dc {
namespace {

using table::ColumnParts;
using table::Kind;

template <class T>
T first_value(const ColumnParts& column) {
  return detail::reinterpret<T>(column.fixed).read().front();
}

std::string timestamp_text(std::int64_t ticks, int scale) {
  std::int64_t per_second = 1;
  for (int digit = 0; digit < scale; ++digit) per_second *= 10;
  const std::int64_t per_day = 86'400 * per_second;
  const std::int64_t rest = ticks % per_day;
  const std::int64_t in_day = rest < 0 ? rest + per_day : rest;
  const Date day = Date::from_days(static_cast<std::int32_t>((ticks / per_day) - (rest < 0 ? 1 : 0)));
  const std::int64_t seconds = in_day / per_second;
  return fmt::format("{} {:02}:{:02}:{}{}", to_string(day), seconds / 3600, seconds / 60 % 60,
                     seconds % 60 < 10 ? "0" : "", detail::decimal_text(in_day % (60 * per_second), scale));
}

/// Keeps a value on one line.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    result += byte >= ' ' && byte != 0x7F ? std::string(1, c) : c == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
  }
  return result;
}

/// `cell` has one row.
std::string cell_text(const ColumnParts& cell) {
  if (!table::HostBits(cell.present)[0]) return "null";
  const int scale = cell.type.scale;
  switch (cell.type.kind) {
    case Kind::int8: return fmt::to_string(first_value<std::int8_t>(cell));
    case Kind::int16: return fmt::to_string(first_value<std::int16_t>(cell));
    case Kind::int32: return fmt::to_string(first_value<std::int32_t>(cell));
    case Kind::int64: return fmt::to_string(first_value<std::int64_t>(cell));
    case Kind::uint8: return fmt::to_string(first_value<std::uint8_t>(cell));
    case Kind::uint16: return fmt::to_string(first_value<std::uint16_t>(cell));
    case Kind::uint32: return fmt::to_string(first_value<std::uint32_t>(cell));
    case Kind::uint64: return fmt::to_string(first_value<std::uint64_t>(cell));
    case Kind::float16: return fmt::to_string(static_cast<float>(first_value<f16>(cell)));
    case Kind::float32: return fmt::to_string(first_value<float>(cell));
    case Kind::float64: return fmt::to_string(first_value<double>(cell));
    case Kind::boolean: return table::HostBits(cell.bits)[0] ? "true" : "false";
    case Kind::date: return to_string(first_value<Date>(cell));
    case Kind::decimal:
      return table::first_wide_row(cell) ? "?" : detail::decimal_text(first_value<std::int64_t>(cell), scale);
    case Kind::timestamp: return timestamp_text(first_value<std::int64_t>(cell), scale);
    case Kind::duration: return detail::decimal_text(first_value<std::int64_t>(cell), scale) + " s";
    case Kind::string: return escaped(table::HostStrings(cell.strings)[0]);
    case Kind::other: break;
  }
  return "?";
}

/// In characters of UTF-8.
std::size_t length(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

std::string to_string(const Table& table, std::size_t most_rows) {
  if (table.columns().empty()) return "(no columns)\n";
  const std::size_t rows = std::min(table.rows(), most_rows);
  std::vector<std::string> lines(rows + 1);
  for (const auto& [name, column] : table.columns()) {
    std::vector<std::string> cells{escaped(name)};
    for (std::size_t row = 0; row < rows; ++row) cells.push_back(cell_text(column.slice(row, 1).parts()));
    const std::size_t width = length(std::ranges::max(cells, {}, length));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding(width - length(cells[line]), ' ');
      lines[line] += column.type().kind == Kind::string ? cells[line] + padding : padding + cells[line];
      lines[line] += "  ";
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  const std::size_t more = table.rows() - rows;
  return more == 0 ? text : fmt::format("{}({} more row{})\n", text, more, more == 1 ? "" : "s");
}

}  // namespace dc
