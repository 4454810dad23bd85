// Seeded random kernels as IR, and a launch to run them on.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/ir.hpp"

namespace dc::test {

/// Seeds from 0 on. With --gtest_shuffle they start elsewhere, so --gtest_repeat=N then tries N times as many.
std::vector<std::uint32_t> seeds(std::uint32_t count);

/// A kernel without races whose result the IR defines exactly. It has nested constructs with uniform and divergent
/// jumps, and for a grid, meetings anywhere. One in four can fault. Its roots are those of `Workload`.
ir::Function random_kernel(std::uint32_t seed, ir::Kind kind);

/// The memory and the shape of a launch of a random kernel.
struct Workload {
  Workload(std::uint32_t seed, ir::Kind kind);

  /// Runs `kernel` in the interpreter.
  void interpret(const ir::Function& kernel, std::uint32_t subgroup_size = 4);
  [[nodiscard]] abi::Launch launch() const;

  static constexpr std::size_t input_count = 64;

  std::array<std::uint64_t, 3> extent{};
  std::array<std::uint64_t, 3> group_size{1, 1, 1};
  std::array<std::uint64_t, 10> arguments{};  ///< Two buffers' handles, and then four numbers of 32 bits.
  std::vector<std::uint32_t> input;
  std::vector<std::uint32_t> output;  ///< One for each item.
  bool faulted = false;
};

}  // namespace dc::test
