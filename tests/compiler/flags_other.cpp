#include "flags.hpp"

namespace {

struct Step {
  dc::Buffer<int> x;
  void operator()(std::size_t i) const { x[i] += 2; }
};

}  // namespace

void step_in_other_file(const dc::Device& device, const dc::Buffer<int>& x) {
  device.for_each(x.size(), Step{x});
  double_all(device, x);
}
