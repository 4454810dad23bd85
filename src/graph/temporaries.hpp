// A temporary is a buffer that only its graph holds, and that each run writes before it reads.
#pragma once

#include "graph/draft.hpp"

namespace dc::graph {

/// A buffer of a plan.
struct Buffer {
  std::size_t size_bytes;
  /// The one whose memory it uses: itself, or another that it takes turns with.
  std::uint32_t home;
};

/// Finds the temporaries among the private buffers of a draft whose passes are still its steps. Each time that one is
/// overwritten whole, it becomes a new buffer.
void find_temporaries(Draft& draft, std::vector<Buffer>& buffers);

/// Gives each temporary that needs memory a home, which is a new buffer. Those whose lives do not meet share one.
void share_memory(std::span<const Draft> drafts, std::vector<Buffer>& buffers);

}  // namespace dc::graph
