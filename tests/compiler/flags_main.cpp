// Kernels mean the same whatever flags the host's code is built with. flags.sh builds this in many ways.
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "flags.hpp"

namespace {

/// The other file has a `Step` too.
struct Step {
  dc::Buffer<int> x;
  void operator()(std::size_t i) const { x[i] += 1; }
};

bool expect(bool ok, const char* what) {
  if (!ok) std::printf("wrong: %s\n", what);
  return ok;
}

}  // namespace

int main() {
  const dc::Device device = dc::Device::open("cpu");
  const dc::Buffer<int> x(100);
  device.for_each(x.size(), Step{x});
  step_in_other_file(device, x);
  double_all(device, x);
  bool ok = expect(x.to_vector() == std::vector(100, 12), "each file runs its own Step");

  // NaN, 1, 4097, 4097 squared as a float, the least subnormal, and the largest int.
  const dc::Buffer<std::uint32_t> in(
      std::array<std::uint32_t, 6>{0x7fc00000, 0x3f800000, 0x45800800, 0x4b801000, 1, 0x7fffffff});
  const dc::Buffer<std::uint32_t> out(5);
  device.for_each(1, [=](int) {
    std::array<float, 5> f{};
    std::memcpy(f.data(), in.data(), sizeof f);
    const float square = f[2] * f[2];
    out[0] = std::bit_cast<std::uint32_t>(std::fmin(f[0], f[1]));
    out[1] = f[0] <= f[1] || f[0] > f[1] ? 0 : 1;
    out[2] = std::bit_cast<std::uint32_t>(square - f[3]);
    out[3] = std::bit_cast<std::uint32_t>(f[4] * 2);
    out[4] = static_cast<int>(in[5]) + 1 < static_cast<int>(in[5]) ? 1 : 0;
  });
  ok &= expect(out.to_vector() == std::vector<std::uint32_t>{0x3f800000, 1, 0, 2, 1},
               "floats are strict, and integers wrap");
  return ok ? 0 : 1;
}
