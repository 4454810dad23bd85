// How a launch becomes groups of threads.
#pragma once

#include <algorithm>

#include "codegen/source/program.hpp"

namespace dc::source {

using Triple = std::array<std::uint64_t, 3>;

/// What a plan must fit, and how much it takes to fill the device.
struct Capacity {
  std::uint64_t compute_units;
  std::uint64_t group_items;  ///< The least of the program's entries.
  Triple group_size;
};

struct Plan {
  std::size_t entry;
  Triple groups;
  Triple group_size;
  std::size_t group_memory_bytes;
};

Plan plan_launch(const Program& program, const abi::Launch& launch, const Capacity& capacity);

/// Calls `dispatch(first_group, groups)` for each part of a plan, with at most `most` groups on each axis.
template <class Dispatch>
void for_each_dispatch(const Plan& plan, const Triple& most, Dispatch dispatch) {
  const Triple& all = plan.groups;
  for (std::uint64_t z = 0; z < all[2]; z += most[2]) {
    for (std::uint64_t y = 0; y < all[1]; y += most[1]) {
      for (std::uint64_t x = 0; x < all[0]; x += most[0]) {
        dispatch(Triple{x, y, z},
                 Triple{std::min(most[0], all[0] - x), std::min(most[1], all[1] - y), std::min(most[2], all[2] - z)});
      }
    }
  }
}

}  // namespace dc::source
