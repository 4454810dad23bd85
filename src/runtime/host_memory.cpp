#include "runtime/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace dc::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;
constexpr std::size_t least_mapped_bytes = std::size_t{256} << 10U;

// Large buffers that all began on a page boundary would put x[i], y[i] and z[i] in one cache set, and make loads wait
// for unrelated stores with the same low twelve address bits. So each starts at the next of sixteen offsets.
constexpr std::size_t stagger_count = 16;
constexpr std::size_t stagger_step_bytes = 21 * alignment;

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// A mapping starts on a huge-page boundary, which is how `free_host` finds it again.
std::size_t mapped_bytes(std::size_t size_bytes) {
  return round_up(size_bytes + (stagger_count * stagger_step_bytes), page_bytes());
}

void* map_staggered(std::size_t size_bytes) {
  if (size_bytes > host_memory_bytes()) return nullptr;  // A system that overcommits would kill the process later.
  const std::size_t length = mapped_bytes(size_bytes);
  void* raw = mmap(nullptr, length + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (raw == MAP_FAILED) return nullptr;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(raw) % huge_page_bytes;
  std::byte* start = static_cast<std::byte*>(raw) + head;
  if (head != 0) munmap(raw, head);
  munmap(start + length, huge_page_bytes - head);
  if (length >= huge_page_bytes) madvise(start, length, MADV_HUGEPAGE);

  static std::atomic<std::size_t> turn{0};
  return start + (turn++ % stagger_count * stagger_step_bytes);
}

}  // namespace

void* allocate_host(std::size_t size_bytes) {
  if (size_bytes >= least_mapped_bytes) return map_staggered(size_bytes);
  return std::aligned_alloc(alignment, round_up(size_bytes, alignment));
}

void free_host(void* memory, std::size_t size_bytes) noexcept {
  if (size_bytes >= least_mapped_bytes) {
    const std::size_t stagger = reinterpret_cast<std::uintptr_t>(memory) % huge_page_bytes;
    munmap(static_cast<std::byte*>(memory) - stagger, mapped_bytes(size_bytes));
  } else {
    std::free(memory);
  }
}

bool host_allocation_is_zeroed(std::size_t size_bytes) { return size_bytes >= least_mapped_bytes; }

std::size_t host_memory_bytes() {
  static const std::size_t bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  return bytes;
}

std::byte* AlignedBytes::grow(std::size_t size_bytes) {
  const std::size_t capacity_bytes = round_up(size_bytes, alignment);
  auto* data = static_cast<std::byte*>(allocate_host(capacity_bytes));
  if (data == nullptr) throw std::bad_alloc();
  free_host(std::exchange(data_, data), std::exchange(capacity_bytes_, capacity_bytes));
  return data_;
}

}  // namespace dc::runtime
