#include "graph/work.hpp"

#include <algorithm>

#include "runtime/launch.hpp"

namespace dc::graph {
namespace {

/// Puts each launch after the last that wrote a home which it uses and, if it writes that, after the readers since.
void order(std::span<const Pass> passes, std::span<runtime::Stage> launches, std::span<const Buffer> buffers) {
  struct Users {
    std::vector<std::uint32_t> writer;
    std::vector<std::uint32_t> readers;
  };
  std::map<std::uint32_t, Users> homes;
  for (std::uint32_t i = 0; i < passes.size(); ++i) {
    std::set<std::uint32_t> after;
    for (const Use& use : passes[i].stages[0].uses) {
      if (!use.is_bound()) continue;
      Users& users = homes[buffers[use.binding.buffer].home];
      after.insert(users.writer.begin(), users.writer.end());
      users.readers.push_back(i);
      if (!use.written) continue;
      after.insert(users.readers.begin(), users.readers.end());
      users = {{i}, {}};
    }
    after.erase(i);
    launches[i].after.assign(after.begin(), after.end());
  }
}

}  // namespace

Work::Work(const Draft& draft, std::span<const Pass> passes, std::vector<runtime::Stage> launches,
           std::span<const Buffer> buffers, runtime::Timeline& timeline)
    : timeline_(&timeline) {
  auto launch = launches.begin();
  for (const Pass& pass : passes) {
    for (const Stage& stage : pass.stages) bind(pass, stage, *launch++, buffers);
  }
  memory_.resize(accesses_.size());
  flow_ = std::make_shared<const runtime::Flow>(flow_of(draft, passes, buffers));
  if (launches.size() == 1) {
    launch_ = std::move(launches[0]);
    return;
  }
  if (!passes[0].bands) order(passes, launches, buffers);
  replay_ = timeline.prepare({std::move(launches), passes[0].bands});
}

void Work::bind(const Pass& pass, const Stage& stage, runtime::Stage& launch, std::span<const Buffer> buffers) {
  for (const Use& use : stage.uses) {
    runtime::Stage::Root& root = launch.roots.emplace_back();
    if (!use.is_bound()) continue;
    root.range = use.binding.range;
    if (const auto window = std::ranges::find(pass.windows, use.binding.buffer); window != pass.windows.end()) {
      root.window = static_cast<std::uint32_t>(window - pass.windows.begin());
      continue;
    }
    const Origin origin{buffers[use.binding.buffer].home, launch.request.image, launch.roots.size() - 1};
    const auto [entry, is_new] = numbers_.try_emplace({origin.home, root.range.begin, root.range.end},
                                                      static_cast<std::uint32_t>(accesses_.size()));
    root.memory = entry->second;
    if (is_new) {
      accesses_.push_back({nullptr, root.range});
      origins_.push_back(origin);
    }
    runtime::Access& access = accesses_[root.memory];
    if (use.written && !access.written) origins_[root.memory] = origin;
    access.read |= use.read;
    access.written |= use.written;
  }
}

runtime::Flow Work::flow_of(const Draft& draft, std::span<const Pass> passes, std::span<const Buffer> buffers) const {
  runtime::Flow flow;
  std::uint32_t number = 0;
  for (const Pass& pass : passes) {
    for (const Stage& stage : pass.stages) {
      for (const std::uint32_t index : stage.steps) {
        const Step& step = draft.steps[index];
        // A failure that is not a step's own, such as a lack of memory, stops them all.
        const bool is_stopped = stage.at_risk.value_or(index) == index;
        runtime::Flow::Member member{step.code.image, {}, is_stopped ? std::optional(number) : std::nullopt};
        for (const Use& use : step.uses) {
          if (!use.is_bound()) continue;
          const std::uint32_t buffer = use.binding.buffer;
          const auto stored = numbers_.lower_bound({buffers[buffer].home, 0, 0});
          const bool is_stored = stored != numbers_.end() && std::get<0>(stored->first) == buffers[buffer].home;
          const auto birth = draft.temporaries.find(buffer);
          member.uses.push_back({is_stored ? stored->second : static_cast<std::uint32_t>(accesses_.size()) + buffer,
                                 use.binding.range, use.read, use.written,
                                 birth != draft.temporaries.end() && birth->second == index});
        }
        flow.members.push_back(std::move(member));
      }
      ++number;
    }
  }
  return flow;
}

std::span<const runtime::Access> Work::accesses(Storages storages) {
  for (std::size_t i = 0; i < accesses_.size(); ++i) accesses_[i].storage = storages[origins_[i].home];
  return accesses_;
}

void Work::run(Storages storages) {
  runtime::Lock lock = runtime::lock_runtime();
  runtime::prepare_all(lock, *timeline_, accesses(storages), [&](std::size_t i) {
    return memory_[i] = runtime::prepare_access(lock, *timeline_, accesses_[i], *origins_[i].image, origins_[i].root);
  });
  if (!launch_) return timeline_->settle(lock, timeline_->launch(replay_, memory_, accesses_, flow_));
  runtime::Request request = launch_->resolve(memory_, roots_);
  timeline_->settle(lock, timeline_->launch(request, accesses_, flow_));
}

}  // namespace dc::graph
