#pragma once

#include <dotcompute/dotcompute.hpp>

/// Both files instantiate this kernel, and so share its code.
inline void double_all(const dc::Device& device, const dc::Buffer<int>& x) {
  device.for_each(x.size(), [=](std::size_t i) { x[i] *= 2; });
}

void step_in_other_file(const dc::Device& device, const dc::Buffer<int>& x);
