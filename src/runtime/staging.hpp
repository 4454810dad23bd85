#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>

#include "runtime/backend.hpp"

namespace dc::runtime {

/// Copies between ordinary host memory and one device, through two pinned blocks: the host fills or empties one while
/// the device works on the other. It has a queue of its own, so copies overlap kernels.
/// Both calls block, and are made without the runtime's lock.
class Staging {
 public:
  explicit Staging(DiscreteBackend& backend) : backend_(backend) {}

  void upload(MemoryRange target, const std::byte* source);
  void download(std::byte* target, MemoryRange source);

 private:
  /// Returns the number of chunks for a copy of this size.
  std::size_t prepare(std::size_t size_bytes);
  [[nodiscard]] MemoryRange chunk(MemoryRange whole, std::size_t index) const;
  [[nodiscard]] std::byte* block(std::size_t index) const { return pinned_.data + (index % 2 * chunk_bytes_); }

  DiscreteBackend& backend_;
  std::mutex mutex_;
  std::unique_ptr<Queue> queue_;
  Pinned pinned_;
  std::size_t chunk_bytes_ = 0;
};

}  // namespace dc::runtime
