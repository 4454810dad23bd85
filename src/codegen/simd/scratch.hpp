#pragma once

#include "ir/ir.hpp"

namespace dc::simd {

/// Where a kernel's group and private memory lie in the scratch space that the runtime gives it. In order: the roots of
/// fixed size, those sized by the group or the launch, and then a frame of private roots for each vector of the group.
class Scratch {
 public:
  /// Every root and frame starts on a multiple of this.
  static constexpr std::uint64_t alignment = 64;

  struct Slot {
    std::uint64_t offset = 0;  ///< From the start, or in a frame.
    /// Of a private root. If each access has this size, the lanes' copies are interleaved in such words, so that the
    /// same word of them all is a vector. Otherwise it is 0, and the copies lie `lane_bytes` apart.
    std::uint64_t word_bytes = 0;
    std::uint64_t lane_bytes = 0;
  };

  Scratch(const ir::Function& fn, unsigned lanes);

  [[nodiscard]] const Slot& operator[](std::uint32_t root) const { return slots_[root]; }
  [[nodiscard]] std::uint64_t fixed_roots_bytes() const { return fixed_roots_bytes_; }
  [[nodiscard]] std::uint64_t frame_bytes() const { return frame_bytes_; }

  /// The terms of `abi::CpuCode`.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t bytes_per_item() const { return bytes_per_item_; }

 private:
  std::vector<Slot> slots_;
  std::uint64_t fixed_roots_bytes_ = 0;
  std::uint64_t frame_bytes_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t bytes_per_item_ = 0;
};

}  // namespace dc::simd
