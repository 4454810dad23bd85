#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "dotcompute/detail/query/placement.hpp"

namespace dc::query {

/// One step of a query, as `explain` sees it.
struct Node {
  enum class Kind : std::uint8_t {
    source,
    fused,
    pass,  ///< It needs all of its input first.
  };

  const char* name;
  Kind kind = Kind::fused;
  std::shared_ptr<const Node> input{};
  std::shared_ptr<const Node> right{};  ///< Of a join.
  std::size_t rows = 0;                 ///< Of a source.
};

/// `open(placement)` runs the passes that the step needs, and gives the pipe of its rows.
template <class Open>
struct Plan : Node {
  Open open;
};

std::string explain(const Node& last, const Placement& placement);

}  // namespace dc::query
