#include "backends/cpu/call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "runtime/host_memory.hpp"

namespace dc::cpu {

const abi::CpuCode& code_for(const abi::KernelImage& image, abi::Isa isa) {
  if (isa == abi::avx512 && image.cpu[isa].checked == nullptr) isa = abi::avx2;
  return image.cpu[image.cpu[isa].checked != nullptr ? isa : abi::scalar];
}

std::size_t scratch_bytes(const abi::CpuCode& code, const abi::Launch& launch) {
  const auto [x, y, z] = launch.group_size;
  return code.scratch_bytes + launch.shared_bytes +
         (code.scratch_bytes_per_item * runtime::round_up(x, cut_items) * y * z);
}

double work_of(const abi::KernelImage& image, const abi::CpuCode& code, const abi::Launch& launch,
               std::uint64_t width) {
  // Wider vectors than the hardware's are several instructions a step.
  const std::uint64_t lanes = std::min<std::uint64_t>(code.lanes, 16);
  const auto [x, y, z] = launch.group_size;
  const std::uint64_t steps = (image.flags & abi::grid_kernel) != 0 ? width * runtime::divide_up(x, lanes) * y * z
                                                                    : runtime::divide_up(width, lanes);
  return static_cast<double>(steps) * static_cast<double>(std::max<std::uint64_t>(image.cost, 1));
}

Call::Call(const abi::KernelImage& image, const abi::Launch& launch) : abi::Launch(launch), image(&image) {
  print = [](const abi::Launch* call, std::uint64_t site_index, const std::uint64_t* values) {
    runtime::print_line(static_cast<const Call*>(call)->image->sites[site_index], values);
  };
}

void Call::run_in_tiles(abi::Body* body, const abi::Box& box, std::byte* scratch, abi::Fault& fault) const {
  constexpr std::uint64_t side = 64;
  // The last tile of a row takes what is left over, so that none is narrower than a vector.
  const auto next = [&](std::size_t axis, std::uint64_t from) {
    return box.end[axis] - from < 2 * side ? box.end[axis] : from + side;
  };
  abi::Box tile = box;
  for (; tile.begin[1] < box.end[1]; tile.begin[1] = tile.end[1]) {
    tile.end[1] = next(1, tile.begin[1]);
    for (tile.begin[0] = box.begin[0]; tile.begin[0] < box.end[0] && fault.site == 0; tile.begin[0] = tile.end[0]) {
      tile.end[0] = box.end[1] - box.begin[1] > 1 ? next(0, tile.begin[0]) : box.end[0];
      body(this, &tile, scratch, &fault);
    }
  }
}

runtime::Fault Scratch::shortage(std::size_t size_bytes) {
  return {.reason = fmt::format("the host is out of memory for the {} bytes that a group works in; use smaller groups",
                                size_bytes),
          .file = {}};
}

/// The main thread's must outlast the destructors of globals, which may launch.
std::byte* Scratch::lasting(std::size_t size_bytes) noexcept try {
  thread_local runtime::AlignedBytes* scratch = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(scratch, nullptr); }
  };
  thread_local const Owner owner;
  if (scratch == nullptr) scratch = new runtime::AlignedBytes();
  return scratch->reserve(size_bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace dc::cpu
