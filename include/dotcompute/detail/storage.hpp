// The compiled half of `dc::Buffer`, which knows bytes but no types.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dotcompute/detail/entry.hpp"

namespace dc::detail {

/// A part of a storage. `storage` may be null if the part is empty.
struct Region {
  Storage* storage = nullptr;
  std::size_t offset_bytes = 0;
  std::size_t size_bytes = 0;
};

/// A launch that conflicts with `read` or `write` is an error. The other two are brief, and it waits for them.
enum class HostAccess : std::uint8_t {
  read,
  write,
  copy_out,
  overwrite,  ///< Every byte will be written, so the old ones need not move.
};

enum class Contents : std::uint8_t { zeros, unspecified };

/// Returns one with a count of one, or null for no elements.
Storage* create_storage(std::size_t count, std::size_t element_bytes, Contents contents = Contents::zeros);

// Both accept null.
void retain(Storage* storage) noexcept;
void release(Storage* storage) noexcept;

/// Waits for the region's launches, throws their fault, and brings the bytes to the host. Holds a count until closed.
void* open_view(Region region, HostAccess access);
void close_view(Region region, HostAccess access) noexcept;

void fill_region(Region region, const void* element, std::size_t element_bytes);
void copy_to_region(Region target, const void* source);
void copy_to_region(Region target, Region source);

[[noreturn]] void throw_bad_slice(std::size_t offset, std::size_t count, std::size_t size);
[[noreturn]] void throw_size_mismatch(const char* what, std::size_t given, std::size_t expected);
[[noreturn]] void throw_host_access();

}  // namespace dc::detail
