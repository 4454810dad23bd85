#pragma once

#include <cstddef>
#include <optional>

#include "table/column_type.hpp"

namespace dc::table {

/// The first row of a decimal column that is not null and needs more than 64 bits.
std::optional<std::size_t> first_wide_row(const ColumnParts& decimals);

/// Arrow's 64-bit decimals stop at 18 digits and ours have up to 19, so a column with such a value becomes a 128-bit
/// one.
ColumnParts within_arrow_precision(const ColumnParts& decimals);

}  // namespace dc::table
