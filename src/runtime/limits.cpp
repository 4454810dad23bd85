#include "runtime/limits.hpp"

#include <fmt/core.h>

#include <cstdint>

namespace dc::runtime {
namespace {

constexpr std::string_view axis_names = "xyz";
constexpr std::size_t most_items = INT64_MAX;

std::size_t saturating_product(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

std::size_t volume(const Extent& extent) {
  return saturating_product(saturating_product(extent.x, extent.y), extent.z);
}

std::string text(const Extent& extent) { return fmt::format("{{{}, {}, {}}}", extent.x, extent.y, extent.z); }

class Checker {
 public:
  Checker(const DeviceInfo& device, const abi::KernelImage& image) : device_(device), image_(image) {}

  void kernel() const {
    if (image_.version != abi::version) {
      throw Error(ErrorKind::unsupported,
                  fmt::format("a kernel was compiled for version {} of DotCompute's kernel interface, but this runtime "
                              "has version {}; rebuild the program",
                              image_.version, abi::version));
    }
    if ((image_.flags & abi::uses_f64) != 0 && !device_.capabilities.f64) {
      refuse(ErrorKind::unsupported, "it uses double, which this device lacks; use float, with literals such as 0.5f");
    }
    if (image_.private_bytes > device_.limits.private_memory_bytes) {
      refuse(ErrorKind::limit,
             "its local arrays take {} bytes an item, but the limit is {}; keep them within that, or use a buffer",
             image_.private_bytes, device_.limits.private_memory_bytes);
    }
  }

  void indices(const Extent& extent, const detail::IndexLimits& limits) const {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t size = axes(extent)[axis];
      if (size - 1 <= limits[axis]) continue;
      if (limits[axis] == 0) {
        refuse(ErrorKind::invalid_argument, "the extent is {}, but the kernel has no index for {}; add a parameter",
               text(extent), axis_names[axis]);
      }
      refuse(ErrorKind::limit,
             "the extent is {} in {}, but the kernel's index type ends at {}; take a std::size_t, or run {} at most",
             size, axis_names[axis], limits[axis], limits[axis] + 1);
    }
  }

  void total(const Extent& extent, std::size_t group_items) const {
    if (saturating_product(volume(extent), group_items) > most_items) {
      refuse(ErrorKind::limit, "an extent of {} makes more than the limit of {} items; check it for a negative size",
             text(extent), most_items);
    }
  }

  void groups(const Extent& groups) const {
    if (const std::size_t limit = device_.limits.cooperative_groups;
        (image_.flags & abi::cooperative) != 0 && volume(groups) > limit) {
      refuse(ErrorKind::limit,
             "it has a grid barrier, so its {} groups must run at once, but the limit is {}; launch "
             "info().limits.cooperative_groups of them, and let each loop over its share",
             volume(groups), limit);
    }
  }

  void group_size(const Extent& size) const {
    if (is_empty(size)) refuse(ErrorKind::invalid_argument, "the group size is {}; make each at least 1", text(size));
    check_group_items(device_, image_, volume(size), device_.limits.group_items);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (const std::size_t limit = device_.limits.group_size[axis]; axes(size)[axis] > limit) {
        refuse(ErrorKind::limit, "the group size is {} in {}, but the limit there is {}; use {} or fewer",
               axes(size)[axis], axis_names[axis], limit, limit);
      }
    }
  }

  void group_memory(std::size_t items, std::size_t shared_bytes) const {
    const std::size_t limit = device_.limits.group_memory_bytes;
    const std::size_t own_bytes = image_.group_bytes + (image_.group_bytes_per_item * items);
    if (own_bytes <= limit && shared_bytes <= limit - own_bytes) return;
    std::string fix = fmt::format("shrink its item.shared arrays to {} bytes in all", limit);
    if (own_bytes <= limit) {
      fix = fmt::format("a shared_bytes of {} fits", limit - own_bytes);
    } else if (image_.group_bytes + image_.group_bytes_per_item <= limit) {
      fix = fmt::format("a group of {} items fits", (limit - image_.group_bytes) / image_.group_bytes_per_item);
    }
    refuse(ErrorKind::limit, "a group needs {} bytes of group memory, but the limit is {}; {}",
           std::max(shared_bytes, own_bytes + shared_bytes), limit, fix);
  }

 private:
  template <class... Values>
  [[noreturn]] void refuse(ErrorKind kind, fmt::format_string<const Values&...> format, const Values&... values) const {
    throw_launch_error(kind, device_, image_, fmt::format(format, values...));
  }

  const DeviceInfo& device_;
  const abi::KernelImage& image_;
};

}  // namespace

void check_for_each(const DeviceInfo& device, const abi::KernelImage& image, const Extent& extent,
                    const detail::IndexLimits& limits) {
  const Checker check(device, image);
  check.kernel();
  if (is_empty(extent)) return;
  check.total(extent, 1);
  check.indices(extent, limits);
}

void check_grid(const DeviceInfo& device, const abi::KernelImage& image, const Grid& grid) {
  const Checker check(device, image);
  check.kernel();
  if (is_empty(grid.groups)) return;
  check.groups(grid.groups);
  check.group_size(grid.group_size);
  check.total(grid.groups, volume(grid.group_size));
  check.group_memory(volume(grid.group_size), grid.shared_bytes);
}

void check_group_items(const DeviceInfo& device, const abi::KernelImage& image, std::size_t items, std::size_t limit) {
  if (items <= limit) return;
  throw_launch_error(ErrorKind::limit, device, image,
                     fmt::format("a group has {} items, but the limit is {}; use more groups, of {} items or fewer",
                                 items, limit, limit));
}

void throw_launch_error(ErrorKind kind, const DeviceInfo& device, const abi::KernelImage& image,
                        const std::string& problem) {
  throw Error(kind, fmt::format("cannot launch kernel '{}' on {}: {}", image.name, device.id, problem),
              {.device = device.id, .kernel = image.name});
}

}  // namespace dc::runtime
