// What a feed refuses. The bounds on times keep every sum of them within 64 bits.
#pragma once

#include <cstdint>

#include "dotcompute/feed/options.hpp"

namespace dc::feed {

void check_options(const FeedOptions& options, bool has_event_time);

/// In nanoseconds.
std::int64_t checked_event_time(Timespan time);

}  // namespace dc::feed
