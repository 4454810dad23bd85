// The steps of a launch that a graph's launches take too.
#pragma once

#include "runtime/storage.hpp"

namespace dc::runtime {

/// Whether one that is written overlaps another.
bool any_overlap(std::span<const Access> accesses);

/// Whether the fast version of its kernel may run the whole of a request.
bool passes_guard(const Request& request);

/// Fills in `request.kernel` for a discrete device.
void load_kernel(Lock& lock, DeviceState& device, Request& request);

/// Throws if an access through `root` of `image` may not be made now. Returns its memory, or null if it had to drop the
/// lock, and the launch's other accesses need preparing again.
Memory prepare_access(Lock& lock, Timeline& timeline, const Access& access, const abi::KernelImage& image,
                      std::size_t root);

/// Returns once the timeline has room and `prepare(i)` has given the memory of each access, under one hold of the lock.
template <class Prepare>
void prepare_all(Lock& lock, Timeline& timeline, std::span<const Access> accesses, const Prepare& prepare) {
  for (bool is_ready = false; !is_ready;) {
    is_ready = !timeline.full();
    if (!is_ready) timeline.finish(lock);
    for (std::size_t i = 0; is_ready && i < accesses.size(); ++i)
      is_ready = accesses[i].storage == nullptr || prepare(i) != nullptr;
  }
}

/// Makes a launch that has an access for each root, and fills in `request.kernel` and `roots`, which `request.roots`
/// must refer to. Returns its point.
Point submit(Lock& lock, Timeline& timeline, Request& request, std::span<const Access> accesses,
             std::span<MemoryRange> roots);

}  // namespace dc::runtime
