#pragma once

#include <cstddef>

namespace dc::runtime {

/// Aligned to 256 bytes. Null if the system is out of memory.
void* allocate_host(std::size_t size_bytes);
void free_host(void* memory, std::size_t size_bytes) noexcept;

/// Whether a new allocation of this size is all zeros.
bool host_allocation_is_zeroed(std::size_t size_bytes);

std::size_t host_memory_bytes();

/// Reusable bytes that are aligned to 256.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  AlignedBytes(const AlignedBytes&) = delete;
  AlignedBytes& operator=(const AlignedBytes&) = delete;
  ~AlignedBytes() { free_host(data_, capacity_bytes_); }

  /// Growing loses the contents. Throws `std::bad_alloc`.
  std::byte* reserve(std::size_t size_bytes) { return size_bytes <= capacity_bytes_ ? data_ : grow(size_bytes); }

 private:
  std::byte* grow(std::size_t size_bytes);

  std::byte* data_ = nullptr;
  std::size_t capacity_bytes_ = 0;
};

constexpr std::size_t divide_up(std::size_t value, std::size_t step) { return (value + step - 1) / step; }
constexpr std::size_t round_up(std::size_t value, std::size_t step) { return divide_up(value, step) * step; }

}  // namespace dc::runtime
