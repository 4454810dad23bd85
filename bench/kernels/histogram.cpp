#include "kernels.hpp"

void bench::histogram(const dc::Stream& stream, const Bytes& in, const Ints& bins) {
  const std::size_t groups = std::min<std::size_t>(in.size() / 16384, 1024);
  const std::size_t steps = in.size() / sizeof(std::uint32_t) / groups / BINS;
  stream.fill(bins, 0);
  stream.launch({.groups = {groups}, .group_size = {BINS}}, [=](dc::Item item) {
    auto& counts = item.shared<std::array<int, BINS>>();
    counts[item.local.x] = 0;
    item.barrier();
    const auto* words = reinterpret_cast<const std::uint32_t*>(in.data());
    for (std::size_t step = 0; step < steps; ++step) {
      const std::uint32_t word = words[(item.group.x * steps + step) * BINS + item.local.x];
      for (int shift = 0; shift < 32; shift += 8)
        dc::atomic_add(counts[(word >> shift) & 255], 1, dc::Order::relaxed, dc::Scope::group);
    }
    item.barrier();
    dc::atomic_add(bins[item.local.x], counts[item.local.x]);
  });
}
