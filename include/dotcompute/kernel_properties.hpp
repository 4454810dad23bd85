#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace dc {

/// A kernel as one device runs it, for one launch. What the device does not tell is empty.
struct KernelProperties {
  std::string name{};
  std::size_t group_items = 0;      ///< Of this launch. For a `for_each`, what the device chose.
  std::size_t max_group_items = 0;  ///< Registers can put this below the device's limit.
  /// A size of group that keeps the device busiest.
  std::size_t best_group_items = 0;
  std::size_t subgroup_size = 1;  ///< On `cpu`, the items in a vector.
  std::size_t group_memory_bytes = 0;
  std::size_t private_memory_bytes = 0;  ///< For one item, with any registers that spill.
  std::optional<std::size_t> registers{};
  /// The share of a multiprocessor's threads that can be resident, from 0 to 1.
  std::optional<double> occupancy{};
};

}  // namespace dc
