#include "codegen/source/plan.hpp"

#include <bit>

namespace dc::source {
namespace {

constexpr std::uint64_t usual_group_items = 256;
constexpr std::uint64_t least_group_items = 64;
/// Of a group in a range with several rows. Rows of a tile share lines of cache, and neighbours diverge less.
constexpr std::uint64_t tile_width = 32;

std::uint64_t divide_up(std::uint64_t x, std::uint64_t y) { return (x / y) + (x % y != 0 ? 1 : 0); }

std::uint64_t volume(const Triple& size) { return size[0] * size[1] * size[2]; }

/// Fewer, busier threads pay only while they still fill the device, and most of each subgroup.
bool suits_wide_entry(const Program& program, const Triple& extent, const Capacity& capacity) {
  const std::uint64_t items = program.entries.back().items_per_thread;
  return capacity.group_items >= least_group_items && 2 * extent[0] >= items * std::max(program.subgroup_size, 2U) &&
         (program.choices.items_per_thread != 0 ||
          volume(extent) / items >= capacity.compute_units * usual_group_items);
}

Triple choose_group(const Triple& threads, const Program& program, const Capacity& capacity) {
  const std::array<bool, 3>& used = program.used_axes;
  const ir::Choices& choices = program.choices;
  std::uint64_t items = std::bit_floor(
      std::min(choices.group_items != 0 ? choices.group_items : usual_group_items, capacity.group_items));
  while (choices.group_items == 0 && items > least_group_items && volume(threads) < 2 * items * capacity.compute_units)
    items /= 2;
  const auto fit = [&](std::size_t axis, std::uint64_t room) {
    return used[axis]
               ? std::min(std::bit_ceil(std::min(threads[axis], room)), std::bit_floor(capacity.group_size[axis]))
               : 1;
  };
  Triple size{fit(0, std::min(items, std::max<std::uint64_t>(choices.group_width, tile_width))), 1, 1};
  size[1] = fit(1, items / size[0]);
  size[2] = fit(2, items / volume(size));
  size[0] = fit(0, items / (size[1] * size[2]));
  return size;
}

}  // namespace

Plan plan_launch(const Program& program, const abi::Launch& launch, const Capacity& capacity) {
  if (program.kind == ir::Kind::Grid) {
    const GroupMemory& memory = program.group_memory;
    const std::uint64_t slots = divide_up(volume(launch.group_size), 16) * 16;
    const std::uint64_t bytes =
        memory.size.fixed_bytes + (memory.size.bytes_per_item * slots) + (divide_up(launch.shared_bytes, 4) * 4);
    return {0, launch.extent, launch.group_size, memory.used() ? bytes : 0};
  }
  Plan plan{};
  plan.entry = suits_wide_entry(program, launch.extent, capacity) ? program.entries.size() - 1 : 0;
  Triple threads = launch.extent;
  threads[0] = divide_up(threads[0], program.entries[plan.entry].items_per_thread);
  if (plan.entry != 0) threads[0] = std::max<std::uint64_t>(threads[0], program.subgroup_size);
  plan.group_size = choose_group(threads, program, capacity);
  for (std::size_t axis = 0; axis < 3; ++axis) plan.groups[axis] = divide_up(threads[axis], plan.group_size[axis]);
  return plan;
}

}  // namespace dc::source
