// A reader works out each value that it would have loaded, so the buffer between two kernels is never written.
#pragma once

#include "fusion/definition.hpp"

namespace dc::fusion {

/// By load of the reader.
using Sources = std::map<const ir::Node*, Source>;

/// Adds where each load of `reader` from `definition` gets its value. Returns why that is not known, or why the reader
/// cannot run the definition's code, or else an empty string.
std::string find_sources(const Kernel& definition, const Kernel& reader, Sources& sources);

/// About how many operations the whole of `reader` would spend on working out those values.
double work_to_recompute(const Kernel& reader, const Sources& sources);

SharedKernel recompute(const Kernel& definition, const Kernel& reader, const Sources& sources);

}  // namespace dc::fusion
