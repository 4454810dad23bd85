// What a query refuses before it allocates.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "dotcompute/device.hpp"

namespace dc::query {

/// Throws unless they are all the same.
void check_lengths(std::initializer_list<std::size_t> lengths);
void check_names(std::size_t names, std::size_t columns);

/// Throws unless the device has room for `rows`, each of which takes `row_bytes`, and `cell_bytes` of one buffer.
void check_room(const Device& device, std::size_t rows, std::size_t row_bytes, std::size_t cell_bytes);

/// Throws unless 32 bits can number the rows. `what` names the step that has to.
void check_numbering(std::size_t rows, const char* what);

}  // namespace dc::query
