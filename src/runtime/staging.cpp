#include "runtime/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/host_memory.hpp"
#include "runtime/process.hpp"

namespace dc::runtime {
namespace {

// Pinning is slow, so the blocks grow only as far as the copies need.
constexpr std::size_t least_chunk_bytes = std::size_t{64} << 10U;
constexpr std::size_t most_chunk_bytes = std::size_t{4} << 20U;

}  // namespace

std::size_t Staging::prepare(std::size_t size_bytes) {
  throw_if_driver_is_gone(backend_.info());
  if (!queue_) queue_ = backend_.create_queue();
  const std::size_t wanted_bytes = std::clamp(std::bit_ceil(size_bytes) / 4, least_chunk_bytes, most_chunk_bytes);
  if (wanted_bytes > chunk_bytes_) {
    const Pinned old = std::exchange(pinned_, backend_.allocate_pinned(2 * wanted_bytes));
    chunk_bytes_ = wanted_bytes;
    if (old.data != nullptr) backend_.free_pinned(old);
  }
  return divide_up(size_bytes, chunk_bytes_);
}

MemoryRange Staging::chunk(MemoryRange whole, std::size_t index) const {
  const std::size_t start = index * chunk_bytes_;
  return {whole.memory, whole.offset_bytes + start, std::min(chunk_bytes_, whole.size_bytes - start)};
}

void Staging::upload(MemoryRange target, const std::byte* source) {
  const std::lock_guard lock(mutex_);
  const std::size_t count = prepare(target.size_bytes);
  std::array<std::unique_ptr<Marker>, 2> sent;
  for (std::size_t i = 0; i < count; ++i) {
    if (i >= 2) sent[i % 2]->wait();
    const MemoryRange part = chunk(target, i);
    std::memcpy(block(i), source + (i * chunk_bytes_), part.size_bytes);
    queue_->upload(part, block(i));
    if (i + 2 < count) sent[i % 2] = queue_->mark(Timing::off);
  }
  queue_->finish();
}

void Staging::download(std::byte* target, MemoryRange source) {
  const std::lock_guard lock(mutex_);
  const std::size_t count = prepare(source.size_bytes);
  queue_->download(block(0), chunk(source, 0));
  for (std::size_t i = 0; i < count; ++i) {
    queue_->finish();
    if (i + 1 < count) {
      queue_->download(block(i + 1), chunk(source, i + 1));
      queue_->mark(Timing::off)->done();  // Sends it off.
    }
    std::memcpy(target + (i * chunk_bytes_), block(i), chunk(source, i).size_bytes);
  }
}

}  // namespace dc::runtime
