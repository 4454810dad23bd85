#include "files/csv_types.hpp"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "files/bridge.hpp"
#include "files/csv_fields.hpp"

namespace dc::files {
namespace {

using Kind = ColumnType::Kind;
using arrow::internal::AsciiEqualsCaseInsensitive;

/// Without the spaces around each field, and null where that leaves nothing.
Column trimmed(const Column& fields) {
  arrow::ArrayVector chunks;
  for (const auto& chunk : fields->chunks()) {
    arrow::StringBuilder builder;
    for (const auto field : static_cast<const arrow::StringArray&>(*chunk)) {
      const std::string_view text = trim(field.value_or(""));
      check(text.empty() ? builder.AppendNull() : builder.Append(text));
    }
    chunks.push_back(check(builder.Finish()));
  }
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::utf8());
}

arrow::Result<Column> cast(const Column& column, const std::shared_ptr<arrow::DataType>& type) {
  return arrow::compute::Cast(column, type).Map([](const arrow::Datum& result) { return result.chunked_array(); });
}

arrow::Result<Column> try_parse(const Column& texts, ColumnType type) {
  if (type.kind == Kind::decimal) {
    // Arrow 25 wraps a number that it parses straight into 64 bits; see Csv.RefusesAValueThatItsTypeCannotHold.
    const auto wide = cast(texts, arrow::decimal256(18, type.scale));
    return wide.ok() ? cast(*wide, arrow_type(type)) : wide;
  }
  auto direct = cast(texts, arrow_type(type));
  if (direct.ok() || (type.kind != Kind::timestamp && type.kind != Kind::duration)) return direct;
  // A duration is a count of its unit. Times either all have a zone or all have none.
  const auto unit = static_cast<arrow::TimeUnit::type>(type.scale / 3);
  if (type.kind == Kind::timestamp) return cast(texts, arrow::timestamp(unit));
  const auto counts = cast(texts, arrow::int64());
  return counts.ok() ? cast(*counts, arrow_type(type)) : counts;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::string_view magnitude(std::string_view text) { return text.substr(text.starts_with('-') ? 1 : 0); }

/// As a postal code has.
bool has_leading_zero(std::string_view digits) { return digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]); }

bool is_integer(std::string_view text) {
  const std::string_view digits = magnitude(text);
  return !digits.empty() && !has_leading_zero(digits) && std::ranges::all_of(digits, is_digit);
}

/// From 2^53 on a double skips integers, which only a number with an exponent has not spelled out.
bool is_double(std::string_view text) {
  const std::string_view number = magnitude(text);
  if (number == "nan" || number == "NaN" || number == "inf") return true;
  if (number.empty() || has_leading_zero(number) || (!is_digit(number[0]) && number[0] != '.')) return false;
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc() || end != number.data() + number.size()) return false;
  const bool has_exponent = number.find_first_of("eE") != std::string_view::npos;
  return value < 0x1p53 || has_exponent;
}

/// As in 1.234, where semicolons separate fields because the decimal mark is a comma.
bool may_group_thousands(std::string_view text) {
  const std::string_view number = magnitude(text);
  const std::size_t point = number.find('.');
  if (point == std::string_view::npos) return is_integer(text) && number.size() <= 3;
  return point >= 1 && point <= 3 && number.size() == point + 4 && number[0] != '0';
}

bool is_boolean(std::string_view text) {
  return AsciiEqualsCaseInsensitive(text, "true") || AsciiEqualsCaseInsensitive(text, "false");
}

bool starts_with_date(std::string_view text) { return text.size() >= 10 && text[4] == '-' && text[7] == '-'; }

/// Whether there is a field that is not blank, and all such pass.
bool all_fields(const Column& fields, bool (*passes)(std::string_view)) {
  bool has_value = false;
  for (const auto& chunk : fields->chunks()) {
    for (const auto field : static_cast<const arrow::StringArray&>(*chunk)) {
      const std::string_view text = trim(field.value_or(""));
      if (text.empty()) continue;
      if (!passes(text)) return false;
      has_value = true;
    }
  }
  return has_value;
}

struct Candidate {
  ColumnType type;
  bool (*looks_like)(std::string_view);
};

constexpr std::array<Candidate, 7> candidates{{
    {{Kind::int64}, is_integer},
    {{Kind::uint64}, is_integer},
    {{Kind::float64}, is_double},
    {{Kind::boolean}, is_boolean},
    {{Kind::date}, starts_with_date},
    {{Kind::timestamp, 6}, starts_with_date},
    {{Kind::timestamp, 9}, starts_with_date},
}};

}  // namespace

Column parse_as(const Column& fields, ColumnType type) {
  return type.kind == Kind::string ? fields : check(try_parse(trimmed(fields), type));
}

Column parse_inferred(const Column& fields, char separator) {
  for (const auto& [type, looks_like] : candidates) {
    if (!all_fields(fields, looks_like)) continue;
    if (type.kind == Kind::float64 && separator == ';' && all_fields(fields, may_group_thousands)) break;
    const auto parsed = try_parse(trimmed(fields), type);
    if (!parsed.status().IsInvalid()) return check(parsed);
  }
  return fields;
}

}  // namespace dc::files
