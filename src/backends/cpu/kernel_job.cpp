#include "backends/cpu/kernel_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

namespace dc::cpu {
namespace {

using runtime::divide_up;

/// In vector steps times `KernelImage::cost`: about two microseconds of work, which is what it takes to share a job.
constexpr double tiny_work = 8192;
/// The least that a thread takes at once, so that the guard and the claim cost little beside it.
constexpr double grain_work = 4096;

/// Rows are cut at multiples of this, which no vector is wider than and no cache line of bytes is longer than.
constexpr std::uint64_t cut_items = 64;
constexpr std::uint64_t plenty_of_rows_per_thread = 16;

/// Scratch up to this size lies on the stack, so that most kernels need no memory that lasts.
constexpr std::size_t stack_scratch_bytes = std::size_t{8} << 10U;

/// The widest code that was built and that `isa` can run.
const abi::CpuCode& code_for(const abi::KernelImage& image, abi::Isa isa) {
  if (isa == abi::avx512 && image.cpu[isa].checked == nullptr) isa = abi::avx2;
  return image.cpu[image.cpu[isa].checked != nullptr ? isa : abi::scalar];
}

/// A thread's own scratch memory. The main thread's must outlast the destructors of globals, which may launch.
std::byte* lasting_scratch(std::size_t size_bytes) {
  thread_local runtime::AlignedBytes* scratch = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(scratch, nullptr); }
  };
  thread_local const Owner owner;
  if (scratch == nullptr) scratch = new runtime::AlignedBytes();
  return scratch->reserve(size_bytes);
}

/// The runtime's launch is followed by the image, for `print`.
struct PrintingLaunch : abi::Launch {
  const abi::KernelImage* image;
};

void print(const abi::Launch* launch, std::uint64_t site_index, const std::uint64_t* values) {
  runtime::print_line(static_cast<const PrintingLaunch*>(launch)->image->sites[site_index], values);
}

}  // namespace

void KernelJob::plan(const runtime::Request& request, std::byte* /*block*/) {
  code_ = &code_for(*image, isa_);
  may_be_fast_ = !request.roots_overlap && code_->fast != code_->checked;
  launch.print = print;
  const abi::Box whole{{}, launch.extent};
  all_fast_ = may_be_fast_ && image->guard(&launch, &whole);

  const auto [group_x, group_y, group_z] = launch.group_size;
  const std::uint64_t padded_items = runtime::round_up(group_x, cut_items) * group_y * group_z;
  scratch_bytes_ = code_->scratch_bytes + launch.shared_bytes + (code_->scratch_bytes_per_item * padded_items);

  const bool is_grid = (image->flags & abi::grid_kernel) != 0;
  const std::uint64_t rows = launch.extent[1] * launch.extent[2];
  const bool whole_rows = rows >= plenty_of_rows_per_thread * threads_;
  const std::uint64_t cut = is_grid ? 1 : std::max(cut_items, code_->lanes);
  unit_width_ = whole_rows ? launch.extent[0] : std::min(cut, launch.extent[0]);
  units_per_row_ = divide_up(launch.extent[0], unit_width_);
  units = units_per_row_ * rows;

  // Wider vectors than the hardware's are several instructions a step.
  const std::uint64_t lanes = std::min<std::uint64_t>(code_->lanes, 16);
  const std::uint64_t steps =
      is_grid ? unit_width_ * divide_up(group_x, lanes) * group_y * group_z : divide_up(unit_width_, lanes);
  const double unit_work = static_cast<double>(steps) * static_cast<double>(std::max<std::uint64_t>(image->cost, 1));
  tiny = unit_work * static_cast<double>(units) <= tiny_work;
  is_lone = units == 1 && (image->flags & abi::query) != 0;
  grain = static_cast<std::uint64_t>(grain_work / unit_work) + 1;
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
  alignas(256) std::array<std::byte, stack_scratch_bytes> stack;
  std::byte* scratch = stack.data();
  try {
    if (scratch_bytes_ > stack.size()) scratch = lasting_scratch(scratch_bytes_);
  } catch (const std::bad_alloc&) {
    fail(State::out_of_memory);
  }
  const PrintingLaunch context{launch, image};
  while (begin < end && state_.load(std::memory_order_relaxed) == State::fine) {
    const abi::Box box = next_box(begin, end);
    abi::Body* body = all_fast_ || (may_be_fast_ && image->guard(&context, &box)) ? code_->fast : code_->checked;
    abi::Fault fault{};
    body(&context, &box, scratch, &fault);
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
  return runtime::Fault{
      .reason = fmt::format("the host is out of memory for the {} bytes that a group works in; use smaller groups",
                            scratch_bytes_),
      .file = {}};
}

}  // namespace dc::cpu
