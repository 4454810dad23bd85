#include "actor/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "actor/time.hpp"
#include "runtime/argument_block.hpp"
#include "runtime/device_state.hpp"
#include "runtime/float_mode.hpp"

namespace dc::actor {
namespace {

// A turn should last long enough to hide the cost of starting it, and no longer, since the host's mail waits for it.
constexpr std::uint32_t cpu_quota = 1U << 14U;
constexpr std::uint32_t gpu_quota = 1U << 12U;
constexpr double work_to_start_a_turn = 8;

/// A grid barrier costs a lone GPU thread a few messages' time, and a launch many.
constexpr std::uint32_t least_resident_round = 64;
constexpr std::uint32_t least_launched_round = 256;
constexpr std::uint32_t first_window = 4096;

/// Less work than this is not worth sharing between threads.
constexpr double least_round_ns = 20'000;
/// Now and then a turn takes the shape that seems slower, in case it is not: often at first, and then this seldom.
constexpr std::uint32_t most_turns_between_trials = 64;

constexpr std::size_t page_bytes = 4096;

runtime::HostBackend& host_backend(const Stream& stream) {
  return static_cast<runtime::HostBackend&>(*detail::Target::of(stream).timeline().device().backend);
}

Control first_control(const Site& site, const FamilyOptions& options, std::uint32_t family, std::size_t actors,
                      std::size_t state_bytes) {
  const DeviceInfo& device = site.device;
  Control control{.family = family,
                  .step_budget = options.step_budget,
                  .quota = device.kind == DeviceKind::gpu ? gpu_quota : cpu_quota,
                  .least_round = site.is_resident ? least_resident_round : least_launched_round,
                  .window = first_window};
  bool is_serial = options.parallel == Parallel::never || actors < 2;
  if (runs_directly(device)) {
    control.shards = static_cast<std::uint32_t>(std::clamp<std::size_t>(actors, 1, device.compute_units));
    // Long runs keep threads off each other's cache lines, but each shard should have several.
    const std::size_t run = std::min(page_bytes / state_bytes, actors / control.shards / 16);
    control.shard_shift = static_cast<std::uint32_t>(std::bit_width(run | 1U)) - 1;
    control.window = std::min(control.shards * (cpu_quota / 4 * 3), most_window);
    control.least_round = 2;
    is_serial |= control.shards == 1;
  } else if (options.parallel == Parallel::always) {
    control.least_round = 2;
  } else {
    // In a debugger, one message after another is easiest to follow.
    is_serial |= device.kind == DeviceKind::simulator && device.capabilities.host_memory && !site.is_resident;
  }
  if (is_serial) control.least_round = UINT32_MAX;
  return control;
}

void throw_if_faulted(runtime::LaunchJob& job) {
  if (const std::optional<runtime::Fault> fault = job.take_fault())
    throw Error(ErrorKind::fault, fmt::format("the actor loop failed: {}", fault->reason), {.device = "cpu"});
}

}  // namespace

Runner::Runner(const Site& site, MailStore& store, const Blueprint& blueprint, const FamilyOptions& options,
               std::uint32_t family, std::size_t actors)
    : site_(site),
      store_(store),
      blueprint_(blueprint),
      parallel_(options.parallel),
      measures_(site.device.kind == DeviceKind::cpu || site.device.kind == DeviceKind::software),
      image_(blueprint.kernels.alone.image),
      most_group_items_(site.device.kind == DeviceKind::gpu ? 512 : 4) {
  const Control first = first_control(site, options, family, actors, blueprint.state_bytes);
  control_ = Mirror<Control>(site.device, {&first, 1});
  Memory& memory = *blueprint.arguments;
  memory.control = control_.buffer();
  if (runs_directly(site.device)) {
    memory.progress = Buffer<std::uint32_t>(first.shards);
    progress_ = {site.device, memory.progress};
  } else if (first.least_round != UINT32_MAX) {
    memory.chains = Buffer<std::uint32_t>(actors);
  }
}

void Runner::to_device(const detail::KernelCode& kernel) {
  image_ = kernel.image;
  store_.table().to_device();
  control_.to_device();
}

void Runner::from_device() {
  store_.table().from_device();
  control_.from_device();
}

std::shared_ptr<runtime::LaunchJob> Runner::bind(const detail::KernelCode& kernel, std::uint32_t rows) const {
  const abi::KernelImage& image = *kernel.image;
  const auto* arguments = reinterpret_cast<const std::byte*>(blueprint_.arguments.get());
  std::vector<std::byte> block(image.argument_bytes);
  runtime::copy_with_virtual_addresses(image, arguments, block.data());
  std::vector<runtime::MemoryRange> roots;
  for (std::size_t i = 0; i < image.root_count; ++i) {
    const runtime::RawHandle handle = runtime::handle_of(image, arguments, i);
    roots.push_back(
        {lasting_address({handle.storage, handle.offset_bytes, handle.size * image.roots[i].element_bytes})});
  }
  std::shared_ptr<runtime::LaunchJob> job = host_backend(site_.stream).create_job();
  job->assign(
      {&image, kernel.entry, nullptr, {block.data(), nullptr, {1, rows, 1}, {1, 1, 1}, 0, nullptr}, roots, true, 0});
  job->tiny = false;
  job->grain = 1;
  return job;
}

void Runner::launch_each(const detail::KernelCode& kernel, std::uint32_t items) const {
  detail::launch_each(detail::Target::of(site_.stream), kernel, blueprint_.arguments.get(), items, {UINT32_MAX, 0, 0});
}

void Runner::take_turn_alone() {
  const detail::KernelCode& kernel = blueprint_.kernels.alone;
  to_device(kernel);
  if (runs_directly(site_.device)) {
    if (!alone_job_) alone_job_ = bind(kernel, 1);
    const runtime::DefaultFloatMode mode;
    alone_job_->run(0, 1);
    throw_if_faulted(*alone_job_);
  } else {
    launch_each(kernel, 1);
  }
  from_device();
}

void Runner::run_shards() {
  image_ = blueprint_.kernels.shards.image;
  if (!shards_job_) shards_job_ = bind(blueprint_.kernels.shards, control().shards);
  runtime::Workers& workers = host_backend(site_.stream).workers();
  runtime::Lock lock = runtime::lock_runtime();
  workers.submit(shards_job_);
  const std::uint64_t submitted = workers.submitted();
  lock.unlock();
  workers.wait(submitted);
  throw_if_faulted(*shards_job_);
  store_.clamp_tails();

  // If a shard stopped early, the round ends there, and what the others served after that becomes gaps.
  const std::span<const std::uint32_t> progress(progress_.direct(), control().shards);
  const auto [least, most] = std::ranges::minmax(progress);
  const ShardMap map(control());
  Round& round = control().round;
  const Queue& queue = queues()[round.priority];
  std::uint32_t place = round.size = least;
  store_.open<HostAccess::write>(queue, round.begin + least, most - least, [&](std::span<Word> slots) {
    for (std::size_t at = 0; at < slots.size(); at += queue.words, ++place) {
      if (place < progress[map.owner(Header{slots[at]}.actor())]) slots[at] = 0;
    }
  });
  close_round(control(), queues());
}

void Runner::run_chains() {
  to_device(blueprint_.kernels.chains);
  launch_each(blueprint_.kernels.link, control().round.size);
  launch_each(blueprint_.kernels.chains, control().round.size);
  from_device();
  store_.clamp_tails();
  close_round(control(), queues());
  adapt_window(control());
}

void Runner::run_rounds() {
  to_device(blueprint_.kernels.rounds);
  // Few workers meet sooner at a barrier, so the grid is no larger than the mail that there is.
  const std::size_t wanted = 2 * std::size_t{pick(queues()).count};
  const std::size_t most_groups = site_.device.limits.cooperative_groups;
  for (;; most_group_items_ /= 2) {
    const std::size_t items =
        std::min(std::max(std::bit_ceil(wanted / most_groups), site_.device.subgroup_size), most_group_items_);
    try {
      detail::launch_grid(detail::Target::of(site_.stream), blueprint_.kernels.rounds, blueprint_.arguments.get(),
                          {.groups = std::min(runtime::divide_up(wanted, items), most_groups), .group_size = items});
      break;
    } catch (const Error& error) {
      // A handler with many registers allows only smaller groups.
      if (error.kind() != ErrorKind::limit || most_group_items_ == 1) throw;
    }
  }
  from_device();
  store_.clamp_tails();
}

bool Runner::prefers_round(std::uint32_t messages) {
  if (!measures_ || parallel_ == Parallel::always) return true;
  if (messages * costs_.work_per_message * costs_.alone < least_round_ns) return false;
  const bool is_faster = costs_.round < costs_.alone;
  if (std::exchange(round_was_faster_, is_faster) != is_faster) turns_ = 0;
  ++turns_;
  const bool is_trial = turns_ % most_turns_between_trials == 0 || (turns_ > 1 && std::has_single_bit(turns_));
  return is_faster != is_trial;
}

double Runner::take_turn() {
  const std::uint32_t work_before = control().work;
  is_light() ? take_turn_alone() : take_best_turn();
  return runs_directly(site_.device) ? (control().work - work_before + work_to_start_a_turn) / double{cpu_quota} : 1;
}

void Runner::take_best_turn() {
  Control& state = control();
  const std::uint32_t work_before = state.work;
  const std::uint32_t handled_before = state.handled;
  const std::uint32_t window_before = state.window;
  const Time start = Clock::now();

  const bool is_round = prefers_round(pick(queues()).count) && open_round(state, queues());
  if (!is_round) {
    take_turn_alone();
    state.window = std::max(state.window, state.least_round);
  } else if (runs_directly(site_.device)) {
    run_shards();
  } else {
    site_.is_resident ? run_rounds() : run_chains();
  }

  const double work = state.work - work_before;
  // A round that was cut short, or that its window kept small, says little.
  if (work == 0 || state.blocked != 0 || (is_round && state.window > window_before)) return;
  const double cost = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / work;
  double& known = is_round ? costs_.round : costs_.alone;
  // Noise only ever makes a turn slower.
  known = known == 0 || cost < known ? cost : std::min((3 * known + cost) / 4, 2 * known);
  costs_.work_per_message = work / std::max(state.handled - handled_before, 1U);
}

}  // namespace dc::actor
