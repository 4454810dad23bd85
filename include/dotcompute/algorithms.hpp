// Parallel algorithms on buffers, over the engine of queries. See docs/algorithms.md.
//
// Each has finished, and has thrown any fault of its lambdas, when it returns. Only the sorts change their input.
#pragma once

#include "dotcompute/algorithms/compact.hpp"     // IWYU pragma: export
#include "dotcompute/algorithms/hash_table.hpp"  // IWYU pragma: export
#include "dotcompute/algorithms/histogram.hpp"   // IWYU pragma: export
#include "dotcompute/algorithms/scan.hpp"        // IWYU pragma: export
#include "dotcompute/algorithms/sort.hpp"        // IWYU pragma: export
#include "dotcompute/query.hpp"                  // IWYU pragma: export
