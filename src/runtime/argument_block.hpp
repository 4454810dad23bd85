// The buffers in a kernel's argument block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "dotcompute/detail/entry.hpp"

namespace dc::runtime {

using RawHandle = detail::Handle<std::byte>;

inline RawHandle handle_of(const abi::KernelImage& image, const std::byte* arguments, std::size_t root) {
  RawHandle handle;
  std::memcpy(&handle, arguments + image.roots[root].argument_offset, sizeof handle);
  return handle;
}

/// Where a root starts in its storage, or in the address space if it is host memory.
inline std::size_t position(const RawHandle& handle) {
  return handle.storage != nullptr ? handle.offset_bytes : reinterpret_cast<std::uintptr_t>(handle.data);
}

/// Makes `block` what a kernel is to see.
inline void copy_with_virtual_addresses(const abi::KernelImage& image, const std::byte* arguments, std::byte* block) {
  std::memcpy(block, arguments, image.argument_bytes);
  for (std::size_t i = 0; i < image.root_count; ++i) {
    const RawHandle raw = handle_of(image, arguments, i);
    // Kernels order pointers into different roots by the last two words.
    const std::array<std::uint64_t, 4> words{abi::virtual_address(i, position(raw)), raw.size,
                                             reinterpret_cast<std::uintptr_t>(raw.storage), position(raw)};
    static_assert(sizeof words == sizeof raw);
    std::memcpy(block + image.roots[i].argument_offset, words.data(), sizeof words);
  }
}

}  // namespace dc::runtime
