#pragma once

#include <memory>

#include "dotcompute/arrow.hpp"
#include "table/column_type.hpp"

namespace dc::table {

/// Borrows `count` rows of an array from row `skip` on. With a count of zero, it does not look at the array.
ColumnParts import_column(const ArrowSchema& schema, const ArrowArray& array, std::size_t skip, std::size_t count,
                          const std::shared_ptr<const void>& owner);

/// Borrows the bits that say which of the array's rows are not null.
Bits import_present(const ArrowArray& array, const std::shared_ptr<const void>& owner);

}  // namespace dc::table
