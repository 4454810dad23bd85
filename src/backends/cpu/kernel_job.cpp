#include "backends/cpu/kernel_job.hpp"

#include <algorithm>

#include "backends/cpu/call.hpp"

namespace dc::cpu {
namespace {

using runtime::divide_up;

/// The least that a thread takes at once, so that the guard and the claim cost little beside it.
constexpr double grain_work = 4096;

constexpr std::uint64_t plenty_of_rows_per_thread = 16;

}  // namespace

void KernelJob::plan(const runtime::Request& request, std::byte* /*block*/) {
  code_ = &code_for(*image, isa_);
  may_be_fast_ = !request.roots_overlap && code_->fast != code_->checked;
  const abi::Box whole{{}, launch.extent};
  all_fast_ = may_be_fast_ && image->guard(&launch, &whole);

  scratch_bytes_ = scratch_bytes(*code_, launch);

  const bool is_grid = (image->flags & abi::grid_kernel) != 0;
  const std::uint64_t rows = launch.extent[1] * launch.extent[2];
  const bool whole_rows = rows >= plenty_of_rows_per_thread * threads_;
  const std::uint64_t cut = is_grid ? 1 : std::max(cut_items, code_->lanes);
  unit_width_ = whole_rows ? launch.extent[0] : std::min(cut, launch.extent[0]);
  units_per_row_ = divide_up(launch.extent[0], unit_width_);
  units = units_per_row_ * rows;

  const double unit_work = work_of(*image, *code_, launch, unit_width_);
  tiny = unit_work * static_cast<double>(units) <= tiny_work;
  is_lone = units == 1 && (image->flags & abi::query) != 0;
  grain = static_cast<std::uint64_t>(grain_work / unit_work) + 1;
  if ((image->flags & abi::roams) != 0 && whole_rows) grain = std::max(grain, plenty_of_rows_per_thread);
  if ((image->flags & abi::merges) != 0) grain = std::max<std::uint64_t>(grain, divide_up(units, 2 * threads_));
}

abi::Box KernelJob::next_box(std::uint64_t& begin, std::uint64_t end) const {
  const auto [width, height, depth] = launch.extent;
  const std::uint64_t column = begin % units_per_row_;
  const std::uint64_t y = begin / units_per_row_ % height;
  const std::uint64_t z = begin / units_per_row_ / height;
  const std::uint64_t rows = (end - begin) / units_per_row_;
  if (column != 0 || rows == 0) {
    const std::uint64_t count = std::min(end - begin, units_per_row_ - column);
    begin += count;
    return {{column * unit_width_, y, z}, {std::min((column + count) * unit_width_, width), y + 1, z + 1}};
  }
  if (y != 0 || rows < height) {
    const std::uint64_t count = std::min(rows, height - y);
    begin += count * units_per_row_;
    return {{0, y, z}, {width, y + count, z + 1}};
  }
  const std::uint64_t planes = rows / height;
  begin += planes * height * units_per_row_;
  return {{0, 0, z}, {width, height, z + planes}};
}

void KernelJob::run(std::uint64_t begin, std::uint64_t end) noexcept {
  const Scratch scratch(scratch_bytes_);
  if (scratch.data() == nullptr) fail(State::out_of_memory);
  const Call context(*image, launch);
  while (begin < end && state_.load(std::memory_order_relaxed) == State::fine) {
    const abi::Box box = next_box(begin, end);
    abi::Body* body = all_fast_ || (may_be_fast_ && image->guard(&context, &box)) ? code_->fast : code_->checked;
    const abi::Fault fault = context.run(body, box, scratch.data());
    if (fault.site != 0 && fail(State::faulted)) fault_ = fault;
  }
}

bool KernelJob::fail(State state) {
  State expected = State::fine;
  return state_.compare_exchange_strong(expected, state, std::memory_order_relaxed);
}

std::optional<runtime::Fault> KernelJob::take_fault() {
  const State state = state_.load(std::memory_order_relaxed);
  if (state == State::fine) return std::nullopt;
  state_.store(State::fine, std::memory_order_relaxed);
  if (state == State::faulted) return runtime::describe_fault(*image, fault_);
  return Scratch::shortage(scratch_bytes_);
}

}  // namespace dc::cpu
