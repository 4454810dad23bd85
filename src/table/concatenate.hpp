#pragma once

#include <span>

#include "table/column_type.hpp"

namespace dc::table {

/// Copies one or more pieces of the same Arrow type into new buffers. Their bits start at bit 0 and their strings at
/// offset 0. Dictionaries become one dictionary, in which each string is once.
ColumnParts concatenate(std::span<const ColumnParts> pieces);

}  // namespace dc::table
