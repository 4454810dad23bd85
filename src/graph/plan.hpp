#pragma once

#include "dotcompute/graph.hpp"
#include "graph/work.hpp"

namespace dc::graph {

/// How a recording is run. It refers to the recording's buffers only by their numbers.
struct Plan {
  /// What was made of one segment.
  struct Part {
    std::vector<runtime::Stage> launches;  ///< One for each stage of its draft, without roots.
    std::vector<Work> work;
  };

  std::vector<Draft> drafts;
  std::vector<Part> parts;
  std::vector<Buffer> buffers;  ///< The recording's, and then the plan's own.
  std::vector<bool> is_owned;   ///< For each of the recording's: whether nothing else holds it.
  std::map<std::uint32_t, detail::Counted<detail::Storage>> homes;  ///< The memory that temporaries share.
  std::string limit;                                                ///< Why no kernels could be built, if that is so.
};

/// Compiles what it fuses. If the device cannot, the kernels run as they are.
Plan make_plan(const Recording& recording, runtime::Timeline& timeline, GraphOptions options);

/// Makes the parts of a plan again, with what tuning has found since.
void retune(Plan& plan, runtime::Timeline& timeline);

/// A stage's launch with the code that it has before any tuning, without roots.
runtime::Stage launch_of(const Draft& draft, const Stage& stage, runtime::DeviceState& device);

}  // namespace dc::graph
