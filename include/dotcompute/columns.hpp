// The columns of real tables. Like a buffer, each has `value_type`, `size()`, `slice()`, and `[]` in a kernel.
#pragma once

#include "dotcompute/buffer.hpp"            // IWYU pragma: export
#include "dotcompute/columns/date.hpp"      // IWYU pragma: export
#include "dotcompute/columns/decimal.hpp"   // IWYU pragma: export
#include "dotcompute/columns/nullable.hpp"  // IWYU pragma: export
#include "dotcompute/columns/strings.hpp"   // IWYU pragma: export
