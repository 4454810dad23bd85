#pragma once

#include <functional>

#include "graph/draft.hpp"

namespace dc::graph {

/// How far back a pass looks for another, so that planning takes time in proportion to the launches.
inline constexpr std::size_t most_passes_apart = 16;

/// Whether `reader` reads something that `writer` writes.
bool feeds(const Pass& writer, const Pass& reader);

/// Appends the stages of each pass to the nearest earlier one that `may_join` accepts, of those that it can be brought
/// next to without breaking a dependency. With `again`, a pass that has grown tries for an earlier one in its turn.
void gather(std::vector<Pass>& passes, bool again,
            const std::function<bool(const Pass& earlier, Pass& later)>& may_join);

}  // namespace dc::graph
