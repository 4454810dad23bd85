#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "dotcompute/table/any_column.hpp"

namespace dc::table {

using detail::ColumnParts;
using Kind = ColumnType::Kind;

/// What an Arrow format string stands for.
struct ArrowType {
  ColumnType type;
  std::size_t width = 0;  ///< The bytes of a value, or of a string's entry in the index. Booleans have none.
};
ArrowType parse_format(std::string_view format);

/// The `T` to ask for, as in "dc::Decimal<2>".
std::string cpp_name(ColumnType type);

/// Like `to_string(ColumnType)`, but it also names the types that we lack.
std::string type_name(const ColumnParts& column);

}  // namespace dc::table
