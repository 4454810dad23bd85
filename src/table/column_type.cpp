#include "table/column_type.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <utility>

namespace dc {
namespace {

using table::Kind;

/// In the texts, `{0}` is the scale, `{1}` Arrow's letter for the unit, `{2}` its symbol and `{3}` its C++ name.
struct Spelling {
  std::string_view name, cpp, format;
  std::size_t width;
};

/// In the order of `Kind`.
constexpr std::array<Spelling, static_cast<std::size_t>(Kind::other) + 1> spellings{{
    {"int8", "std::int8_t", "c", 1},
    {"int16", "std::int16_t", "s", 2},
    {"int32", "std::int32_t", "i", 4},
    {"int64", "std::int64_t", "l", 8},
    {"uint8", "std::uint8_t", "C", 1},
    {"uint16", "std::uint16_t", "S", 2},
    {"uint32", "std::uint32_t", "I", 4},
    {"uint64", "std::uint64_t", "L", 8},
    {"float16", "dc::f16", "e", 2},
    {"float32", "float", "f", 4},
    {"float64", "double", "g", 8},
    {"bool", "bool", "b", 0},
    {"date", "dc::Date", "tdD", 4},
    {"decimal({0})", "dc::Decimal<{0}>", "d:18,{0},64", 8},
    {"timestamp({2})", "std::chrono::sys_time<std::chrono::{3}>", "ts{1}:UTC", 8},
    {"duration({2})", "std::chrono::{3}", "tD{1}", 8},
    {"string", "std::string_view", "u", 4},
    {"other", "", "", 0},
}};

constexpr std::string_view unit_letters = "smun";

std::string spell(ColumnType type, std::string_view Spelling::* text) {
  constexpr std::array symbols{"s", "ms", "us", "ns"};
  constexpr std::array names{"seconds", "milliseconds", "microseconds", "nanoseconds"};
  const std::size_t unit = static_cast<std::size_t>(type.scale / 3) % names.size();
  return fmt::format(fmt::runtime(spellings.at(static_cast<std::size_t>(type.kind)).*text), type.scale,
                     unit_letters[unit], symbols[unit], names[unit]);
}

table::ArrowType parse_decimal(const std::string& format) {
  int scale = -1;
  std::size_t bits = 128;
  std::sscanf(format.c_str(), "d:%*d,%d,%zu", &scale, &bits);
  if (scale < 0 || scale > 18 || (bits != 32 && bits != 64 && bits != 128)) return {};
  return {{Kind::decimal, scale}, bits / 8};
}

}  // namespace

std::string to_string(ColumnType type) { return spell(type, &Spelling::name); }
std::string detail::arrow_format(ColumnType type) { return spell(type, &Spelling::format); }
std::string table::cpp_name(ColumnType type) { return spell(type, &Spelling::cpp); }

table::ArrowType table::parse_format(std::string_view format) {
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (spellings[i].format == format) return {{static_cast<Kind>(i)}, spellings[i].width};
  }
  if (format == "z") return {{Kind::string}, 4};
  if (format == "U" || format == "Z") return {{Kind::string}, 8};
  if (format == "vu" || format == "vz") return {{Kind::string}, 16};
  if (format == "tdm") return {{Kind::date}, 8};
  if (format.starts_with("d:")) return parse_decimal(std::string(format));
  if (format.size() < 3 || unit_letters.find(format[2]) == std::string_view::npos) return {};
  const int scale = 3 * static_cast<int>(unit_letters.find(format[2]));
  if (format.starts_with("ts")) return {{Kind::timestamp, scale}, 8};
  if (format.starts_with("tD")) return {{Kind::duration, scale}, 8};
  // A time of day is the duration since midnight.
  if (format.starts_with("tt")) return {{Kind::duration, scale}, scale <= 3 ? 4U : 8U};
  return {};
}

std::string table::type_name(const ColumnParts& column) {
  if (column.type.kind != Kind::other) return to_string(column.type);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> lacking{{
      {"+l", "list"},
      {"+L", "list"},
      {"+v", "list"},
      {"+w", "list"},
      {"+s", "struct"},
      {"+m", "map"},
      {"+u", "union"},
      {"+r", "run-end encoded"},
      {"w:", "fixed-size binary"},
      {"ti", "interval"},
      {"d:", "decimal of 256 bits or of a scale outside 0 to 18"},
  }};
  for (const auto& [start, name] : lacking) {
    if (column.format.starts_with(start)) return std::string(name);
  }
  return fmt::format("Arrow's '{}'", column.format);
}

}  // namespace dc
