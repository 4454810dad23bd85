#pragma once

#include <span>

#include "table/column_type.hpp"

namespace dc::table {

/// Copies one or more pieces of the same Arrow type into new buffers. Dictionaries become one dictionary, in which
/// each string is once, and other strings get offsets.
ColumnParts concatenate(std::span<const ColumnParts> pieces);

}  // namespace dc::table
