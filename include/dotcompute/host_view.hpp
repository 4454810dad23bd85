#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/index.hpp"
#include "dotcompute/detail/storage.hpp"

namespace dc {

/// A buffer's elements in host memory, from `Buffer::read` (`T` is const) or `Buffer::write`. It keeps them alive.
/// While it is open, a launch that writes them is an error, and so is one that reads them if the view can write.
template <class T,
          detail::HostAccess Access = std::is_const_v<T> ? detail::HostAccess::read : detail::HostAccess::write>
class HostView {
 public:
  using value_type = std::remove_const_t<T>;
  using iterator = T*;
  using const_iterator = const T*;

  explicit HostView(detail::Region region)
      : region_(region), data_(static_cast<T*>(detail::open_view(region, Access))) {}
  HostView(HostView&& other) noexcept
      : region_(std::exchange(other.region_, {})), data_(std::exchange(other.data_, nullptr)) {}
  HostView& operator=(HostView other) noexcept {
    std::swap(region_, other.region_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~HostView() { detail::close_view(region_, Access); }

  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return region_.size_bytes / sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size(); }
  [[nodiscard]] T& front() const { return (*this)[0]; }
  [[nodiscard]] T& back() const { return (*this)[size() - 1]; }

  T& operator[](detail::Index index) const {
    detail::check_index(index, size(), "element of a host view");
    return data_[index.value];
  }

  operator std::span<T>() const noexcept { return {data_, size()}; }

 private:
  detail::Region region_;
  T* data_;
};

}  // namespace dc
