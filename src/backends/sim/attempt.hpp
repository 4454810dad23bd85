#pragma once

#include <cstdint>
#include <source_location>

#include "dotcompute/detail/abi.hpp"

namespace dc::sim {

/// If this thread is in a `detail::attempt`, ends that with this fault and does not return. No destructor runs.
void fail_attempt(abi::SiteKind kind, const char* text, std::source_location place, std::uint64_t index = 0,
                  std::uint64_t extent = 0);

}  // namespace dc::sim
