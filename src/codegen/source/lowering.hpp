// The passes that write what a target lacks in terms of what it has. `generate` gives their order.
#pragma once

#include "codegen/source/dialect.hpp"

namespace dc::source {

/// No access is wider or better aligned than this.
inline constexpr std::uint64_t widest_access_bytes = 16;

/// Chooses between inline PTX and the code beside it, and writes the named barriers and matrix products that the
/// target cannot run.
ir::Function lower_low_level(const ir::Function& fn, const Target& target);

/// Replaces `lane` and `subgroup_size`, and where a subgroup is one item, the subgroup ops.
ir::Function lower_lanes(const ir::Function& fn, const Target& target);

/// Writes sums and votes with shuffles and group memory. Expects that every item reaches each, as after `converge`.
ir::Function lower_collectives(const ir::Function& fn, const Target& target);

/// Afterwards atomics are relaxed, with fences around them, and each is one that the target has.
ir::Function lower_atomics(const ir::Function& fn, const Target& target);

/// Afterwards each access is aligned to its whole size, a power of two, and a wide one moves values of 32 or 64 bits.
ir::Function lower_accesses(const ir::Function& fn);

/// Takes weighted sums of a word's bytes, as in an image filter, without unpacking them. Leaves dead code.
ir::Function use_byte_dots(const ir::Function& fn);

/// Makes division total, and writes the conversions and bit counts that the target lacks.
ir::Function lower_arithmetic(const ir::Function& fn, const Target& target);

}  // namespace dc::source
