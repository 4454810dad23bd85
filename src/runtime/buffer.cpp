// The calls that `dc::Buffer` and `dc::HostView` make.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "dotcompute/borrow.hpp"
#include "dotcompute/host_view.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/recorder.hpp"
#include "runtime/storage.hpp"

namespace dc::detail {
namespace {

using Overwrite = HostView<std::byte, HostAccess::overwrite>;

runtime::Range range_of(Region region) { return {region.offset_bytes, region.offset_bytes + region.size_bytes}; }

}  // namespace

Storage* create_storage(std::size_t count, std::size_t element_bytes, Contents contents) {
  runtime::throw_if_forked();
  // Memory is taken at first use, but a size that fits nowhere is best refused at the line that asked for it.
  constexpr std::size_t beyond_any_gpu_bytes = std::size_t{1} << 39U;
  static const std::size_t most_bytes =
      std::clamp<std::size_t>(runtime::host_memory_bytes(), beyond_any_gpu_bytes, abi::max_root_bytes);
  if (count > most_bytes / element_bytes) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("a buffer of {} elements of {} bytes does not fit in memory; the host has room for {}",
                            count, element_bytes, runtime::host_memory_bytes() / element_bytes));
  }
  if (count == 0) return nullptr;
  auto storage = std::make_unique<Storage>(count * element_bytes, contents);
  if (runtime::thread_recorder != nullptr) runtime::thread_recorder->note_new(storage.get());
  return storage.release();
}

Region borrow_region(std::span<const std::byte> memory, std::shared_ptr<const void> owner) {
  runtime::throw_if_forked();
  if (memory.empty()) return {};
  // An offset in a storage says how the address is aligned.
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory.data()) % runtime::storage_alignment;
  auto* storage = new Storage(const_cast<std::byte*>(memory.data()) - offset, {offset, offset + memory.size()});
  storage->loan = Storage::Loan{std::move(owner)};
  return {storage, offset, memory.size()};
}

void retain(Storage* storage) noexcept {
  if (storage != nullptr) storage->handles.fetch_add(1, std::memory_order_relaxed);
}

void release(Storage* storage) noexcept {
  if (storage == nullptr || storage->handles.fetch_sub(1, std::memory_order_acq_rel) != 1 || runtime::forked()) return;
  std::shared_ptr<const void> owner;  // It may hold buffers, so it goes after the lock.
  runtime::Lock lock = runtime::lock_runtime();
  if (storage->loan) owner = storage->end_loan(lock);
  storage->abandon();
}

void* open_view(Region region, HostAccess access) {
  if (region.size_bytes == 0) return nullptr;
  if (region.storage == nullptr) {
    throw Error(ErrorKind::invalid_argument, "a kernel cannot use a buffer's host members; index the buffer instead");
  }
  if (runtime::thread_recorder != nullptr) runtime::thread_recorder->check_host_access(region.storage, access);
  runtime::Lock lock = runtime::lock_runtime();
  std::byte* data = region.storage->open(lock, range_of(region), access);
  retain(region.storage);
  return data;
}

void close_view(Region region, HostAccess access) noexcept {
  if (region.size_bytes == 0 || runtime::forked()) return;
  {
    const runtime::Lock lock = runtime::lock_runtime();
    region.storage->close(range_of(region), access);
  }
  release(region.storage);
}

void fill_region(Region region, const void* element, std::size_t element_bytes) {
  if (region.size_bytes == 0) return;
  if (runtime::thread_recorder != nullptr)
    runtime::thread_recorder->check_host_access(region.storage, HostAccess::overwrite);
  const std::span pattern(static_cast<const std::byte*>(element), element_bytes);
  if (region.storage != nullptr && std::ranges::all_of(pattern, [](std::byte b) { return b == std::byte{0}; })) {
    runtime::Lock lock = runtime::lock_runtime();
    if (region.storage->forget(lock, range_of(region))) return;
  }
  // The filled prefix doubles until it is about the size of the first-level cache, and is then repeated.
  constexpr std::size_t cached_bytes = std::size_t{16} << 10U;
  const Overwrite target(region);
  std::memmove(target.data(), element, element_bytes);
  for (std::size_t filled = element_bytes, step = element_bytes; filled < region.size_bytes;) {
    if (step < cached_bytes) step = filled;
    std::memcpy(target.data() + filled, target.data(), std::min(step, region.size_bytes - filled));
    filled += step;
  }
}

void copy_to_region(Region target, const void* source) {
  if (target.size_bytes != 0) std::memmove(Overwrite(target).data(), source, target.size_bytes);
}

void copy_to_region(Region target, Region source) { copy_to_region(target, HostView<const std::byte>(source).data()); }

}  // namespace dc::detail
