#include "kernels.hpp"

void bench::reduce(const dc::Stream& stream, const Floats& in, const Floats& sums) {
  constexpr std::size_t group_size = 256;
  stream.launch({.groups = {sums.size()}, .group_size = {group_size}}, [=](dc::Item item) {
    auto& partial = item.shared<std::array<float, group_size>>();
    const std::size_t local = item.local.x;
    float sum = 0;
    for (std::size_t k = 0; k < REDUCE_BLOCK; k += group_size) sum += in[item.group.x * REDUCE_BLOCK + k + local];
    partial[local] = sum;
    item.barrier();
    for (std::size_t stride = group_size / 2; stride > 0; stride /= 2) {
      if (local < stride) partial[local] += partial[local + stride];
      item.barrier();
    }
    if (local == 0) sums[item.group.x] = partial[0];
  });
}
