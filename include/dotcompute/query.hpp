// Queries: chains of C++ lambdas over columns, which compile into as few passes as they need. See docs/queries.md.
#pragma once

#include "dotcompute/columns.hpp"           // IWYU pragma: export
#include "dotcompute/dotcompute.hpp"        // IWYU pragma: export
#include "dotcompute/query/aggregates.hpp"  // IWYU pragma: export
#include "dotcompute/query/query.hpp"       // IWYU pragma: export
