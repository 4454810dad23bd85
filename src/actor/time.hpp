#pragma once

#include <algorithm>
#include <chrono>

namespace dc::actor {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = std::chrono::nanoseconds;

inline constexpr Time never = Time::max();

/// It saturates, so that `dc::forever` gives `never`.
inline Time after(Time start, Duration delay) {
  return delay >= never - start ? never : start + std::max(delay, Duration::zero());
}

inline Time from_now(Duration delay) { return delay == Duration::max() ? never : after(Clock::now(), delay); }

}  // namespace dc::actor
