#include "pipelines.hpp"

void bench::small_steps(dc::Stream& s, const Floats& state, const Floats& other, bool can_fuse) {
  const std::size_t n = state.size();
  for (int step = 0; step < small_step_count; ++step) {
    const Floats& from = step % 2 == 0 ? state : other;
    const Floats& to = step % 2 == 0 ? other : state;
    if (can_fuse) {
      s.for_each(n, [=](std::size_t i) { to[i] = 0.5F * from[i] + 1; });
    } else {
      s.for_each(n, [=](std::size_t i) { to[i] = 0.5F * from[n - 1 - i] + 1; });
    }
  }
}
