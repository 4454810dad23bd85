#include "backends/sim/simulation.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>
#include <utility>

namespace dc::sim {
namespace {

/// Unoptimised and sanitized code needs several times the stack that the kernel compiler counts.
constexpr std::size_t base_stack_bytes = std::size_t{1} << 20U;
constexpr std::size_t stack_bytes_per_private_byte = 8;

/// New group memory holds this, so that a kernel which relies on zeros fails here as it would on a GPU.
constexpr int uninitialised_byte = 0xcd;

thread_local Simulation* current_simulation = nullptr;

}  // namespace

Simulation::Simulation(const abi::KernelImage& image, void (*entry)(const void*), const abi::Launch& launch)
    : image_(image),
      entry_(entry),
      launch_(launch),
      group_items_(launch.group_size[0] * launch.group_size[1] * launch.group_size[2]) {}

Simulation* Simulation::current() { return current_simulation; }

Triple Simulation::local() const {
  const std::uint64_t item = running_->item;
  const auto [width, height, depth] = launch_.group_size;
  return {item % width, item / width % height, item / width / height};
}

Triple Simulation::global() const {
  Triple id = local();
  for (std::size_t axis = 0; axis < 3; ++axis) id[axis] += group_[axis] * launch_.group_size[axis];
  return id;
}

std::optional<runtime::Fault> Simulation::run(std::uint64_t first, std::uint64_t count) {
  current_simulation = this;
  try {
    const auto [width, height, depth] = launch_.extent;
    for (std::uint64_t group = first; group < first + count && !fault_; ++group) {
      group_ = {group % width, group / width % height, group / width / height};
      run_group();
    }
  } catch (const std::bad_alloc&) {
    fault_ =
        runtime::Fault{.reason = "the host is out of memory for the items' stacks; use smaller groups", .file = {}};
  }
  current_simulation = nullptr;
  return fault_;
}

void Simulation::run_group() {
  next_item_ = 0;
  arrivals_ = {};
  warps_.clear();
  for (std::size_t used = 0; next_item_ < group_items_ && !fault_; ++used) {
    if (used == runners_.size()) {
      const std::size_t extra_bytes = stack_bytes_per_private_byte * (image_.private_bytes + image_.argument_bytes);
      runners_.emplace_back(runtime::round_up(base_stack_bytes + extra_bytes, base_stack_bytes));
    }
    resume(runners_[used]);
  }
  for (run_blocked(); !waiting_.empty() && !fault_; run_blocked()) {
    if (std::exchange(waits_for_other_groups_, false)) dc_meet_groups();
    std::ranges::sort(waiting_, {}, &Runner::item);
    exchanged_.clear();
    for (Runner* runner : waiting_) {
      runner->rank = exchanged_.size();
      exchanged_.push_back(runner->offered);
    }
    for (Runner* runner : std::exchange(waiting_, {})) {
      if (!fault_) resume(*runner);
    }
  }
}

/// If none of them can go on, the first is resumed all the same, and faults.
void Simulation::run_blocked() {
  while (!blocked_.empty() && !fault_) {
    auto next = std::ranges::find_if(blocked_, [](const Blocked& each) { return *each.count >= each.target; });
    if (next == blocked_.end()) next = blocked_.begin();
    Runner& runner = *next->runner;
    blocked_.erase(next);
    resume(runner);
  }
}

void Simulation::resume(Runner& runner) {
  running_ = &runner;
  runner.fiber.resume();
}

void Simulation::run_items() {
  Simulation& self = *current_simulation;
  for (;;) {
    while (self.next_item_ < self.group_items_) self.run_item();
    self.running_->fiber.suspend();
  }
}

void Simulation::run_item() {
  running_->item = next_item_++;
  std::string reason;
  try {
    entry_(launch_.arguments);
    return;
  } catch (const std::exception& error) {
    reason = std::string("the kernel threw an exception: ") + error.what();
  } catch (...) {
    reason = "the kernel threw an exception";
  }
  fault(std::move(reason));
}

void* Simulation::group_memory(const void* key, std::size_t element_bytes, abi::Sizing sizing) {
  const bool is_launch_sized = sizing == abi::Sizing::launch;
  const std::size_t count = sizing == abi::Sizing::per_item ? group_items_ : 1;
  const std::size_t size_bytes = is_launch_sized ? launch_.shared_bytes : element_bytes * count;
  const auto [entry, is_new] = group_memory_.try_emplace(is_launch_sized ? nullptr : key);
  std::byte* memory = entry->second.reserve(size_bytes);
  if (is_new && size_bytes != 0) std::memset(memory, uninitialised_byte, size_bytes);
  return memory;
}

void Simulation::barrier() {
  waiting_.push_back(running_);
  running_->fiber.suspend();
}

void Simulation::grid_barrier() {
  waits_for_other_groups_ = true;
  barrier();
}

void Simulation::wait_for_run(const std::uint64_t& arrivals, std::uint64_t items, const Stuck& stuck) {
  const std::uint64_t target = runtime::round_up(arrivals, items);
  blocked_.push_back({running_, &arrivals, target});
  running_->fiber.suspend();
  if (arrivals < target) fault(stuck.reason(), stuck.file, stuck.line);
}

void Simulation::named_barrier(std::uint32_t id, std::uint32_t items, bool waits, const Stuck& stuck) {
  ++arrivals_.at(id);
  if (waits) wait_for_run(arrivals_.at(id), items, stuck);
}

std::array<float, 4> Simulation::multiply(ir::Type input, const ir::Fragments& own, const Stuck& stuck) {
  const std::uint64_t lane = running_->item % abi::warp_items;
  Warp& warp = warps_[running_->item / abi::warp_items];
  if (warp.arrivals % abi::warp_items == 0) warp.line = stuck.line;
  if (warp.line != stuck.line) fault(stuck.reason(), stuck.file, warp.line);
  warp.offered[lane] = own;
  if (++warp.arrivals % abi::warp_items == 0) ir::multiply_fragments(input, warp.product = warp.offered);
  wait_for_run(warp.arrivals, abi::warp_items, stuck);
  return warp.product[lane].c;
}

const std::vector<std::uint64_t>& Simulation::exchange(std::uint64_t value, std::size_t& rank) {
  running_->offered = value;
  barrier();
  rank = running_->rank;
  return exchanged_;
}

void Simulation::fault(std::string reason, std::string file, std::uint64_t line) {
  fault_ = runtime::Fault{std::move(reason), std::move(file), line, global()};
  for (;;) running_->fiber.suspend();
}

}  // namespace dc::sim
