// The path of a launch, from the user's argument block to a backend's queue. In a steady loop it allocates nothing.
#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>

#include "dotcompute/stream.hpp"
#include "runtime/argument_block.hpp"
#include "runtime/limits.hpp"
#include "runtime/storage.hpp"

namespace dc::runtime {
namespace {

constexpr std::size_t block_alignment = storage_alignment;

struct Release {
  void operator()(detail::Storage* storage) const { detail::release(storage); }
};

class Launcher {
 public:
  Launcher(Timeline& timeline, const detail::KernelCode& code, const void* arguments, const abi::Launch& shape)
      : timeline_(timeline),
        image_(*code.image),
        arguments_(static_cast<const std::byte*>(arguments)),
        request_{code.image, code.entry, nullptr, shape, {}, false, 0} {}

  void run() {
    find_accesses();
    borrow_host_memory();
    request_.launch.arguments = virtual_block();
    request_.roots = roots_;
    request_.roots_overlap = roots_overlap();

    Lock lock = lock_runtime();
    if (timeline_.device().discrete != nullptr) load(lock);
    while (!prepare(lock)) {
    }
    const Progress progress = timeline_.launch(request_, accesses_);
    const Point point = timeline_.now();
    timeline_.settle(lock, progress);
    if (!borrowed_.empty()) return_host_memory(lock, point);
  }

 private:
  [[nodiscard]] RawHandle handle(std::size_t root) const { return handle_of(image_, arguments_, root); }

  /// An access to host memory has no storage yet, and its range is of addresses.
  void find_accesses() {
    // Host code may keep a read that the kernel compiler found to be dead.
    const bool keeps_dead_reads = timeline_.device_info().kind == DeviceKind::simulator;
    for (std::size_t i = 0; i < image_.root_count; ++i) {
      const abi::Root& root = image_.roots[i];
      const RawHandle raw = handle(i);
      if (raw.size == 0 || (root.read == 0 && root.written == 0 && !keeps_dead_reads)) continue;
      const std::size_t begin = position(raw);
      accesses_[i] = {raw.storage, {begin, begin + (raw.size * root.element_bytes)}, root.read != 0, root.written != 0};
    }
  }

  /// Spans that overlap share one storage, so that they still do on a device.
  void borrow_host_memory() {
    const auto on_host = [](const Access& access) { return access.storage == nullptr && access.range.size() != 0; };
    RangeSet memory;
    for (const Access& access : accesses_) {
      if (on_host(access)) memory.add(access.range);
    }
    for (const Range whole : memory.ranges()) {
      const std::size_t base = whole.begin - (whole.begin % block_alignment);
      const auto relative = [&](Range range) { return Range{range.begin - base, range.end - base}; };
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the base lies before the user's object.
      auto* origin = reinterpret_cast<std::byte*>(base);
      auto* storage = borrowed_.emplace_back(new detail::Storage(origin, relative(whole))).get();
      for (Access& access : accesses_) {
        if (on_host(access) && whole.contains(access.range)) {
          access.storage = storage;
          access.range = relative(access.range);
        }
      }
    }
  }

  std::byte* virtual_block() {
    auto* block = static_cast<std::byte*>(arena_.allocate(image_.argument_bytes, block_alignment));
    copy_with_virtual_addresses(image_, arguments_, block);
    return block;
  }

  [[nodiscard]] bool roots_overlap() const {
    for (const Access& a : accesses_) {
      if (!a.written) continue;
      for (const Access& b : accesses_) {
        if (&a != &b && a.storage == b.storage && a.range.overlaps(b.range)) return true;
      }
    }
    return false;
  }

  void load(Lock& lock) {
    const abi::Launch& launch = request_.launch;
    const abi::Box whole{{}, launch.extent};
    const bool fast = !request_.roots_overlap && image_.guard(&launch, &whole);
    request_.kernel = &timeline_.device().kernel(lock, image_, fast ? Version::fast : Version::checked);
    check_group_items(timeline_.device_info(), image_,
                      launch.group_size[0] * launch.group_size[1] * launch.group_size[2],
                      request_.kernel->max_group_items);
  }

  /// Returns true once everything is ready under one hold of the lock.
  bool prepare(Lock& lock) {
    if (timeline_.full()) {
      timeline_.finish(lock);
      return false;
    }
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      const Access& access = accesses_[i];
      if (access.storage == nullptr) continue;
      if (access.written && access.storage->loan) {
        throw_launch_error(ErrorKind::invalid_argument, timeline_.device_info(), image_,
                           fmt::format("it writes '{}', which borrows its memory and so is read-only; write to a new "
                                       "buffer instead",
                                       image_.roots[i].name));
      }
      if (access.storage->conflicts_with_view(access)) {
        throw_launch_error(ErrorKind::conflict, timeline_.device_info(), image_,
                           fmt::format("it {} '{}', which has an open view on the host; let the result of {} go out of "
                                       "scope first",
                                       access.written ? "writes" : "reads", image_.roots[i].name,
                                       access.written ? "read() or write()" : "write()"));
      }
      roots_[i] = {access.storage->prepare(lock, timeline_, access), access.range.begin, access.range.size()};
      if (roots_[i].memory == nullptr) return false;
    }
    return true;
  }

  void return_host_memory(Lock& lock, Point point) {
    timeline_.finish(lock, point.ticket);
    throw_unseen_fault(
        [&](const PendingFault& fault) { return fault.timeline == &timeline_ && fault.ticket == point.ticket; });
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      const Access& access = accesses_[i];
      if (!access.written || handle(i).storage != nullptr) continue;
      access.storage->open(lock, access.range, detail::HostAccess::copy_out);
      access.storage->close(access.range, detail::HostAccess::copy_out);
    }
  }

  Timeline& timeline_;
  const abi::KernelImage& image_;
  const std::byte* arguments_;
  Request request_;

  std::array<std::byte, 4096> stack_;
  std::pmr::monotonic_buffer_resource arena_{stack_.data(), stack_.size()};
  std::pmr::vector<Access> accesses_{image_.root_count, &arena_};
  std::pmr::vector<MemoryRange> roots_{image_.root_count, &arena_};
  std::vector<std::unique_ptr<detail::Storage, Release>> borrowed_;
};

void launch(Timeline& timeline, const detail::KernelCode& code, const void* arguments, const Grid& grid) {
  throw_if_forked();
  if (is_empty(grid.groups)) return;
  const abi::Launch shape{nullptr, nullptr, axes(grid.groups), axes(grid.group_size), grid.shared_bytes, nullptr};
  Launcher(timeline, code, arguments, shape).run();
}

}  // namespace
}  // namespace dc::runtime

namespace dc::detail {

void launch_each(Target& target, const KernelCode& code, const void* arguments, const Extent& extent,
                 const IndexLimits& limits) {
  runtime::Timeline& timeline = target.timeline();
  runtime::check_for_each(timeline.device_info(), *code.image, extent, limits);
  runtime::launch(timeline, code, arguments, {.groups = extent});
}

void launch_grid(Target& target, const KernelCode& code, const void* arguments, const Grid& grid) {
  runtime::Timeline& timeline = target.timeline();
  runtime::check_grid(timeline.device_info(), *code.image, grid);
  runtime::launch(timeline, code, arguments, grid);
}

}  // namespace dc::detail
