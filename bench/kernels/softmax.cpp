#include "kernels.hpp"

void bench::softmax(const dc::Stream& stream, Math math, const Floats& in, const Floats& out) {
  const dc::Grid grid{.groups = {out.size() / SOFTMAX_ROW}, .group_size = {SOFTMAX_ROW}};
  const auto kernel = [=](dc::Item item) {
    const float value = in[item.global.x];
    const float greatest = item.group_reduce(value, [](float a, float b) { return std::max(a, b); });
    const float weight = std::exp(value - greatest);
    out[item.global.x] = weight / item.group_sum(weight);
  };
  if (math == Math::fast) {
    stream.launch(grid, dc::fast_math(kernel));
  } else {
    stream.launch(grid, kernel);
  }
}
