// This file holds no kernel, so any compiler can build it.
#include <dotcompute/actor.hpp>  // Any compiler can build it.
#include <dotcompute/dotcompute.hpp>

#if defined(MAIN_IS_GNU) && defined(__clang__)
#error "a file that dotcompute_enable does not list must keep the project's compiler"
#endif

void count_up(const dc::Device& device, const dc::Buffer<int>& values);

int main() {
  const dc::Device device = dc::Device::open("cpu");
  const dc::Buffer<int> values(4);
  count_up(device, values);
  device.launch("scale", dc::Grid{.groups = {2}, .group_size = {2}}, values, 10);
  return values.to_vector() == std::vector{0, 10, 20, 30} ? 0 : 1;
}
