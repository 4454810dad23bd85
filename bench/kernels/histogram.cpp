#include "kernels.hpp"

void bench::histogram(const dc::Device& device, const Bytes& in, const Ints& bins) {
  const std::size_t groups = std::min<std::size_t>(in.size() / 16384, 1024);
  const std::size_t steps = in.size() / groups / BINS;
  bins.fill(0);
  device.launch({.groups = {groups}, .group_size = {BINS}}, [=](dc::Item item) {
    auto& counts = item.shared<std::array<int, BINS>>();
    counts[item.local.x] = 0;
    item.barrier();
    for (std::size_t step = 0; step < steps; ++step) {
      const std::uint8_t value = in[(item.group.x * steps + step) * BINS + item.local.x];
      dc::atomic_add(counts[value], 1, dc::Order::relaxed, dc::Scope::group);
    }
    item.barrier();
    dc::atomic_add(bins[item.local.x], counts[item.local.x]);
  });
}
