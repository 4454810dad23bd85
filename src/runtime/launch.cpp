// The path of a launch, from the user's argument block to a backend's queue. In a steady loop it allocates nothing.
#include "runtime/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>

#include "dotcompute/stream.hpp"
#include "runtime/argument_block.hpp"
#include "runtime/limits.hpp"
#include "runtime/recorder.hpp"
#include "runtime/tuning/variants.hpp"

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

  void record(Recorder& recorder) {
    find_accesses();
    request_.launch.arguments = arguments_;
    recorder.add_launch({request_.image, request_.entry}, request_.launch, accesses_);
  }

  void run() {
    find_accesses();
    if (thread_recorder != nullptr) thread_recorder->check_launch(image_, accesses_);
    borrow_host_memory();
    request_.launch.arguments = virtual_block();
    request_.roots = roots_;
    request_.roots_overlap = any_overlap(accesses_);
    request_.image = &variant_for(timeline_, request_, accesses_);

    Lock lock = lock_runtime();
    const Point point = submit(lock, timeline_, request_, accesses_, roots_);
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

void launch(detail::Target& target, const detail::KernelCode& code, const void* arguments, const Grid& grid) {
  throw_if_forked();
  if (is_empty(grid.groups)) return;
  const abi::Launch shape{nullptr, nullptr, axes(grid.groups), axes(grid.group_size), grid.shared_bytes, nullptr};
  Launcher launcher(target.timeline(), code, arguments, shape);
  target.is_for_recording ? launcher.record(target.recorder()) : launcher.run();
}

}  // namespace

bool any_overlap(std::span<const Access> accesses) {
  for (const Access& a : accesses) {
    if (!a.written) continue;
    for (const Access& b : accesses) {
      if (&a != &b && a.storage == b.storage && a.range.overlaps(b.range)) return true;
    }
  }
  return false;
}

bool passes_guard(const Request& request) {
  const abi::Box whole{{}, request.launch.extent};
  return !request.roots_overlap && request.image->guard(&request.launch, &whole);
}

void load_kernel(Lock& lock, DeviceState& device, Request& request) {
  if (device.discrete == nullptr) return;
  request.kernel = &device.kernel(lock, *request.image, passes_guard(request) ? Version::fast : Version::checked);
  const auto [x, y, z] = request.launch.group_size;
  check_group_items(device.info(), *request.image, x * y * z, request.kernel->max_group_items);
}

Memory prepare_access(Lock& lock, Timeline& timeline, const Access& access, const abi::KernelImage& image,
                      std::size_t root) {
  if (access.written && access.storage->loan) {
    throw_launch_error(
        ErrorKind::invalid_argument, timeline.device_info(), image,
        fmt::format("it writes '{}', which borrows its memory and so is read-only; write to a new buffer instead",
                    image.roots[root].name));
  }
  if (access.storage->conflicts_with_view(access)) {
    throw_launch_error(
        ErrorKind::conflict, timeline.device_info(), image,
        fmt::format("it {} '{}', which has an open view on the host; let the result of {} go out of scope first",
                    access.written ? "writes" : "reads", image.roots[root].name,
                    access.written ? "read() or write()" : "write()"));
  }
  return access.storage->prepare(lock, timeline, access);
}

Point submit(Lock& lock, Timeline& timeline, Request& request, std::span<const Access> accesses,
             std::span<MemoryRange> roots) {
  load_kernel(lock, timeline.device(), request);
  prepare_all(lock, timeline, accesses, [&](std::size_t i) {
    const Access& access = accesses[i];
    roots[i] = {prepare_access(lock, timeline, access, *request.image, i), access.range.begin, access.range.size()};
    return roots[i].memory;
  });
  const Progress progress = timeline.launch(request, accesses);
  const Point point = timeline.now();
  timeline.settle(lock, progress);
  return point;
}

}  // namespace dc::runtime

namespace dc::detail {

void launch_each(Target& target, const KernelCode& code, const void* arguments, const Extent& extent,
                 const IndexLimits& limits) {
  runtime::check_for_each(target.timeline().device_info(), *code.image, extent, limits);
  runtime::launch(target, code, arguments, {.groups = extent});
}

void launch_grid(Target& target, const KernelCode& code, const void* arguments, const Grid& grid) {
  runtime::check_grid(target.timeline().device_info(), *code.image, grid);
  runtime::launch(target, code, arguments, grid);
}

}  // namespace dc::detail
