#pragma once

#include "passes/ranges.hpp"

namespace dc::passes {

/// What `turns_of` gives for a loop whose limit is not known.
inline constexpr double open_loop_turns = 4096;

/// About how often the body of a loop runs at most, going by the range of its counter.
double turns_of(const ir::Node& loop, const Facts& facts, const Ranges& ranges);

/// A rough count of the operations that an item runs.
double cost_of(const ir::Region& region, const Facts& facts, const Ranges& ranges);
std::uint64_t cost_of(const ir::Function& fn);

}  // namespace dc::passes
