// A kernel that does nothing but give each item's own cells their values defines them: any item can work one out.
#pragma once

#include "fusion/forward.hpp"

namespace dc::fusion {

/// Why a kernel is no definition, in words that follow "it"; or an empty string.
std::string why_not_definition(const Kernel& kernel);

/// An id of a definition's item, as a sum of multiples of a reader's values.
struct Coordinate {
  std::vector<std::pair<const ir::Node*, std::int64_t>> terms;
  std::int64_t constant = 0;

  auto operator<=>(const Coordinate&) const = default;
};

/// Where a load's value comes from.
struct Source {
  const Kernel* definition;
  Cell cell;
  std::array<Coordinate, 3> ids;
  /// The first coordinate numbers the items in the order of their cells, and division must take it apart.
  bool is_numbered = false;
};

/// The root of `writer` that `load` may read from, if there is one.
std::optional<std::uint32_t> root_behind(const Kernel& writer, const Kernel& reader, const Touch& load);

/// Empty unless the load provably gets, whichever item makes it, one value that `definition` stores in `root`.
std::optional<Source> locate(const Kernel& definition, std::uint32_t root, const Kernel& reader, const Touch& load);

/// Emits the ids of the item that stores what `load` gets, in the place of that load.
Ids emit_ids(Assembly& assembly, Splice& reader, const Source& source);

/// Emits one item of a definition, and returns the value of each of its cells.
Cells evaluate(Assembly& assembly, const Kernel& definition, Forwarder::Options options);

}  // namespace dc::fusion
