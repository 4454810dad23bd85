#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "dotcompute/device.hpp"
#include "runtime/backend.hpp"
#include "runtime/timeline.hpp"

namespace dc::runtime {

struct Block {
  Memory memory = nullptr;
  std::size_t capacity_bytes = 0;
  bool zeroed = false;
  /// Work that may still use it. Its next owner comes after that.
  std::vector<Point> pending{};
};

/// Keeps freed blocks by size class, in stream order: a block goes straight back to the timeline that is still using
/// it, and to anyone once that work is done. Every member needs the runtime's lock.
class Pool {
 public:
  /// Without a backend, it pools host memory.
  explicit Pool(DiscreteBackend* backend = nullptr);

  /// The block's pending work is all on `user`, which is null for the host.
  Block take(Lock& lock, std::size_t size_bytes, const Timeline* user);
  void give_back(Block block) noexcept;

  /// Frees every kept block, after waiting for it.
  void trim(Lock& lock);

  [[nodiscard]] const PoolStats& stats() const { return stats_; }

 private:
  [[nodiscard]] std::size_t size_class(std::size_t size_bytes) const;
  std::optional<Block> reuse(std::size_t capacity_bytes, const Timeline* user);
  Block allocate(Lock& lock, std::size_t capacity_bytes);
  /// Frees blocks that no work uses, the largest first, until at most `limit_bytes` are kept.
  void shrink(std::size_t limit_bytes) noexcept;

  DiscreteBackend* backend_;
  std::size_t most_kept_bytes_;
  std::map<std::size_t, std::deque<Block>, std::greater<>> kept_;  ///< By capacity, oldest first.
  PoolStats stats_;
};

}  // namespace dc::runtime
