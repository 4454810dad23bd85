#include "runtime/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/host_memory.hpp"

namespace dc::runtime {
namespace {

constexpr std::size_t least_block_bytes = 256;
constexpr std::size_t widest_class_bytes = std::size_t{16} << 20U;

/// With this many busy blocks in a class, the producer is far ahead of the device, and waits instead of growing it.
constexpr std::size_t most_busy_blocks = 8;

bool usable(const Block& block, const Timeline* user) {
  return std::ranges::all_of(block.pending, [&](Point point) { return point.timeline == user || point.reached(); });
}

/// Takes a copy, since the lock is dropped.
void finish_all(Lock& lock, const std::vector<Point> points) {  // NOLINT(performance-unnecessary-value-param)
  for (const Point point : points) point.timeline->finish(lock, point.ticket);
}

}  // namespace

Pool::Pool(DiscreteBackend* backend)
    : backend_(backend),
      most_kept_bytes_(backend != nullptr ? backend->info().memory_bytes / 4 : host_memory_bytes() / 16) {}

/// Four classes to each doubling waste a fifth at most.
std::size_t Pool::size_class(std::size_t size_bytes) const {
  const std::size_t step = std::clamp(std::bit_floor(size_bytes) / 4, least_block_bytes, widest_class_bytes);
  const std::size_t capacity_bytes = round_up(size_bytes, step);
  if (backend_ == nullptr) return capacity_bytes;
  const DeviceInfo& device = backend_->info();
  if (size_bytes > device.limits.buffer_bytes) {
    throw Error(size_bytes > device.memory_bytes ? ErrorKind::out_of_memory : ErrorKind::limit,
                fmt::format("a buffer of {} bytes does not fit in the memory of {}, which allows {} for one buffer; "
                            "split the data into buffers of that size or less",
                            size_bytes, device.id, device.limits.buffer_bytes),
                {.device = device.id});
  }
  return std::min(capacity_bytes, device.limits.buffer_bytes);
}

Block Pool::take(Lock& lock, std::size_t size_bytes, const Timeline* user) {
  const std::size_t capacity_bytes = size_class(size_bytes);
  std::optional<Block> block = reuse(capacity_bytes, user);
  if (const auto busy = kept_.find(capacity_bytes); !block && busy != kept_.end()) {
    if (busy->second.size() >= most_busy_blocks) finish_all(lock, busy->second.front().pending);
    block = reuse(capacity_bytes, user);
  }
  if (!block) block = allocate(lock, capacity_bytes);
  ++stats_.requests;
  stats_.used_bytes += capacity_bytes;
  stats_.peak_used_bytes = std::max(stats_.peak_used_bytes, stats_.used_bytes);
  return std::move(*block);
}

std::optional<Block> Pool::reuse(std::size_t capacity_bytes, const Timeline* user) {
  const auto found = kept_.find(capacity_bytes);
  if (found == kept_.end()) return std::nullopt;
  std::deque<Block>& blocks = found->second;
  // The newest is the likeliest to be in cache.
  const auto newest =
      std::find_if(blocks.rbegin(), blocks.rend(), [&](const Block& block) { return usable(block, user); });
  if (newest == blocks.rend()) return std::nullopt;
  Block block = std::move(*newest);
  blocks.erase(std::next(newest).base());
  stats_.kept_bytes -= capacity_bytes;
  std::erase_if(block.pending, [](Point point) { return point.reached(); });
  return block;
}

Block Pool::allocate(Lock& lock, std::size_t capacity_bytes) {
  if (backend_ != nullptr) throw_if_driver_is_gone(backend_->info());
  const auto attempt = [&] {
    const Unlocked unlocked(lock);
    return backend_ != nullptr ? backend_->allocate(capacity_bytes) : allocate_host(capacity_bytes);
  };
  shrink(most_kept_bytes_);
  if (stats_.kept_bytes > most_kept_bytes_) trim(lock);
  Memory memory = attempt();
  if (memory == nullptr) {
    trim(lock);
    memory = attempt();
  }
  if (memory == nullptr) {
    const std::string device = backend_ != nullptr ? backend_->info().id : "";
    throw Error(ErrorKind::out_of_memory,
                fmt::format("{} is out of memory for a buffer of {} bytes, with {} bytes in other buffers; drop some "
                            "of those, or work on smaller parts",
                            device.empty() ? "the host" : device, capacity_bytes, stats_.used_bytes),
                {.device = device});
  }
  ++stats_.driver_allocations;
  return {memory, capacity_bytes, backend_ == nullptr && host_allocation_is_zeroed(capacity_bytes)};
}

void Pool::give_back(Block block) noexcept {
  block.zeroed = false;
  stats_.used_bytes -= block.capacity_bytes;
  stats_.kept_bytes += block.capacity_bytes;
  kept_[block.capacity_bytes].push_back(std::move(block));
  shrink(most_kept_bytes_);
}

void Pool::trim(Lock& lock) {
  std::vector<Point> points;
  for (const auto& [capacity_bytes, blocks] : kept_) {
    for (const Block& block : blocks) points.insert(points.end(), block.pending.begin(), block.pending.end());
  }
  finish_all(lock, points);
  shrink(0);
}

void Pool::shrink(std::size_t limit_bytes) noexcept {
  if (stats_.kept_bytes <= limit_bytes || exiting()) return;
  for (auto& [capacity_bytes, blocks] : kept_) {
    for (auto block = blocks.begin(); block != blocks.end() && stats_.kept_bytes > limit_bytes;) {
      if (!usable(*block, nullptr)) {
        ++block;
        continue;
      }
      if (backend_ != nullptr) {
        backend_->free(block->memory);
      } else {
        free_host(block->memory, capacity_bytes);
      }
      stats_.kept_bytes -= capacity_bytes;
      block = blocks.erase(block);
    }
  }
}

}  // namespace dc::runtime
