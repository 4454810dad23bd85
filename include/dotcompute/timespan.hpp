#pragma once

#include <chrono>
#include <cstdint>
#include <ratio>
#include <type_traits>
#include <utility>

namespace dc {

/// Takes any `std::chrono::duration`. One that is too long for nanoseconds is `dc::forever`, where it would wrap.
struct Timespan : std::chrono::nanoseconds {
  constexpr Timespan() : duration(0) {}

  template <class Count, class Unit>
  constexpr Timespan(std::chrono::duration<Count, Unit> time) : duration(saturated(time)) {}

 private:
  template <class Count, class Unit>
  static constexpr std::chrono::nanoseconds saturated(std::chrono::duration<Count, Unit> time) {
    constexpr std::int64_t most = INT64_MAX / std::ratio_divide<Unit, std::nano>::num;
    if constexpr (std::is_floating_point_v<Count>) {
      if (!(time.count() < static_cast<Count>(most) / 2)) return max();  // NaN too.
      if (time.count() < static_cast<Count>(-most) / 2) return -max();
    } else {
      if (std::cmp_greater(time.count(), most)) return max();
      if (std::cmp_less(time.count(), -most)) return -max();
    }
    return std::chrono::duration_cast<std::chrono::nanoseconds>(time);
  }
};

/// A timeout that never comes.
inline constexpr Timespan forever = std::chrono::nanoseconds::max();

}  // namespace dc
