// Columns of CSV fields as typed columns. Arrow's own inference drops leading zeros and rounds long integers.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "dotcompute/table/column_type.hpp"

namespace dc::files {

using Column = std::shared_ptr<arrow::ChunkedArray>;

/// Throws if a field is not a value of the type.
Column parse_as(const Column& fields, ColumnType type);

/// The first type that holds every field, or else the strings as they are.
Column parse_inferred(const Column& fields, char separator);

}  // namespace dc::files
