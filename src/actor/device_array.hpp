// The host's way into buffers that only one actor system uses, and only between its turns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "dotcompute/buffer.hpp"
#include "dotcompute/device_info.hpp"

namespace dc::actor {

using detail::HostAccess;

/// Whether the system calls its kernels itself, in memory that never moves. Otherwise it launches them as anyone would.
inline bool runs_directly(const DeviceInfo& device) { return device.kind == DeviceKind::cpu; }

/// The address of a buffer that only ever lies on the host.
inline void* lasting_address(detail::Region region) { return HostView<std::byte, HostAccess::write>(region).data(); }

/// It does not keep its buffer alive.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(const DeviceInfo& device, detail::Region region)
      : region_(region), direct_(runs_directly(device) ? static_cast<T*>(lasting_address(region)) : nullptr) {}
  DeviceArray(const DeviceInfo& device, const Buffer<T>& buffer)
      : DeviceArray(device, {buffer.handle().storage, 0, buffer.size() * sizeof(T)}) {}

  [[nodiscard]] std::size_t size() const { return region_.size_bytes / sizeof(T); }
  /// Null unless it `runs_directly`.
  [[nodiscard]] T* direct() const { return direct_; }

  /// Calls `visit(span)`. Only that part moves, and only as `Access` needs.
  template <HostAccess Access, class Visit>
  void open(std::size_t first, std::size_t count, const Visit& visit) const {
    std::optional<HostView<T, Access>> view;
    if (direct_ == nullptr) view.emplace(detail::Region{region_.storage, first * sizeof(T), count * sizeof(T)});
    visit(std::span<T>(view ? view->data() : direct_ + first, count));
  }

  /// Calls `write(index, elements)` to fill in each of some records, which have `length` elements.
  template <class Write>
  void patch(std::span<const std::uint32_t> indices, std::size_t length, const Write& write) const {
    // One transfer costs about as much as this many more bytes.
    constexpr std::size_t transfer_bytes = std::size_t{64} << 10U;
    if (indices.empty()) return;
    const auto [least, most] = std::ranges::minmax(indices);
    const std::size_t span = (std::size_t{most} - least + 1) * length;
    if (indices.size() > 2 && span * sizeof(T) < indices.size() * transfer_bytes) {
      return open<HostAccess::write>(least * length, span, [&, first = least](std::span<T> all) {
        for (const std::uint32_t index : indices) write(index, all.subspan((index - first) * length, length));
      });
    }
    for (const std::uint32_t index : indices)
      open<HostAccess::overwrite>(index * length, length, [&](std::span<T> one) { write(index, one); });
  }

 private:
  detail::Region region_;
  T* direct_ = nullptr;
};

/// A small buffer of which the host has its own copy, unless it can use the buffer itself.
template <class T>
class Mirror {
 public:
  Mirror() = default;
  Mirror(const DeviceInfo& device, std::span<const T> values)
      : buffer_(values), direct_(DeviceArray(device, buffer_).direct()) {
    if (direct_ == nullptr) copy_.assign(values.begin(), values.end());
  }

  [[nodiscard]] const Buffer<T>& buffer() const { return buffer_; }
  [[nodiscard]] T* data() { return direct_ != nullptr ? direct_ : copy_.data(); }
  [[nodiscard]] std::size_t size() const { return buffer_.size(); }

  void to_device() const {
    if (direct_ == nullptr) buffer_.copy_from(copy_);
  }
  void from_device() {
    if (direct_ == nullptr) std::ranges::copy(buffer_.read(), copy_.begin());
  }

 private:
  Buffer<T> buffer_;
  T* direct_ = nullptr;
  std::vector<T> copy_;
};

}  // namespace dc::actor
