#include "graph/plan.hpp"

#include <algorithm>
#include <future>

#include "graph/fuse.hpp"
#include "runtime/built_image.hpp"
#include "runtime/launch.hpp"
#include "runtime/tuning/variants.hpp"

namespace dc::graph {
namespace {

/// A batch of tiny launches holds the runtime's lock while it runs.
constexpr std::size_t most_in_batch = 512;
constexpr std::size_t most_compilers = 8;

/// For each segment, the buffers that nothing outside it can see.
std::vector<std::set<std::uint32_t>> find_private_buffers(const Recording& recording, std::vector<bool> is_owned) {
  walk(recording.controls, [&](const Control& control) {
    if (control.flag.range.size() != 0) is_owned[control.flag.buffer] = false;
  });
  std::vector<std::set<std::size_t>> users(recording.buffers.size());
  for (std::size_t i = 0; i < recording.segments.size(); ++i) {
    for (const Step& step : recording.segments[i]) {
      for (const Use& use : step.uses) {
        if (use.is_bound()) users[use.binding.buffer].insert(i);
      }
    }
  }
  std::vector<std::set<std::uint32_t>> found(recording.segments.size());
  for (std::uint32_t buffer = 0; buffer < users.size(); ++buffer) {
    if (is_owned[buffer] && users[buffer].size() == 1) found[*users[buffer].begin()].insert(buffer);
  }
  return found;
}

Draft first_draft(const Segment& segment, Analyst& analyst) {
  Draft draft;
  draft.steps = segment;
  for (std::uint32_t i = 0; i < segment.size(); ++i) {
    draft.labels.push_back(label_for(segment[i]));
    draft.passes.push_back({{analyst.stage_for(segment[i], i)}});
    draft.traffic_bytes.push_back(traffic_of(draft.passes.back()));
  }
  return draft;
}

/// Afterwards `launch_of` finds each image ready.
void compile_together(const Plan& plan, runtime::DeviceState& device) {
  std::vector<const ir::Function*> wanted;
  for (const Draft& draft : plan.drafts) {
    for (const Pass& pass : draft.passes) {
      for (const Stage& stage : pass.stages) {
        if (stage.is_built) wanted.push_back(stage.kernel->code.get());
      }
    }
  }
  if (wanted.size() < 2 || device.discrete != nullptr) return;
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < wanted.size(); i = next++) runtime::build_image(device, *wanted[i]);
  };
  std::vector<std::future<void>> helpers(std::min({wanted.size(), device.info().compute_units, most_compilers}) - 1);
  for (std::future<void>& helper : helpers) helper = std::async(work);
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

Plan::Part make_part(const Draft& draft, std::span<const Buffer> buffers, runtime::Timeline& timeline) {
  runtime::DeviceState& device = timeline.device();
  Plan::Part part;
  for (const Pass& pass : draft.passes) {
    for (const Stage& stage : pass.stages) {
      runtime::Stage& launch = part.launches.emplace_back(launch_of(draft, stage, device));
      runtime::Request request = launch.without_roots();
      // What is best for a kernel by itself need not be in bands.
      if (!pass.bands) request.image = &runtime::tuned_variant(device, request);
      runtime::Lock lock = runtime::lock_runtime();
      runtime::load_kernel(lock, device, request);
      launch.request.image = request.image;
      launch.request.kernel = request.kernel;
    }
  }

  const runtime::Replayer* replayer = device.backend->replayer();
  auto first = part.launches.begin();
  for (std::span rest(draft.passes); !rest.empty();) {
    std::size_t count = 0;
    while (replayer != nullptr && count < std::min(rest.size(), most_in_batch) && !rest[count].bands &&
           replayer->takes(first[static_cast<std::ptrdiff_t>(count)]))
      ++count;
    const auto end = first + static_cast<std::ptrdiff_t>(count != 0 ? count : rest[0].stages.size());
    count = std::max<std::size_t>(count, 1);
    part.work.emplace_back(draft, rest.first(count), std::vector(first, end), buffers, timeline);
    rest = rest.subspan(count);
    first = end;
  }
  return part;
}

Plan attempt(const Recording& recording, runtime::Timeline& timeline, GraphOptions options, bool may_build) {
  runtime::DeviceState& device = timeline.device();
  Plan plan;
  for (const detail::Counted<detail::Storage>& storage : recording.buffers) {
    plan.buffers.push_back({storage->size_bytes(), static_cast<std::uint32_t>(plan.buffers.size())});
    plan.is_owned.push_back(storage->handles == 1 && !storage->loan);
  }
  std::vector<std::set<std::uint32_t>> private_buffers = find_private_buffers(recording, plan.is_owned);
  Analyst analyst(device, may_build);
  for (std::size_t i = 0; i < recording.segments.size(); ++i) {
    Draft& draft = plan.drafts.emplace_back(first_draft(recording.segments[i], analyst));
    if (!options.fuse) continue;
    draft.private_buffers = std::move(private_buffers[i]);
    find_temporaries(draft, plan.buffers);
    if (may_build) fuse_kernels(draft, device.info());
    if (const runtime::Replayer* replayer = device.backend->replayer(); replayer != nullptr && replayer->runs_bands())
      form_bands(draft, device.info().compute_units);
  }
  const std::size_t first_home = plan.buffers.size();
  share_memory(plan.drafts, plan.buffers);
  for (const Buffer& home : std::span(plan.buffers).subspan(first_home))
    plan.homes.emplace(home.home, detail::create_storage(home.size_bytes, 1, detail::Contents::unspecified));
  compile_together(plan, device);
  retune(plan, timeline);
  return plan;
}

}  // namespace

runtime::Stage launch_of(const Draft& draft, const Stage& stage, runtime::DeviceState& device) {
  if (!stage.is_built) {
    const Step& step = draft.steps[stage.steps[0]];
    return {{step.code.image, step.code.entry, nullptr, step.shape, {}, any_overlap(step.uses), 0}, step.arguments, {}};
  }
  const fusion::Kernel& kernel = *stage.kernel;
  const abi::Launch shape{nullptr, nullptr, kernel.extent, kernel.group_size, kernel.shared_bytes, nullptr};
  return {{&runtime::build_image(device, *kernel.code), nullptr, nullptr, shape, {}, false, 0}, kernel.arguments, {}};
}

void retune(Plan& plan, runtime::Timeline& timeline) {
  std::vector<Plan::Part> parts;
  parts.reserve(plan.drafts.size());
  for (const Draft& draft : plan.drafts) parts.push_back(make_part(draft, plan.buffers, timeline));
  plan.parts = std::move(parts);
}

Plan make_plan(const Recording& recording, runtime::Timeline& timeline, GraphOptions options) try {
  return attempt(recording, timeline, options, true);
} catch (const Error& error) {
  Plan plan = attempt(recording, timeline, options, false);
  plan.limit = error.what();
  return plan;
}

}  // namespace dc::graph
