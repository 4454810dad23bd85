// Single operators on random integers, which we and each peer solve in our own ways.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace dc {
class Device;
}

namespace bench {

enum class Job : std::uint8_t {
  sum,             ///< Of `values`.
  scan,            ///< The running sum of `keys`, which wraps.
  compact,         ///< The odd `keys`.
  sort,            ///< A sorted copy of `keys`.
  top,             ///< The ten largest `keys`.
  filter_map_sum,  ///< The sum of the squares of the odd `values`.
  group,           ///< The sum of `values` for each of `keys`.
  join,            ///< The sum of each value times its key's weight, where `right_keys` has the key.
};

using Words = std::vector<std::uint32_t>;

struct JobInput {
  Words keys, values;
  Words right_keys, weights;  ///< No key repeats.
};

/// The result's rows in order. Groups are sorted, each with its key above a sum of 32 bits.
using Answer = std::vector<std::uint64_t>;

inline std::uint64_t group_row(std::uint64_t key, std::uint64_t sum) { return (key << 32U) + sum; }

struct Solver {
  std::string name;
  /// Solves the job, and waits. The result stays on the device.
  std::function<void()> run;
  /// Fetches the last result, in which groups may have any order.
  std::function<Answer()> answer;
};

Solver our_solver(const dc::Device& device, Job job, const JobInput& input);
/// Plain C++ on one thread, and Highway's sort. They borrow `input`.
std::vector<Solver> host_solvers(Job job, const JobInput& input);
/// CUB, Thrust and kernels written by hand.
std::vector<Solver> cuda_solvers(int device, Job job, const JobInput& input);

}  // namespace bench
