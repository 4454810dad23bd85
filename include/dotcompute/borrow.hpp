#pragma once

#include <memory>
#include <span>
#include <utility>

#include "dotcompute/buffer.hpp"

namespace dc {

namespace detail {

/// A read-only storage, with a count of one, over the caller's memory.
Region borrow_region(std::span<const std::byte> memory, std::shared_ptr<const void> owner);

}  // namespace detail

/// A read-only buffer over host memory, with no copy. The memory must not change or go while the buffer has a handle.
/// The last handle to go waits for the buffer's launches, and then lets go of `owner`.
template <class T>
[[nodiscard]] Buffer<T> borrow(std::span<const T> memory, std::shared_ptr<const void> owner = {}) {
  const detail::Region region = detail::borrow_region(std::as_bytes(memory), std::move(owner));
  return Buffer<T>(
      detail::Handle<T>{.size = memory.size(), .storage = region.storage, .offset_bytes = region.offset_bytes});
}

}  // namespace dc
