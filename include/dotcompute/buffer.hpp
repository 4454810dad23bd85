#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "dotcompute/detail/entry.hpp"
#include "dotcompute/detail/index.hpp"
#include "dotcompute/detail/storage.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/host_view.hpp"

namespace dc {

template <class T>
class Buffer;

namespace detail {

template <class T>
inline constexpr bool is_buffer = false;
template <class T>
inline constexpr bool is_buffer<Buffer<T>> = true;

/// A contiguous range in host memory.
template <class R>
concept HostRange =
    !is_buffer<std::remove_cvref_t<R>> && std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

template <class R, class T>
concept HostRangeOf = HostRange<R> && std::same_as<std::ranges::range_value_t<R>, T>;

}  // namespace detail

/// A shared handle to an array that moves between the host and devices when it has to. Copies refer to the same
/// elements, and a const handle can still write them.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>,
                "a buffer moves its elements as bytes, so they must be trivially copy-constructible and destructible; "
                "keep strings, vectors and buffers in buffers of their own");
  static_assert(!std::is_const_v<T>, "drop the const; to stop a kernel writing, pass it as std::span<const T>");
  static_assert(alignof(T) <= 256, "a buffer's elements can be aligned to 256 bytes at most");

 public:
  using value_type = T;
  using iterator = T*;

  Buffer() = default;

  /// `count` elements whose bytes are all zero. Memory is taken at first use.
  template <detail::Integer I>
  explicit Buffer(I count)
      : handle_{.size = detail::to_size(count), .storage = detail::create_storage(detail::to_size(count), sizeof(T))} {}

  template <detail::HostRangeOf<T> R>
  explicit Buffer(R&& values) : Buffer(std::ranges::size(values)) {
    copy_from(std::forward<R>(values));
  }

  /// For `Buffer<float>({1, 2, 3})`.
  template <std::size_t N>
    requires(N > 1)
  explicit Buffer(const T (&values)[N]) : Buffer(std::span(values)) {}  // NOLINT(modernize-avoid-c-arrays)

  /// Takes over a count of the storage.
  explicit Buffer(const detail::Handle<T>& handle) : handle_(handle) {}

  Buffer(const Buffer& other) noexcept : handle_{.data = other.handle_.data, .size = other.handle_.size} {
    if (dc_on_device()) return;
    handle_ = other.handle_;
    detail::retain(handle_.storage);
  }
  Buffer(Buffer&& other) noexcept : handle_{.data = other.handle_.data, .size = other.handle_.size} {
    if (!dc_on_device()) handle_ = std::exchange(other.handle_, {});
  }
  Buffer& operator=(Buffer other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Buffer() {
    if (!dc_on_device()) detail::release(handle_.storage);
  }

  [[nodiscard]] std::size_t size() const noexcept { return handle_.size; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Shares `count` elements from `offset` on.
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t count) const {
    if (offset > size() || count > size() - offset) {
      if (dc_on_device()) dc_fail("a slice reaches past the end of its buffer");
      detail::throw_bad_slice(offset, count, size());
    }
    Buffer part = *this;
    part.handle_.size = count;
    if (in_kernel()) {
      part.handle_.data += offset;
    } else {
      part.handle_.offset_bytes += offset * sizeof(T);
    }
    return part;
  }

  // In a kernel. On the host these throw; use `read` or `write`.

  [[nodiscard]] T* data() const {
    if (!in_kernel() && !empty()) detail::throw_host_access();
    return handle_.data;
  }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }

  T& operator[](detail::Index index) const {
    if (dc_on_device()) {
      dc_check_element(index.value, size(), data());
    } else {
      detail::check_index(index, size(), "element of a buffer");
    }
    return data()[index.value];
  }

  // On the host. `read`, `write` and `to_vector` wait for the launches that they conflict with and throw their fault.

  [[nodiscard]] HostView<const T> read() const { return HostView<const T>(region()); }
  [[nodiscard]] HostView<T> write() const { return HostView<T>(region()); }

  [[nodiscard]] std::vector<T> to_vector() const {
    const HostView<const T, detail::HostAccess::copy_out> view(region());
    return std::vector<T>(view.begin(), view.end());
  }

  /// Filling with zero bytes neither waits nor moves data.
  void fill(const T& value) const { detail::fill_region(region(), &value, sizeof(T)); }

  /// The sizes must match. `values` may be freed once this returns.
  template <detail::HostRangeOf<T> R>
  void copy_from(R&& values) const {  // NOLINT(cppcoreguidelines-missing-std-forward): only read.
    expect_size(std::ranges::size(values));
    detail::copy_to_region(region(), std::ranges::data(values));
  }
  void copy_from(const Buffer& source) const {
    expect_size(source.size());
    detail::copy_to_region(region(), source.region());
  }

  // For the launch machinery. Neither holds a count of its own.
  [[nodiscard]] const detail::Handle<T>& handle() const noexcept { return handle_; }
  [[nodiscard]] detail::Region region() const { return {handle_.storage, handle_.offset_bytes, size() * sizeof(T)}; }

 private:
  /// A handle has an address only in the copy that a launch makes.
  [[nodiscard]] bool in_kernel() const noexcept { return dc_on_device() || handle_.data != nullptr; }

  void expect_size(std::size_t count) const {
    if (count != size()) detail::throw_size_mismatch("copy_from", count, size());
  }

  detail::Handle<T> handle_;
};

template <detail::HostRange R>
Buffer(R&&) -> Buffer<std::ranges::range_value_t<R>>;

namespace detail {

/// For a launch to fill. It saves the zeros, so each element must be written before it is read.
template <class T>
Buffer<T> unfilled(std::size_t count) {
  return Buffer<T>(Handle<T>{.size = count, .storage = create_storage(count, sizeof(T), Contents::unspecified)});
}

/// Shares a buffer's bytes as elements of another type, for which they must be aligned.
template <class To, class From>
Buffer<To> reinterpret(const Buffer<From>& buffer) {
  const Handle<From>& from = buffer.handle();
  retain(from.storage);
  return Buffer<To>(Handle<To>{nullptr, from.size * sizeof(From) / sizeof(To), from.storage, from.offset_bytes});
}

}  // namespace detail

}  // namespace dc

/// Iterators exist only in kernels, where the launch keeps the elements alive.
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<dc::Buffer<T>> = true;
