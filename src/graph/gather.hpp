#pragma once

#include <functional>

#include "graph/draft.hpp"

namespace dc::graph {

/// The places where a pass looks for a partner, nearest first. They are few, so that planning takes time in proportion
/// to the launches.
std::vector<std::size_t> passes_before(std::size_t place);

/// Whether `reader` reads something that `writer` writes.
bool feeds(const Pass& writer, const Pass& reader);

/// Appends the stages of each pass to the nearest earlier one that `may_join` accepts, of those that it can be brought
/// next to without breaking a dependency. With `again`, a pass that has grown tries for an earlier one in its turn.
void gather(std::vector<Pass>& passes, bool again,
            const std::function<bool(const Pass& earlier, Pass& later)>& may_join);

}  // namespace dc::graph
