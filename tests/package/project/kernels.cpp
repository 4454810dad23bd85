#include <dotcompute/dotcompute.hpp>

[[dc::kernel]] void scale(dc::Item item, std::span<int> values, int factor) { values[item.global.x] *= factor; }

void count_up(const dc::Device& device, const dc::Buffer<int>& values) {
  device.for_each(values.size(), [=](int i) { values[i] = i; });
}
