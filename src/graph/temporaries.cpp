#include "graph/temporaries.hpp"

#include <algorithm>

namespace dc::graph {
namespace {

std::uint32_t add_buffer(std::vector<Buffer>& buffers, std::size_t size_bytes) {
  buffers.push_back({size_bytes, static_cast<std::uint32_t>(buffers.size())});
  return buffers.back().home;
}

/// Whether a stage writes all of `bytes` in a buffer, and reads none.
bool overwrites(const Stage& stage, std::uint32_t buffer, runtime::Range bytes) {
  bool covers = false;
  for (std::uint32_t root = 0; stage.kernel && root < stage.uses.size(); ++root) {
    const Use& use = stage.uses[root];
    if (!use.is_bound() || use.binding.buffer != buffer) continue;
    if (use.read) return false;
    const runtime::Range covered = stage.kernel->covered(root);
    covers |=
        runtime::Range{use.binding.range.begin + covered.begin, use.binding.range.begin + covered.end}.contains(bytes);
  }
  return covers;
}

/// A fault stays with a buffer even when a later launch overwrites that, so such a buffer must remain one.
void keep_spoiled_buffers(Draft& draft) {
  std::set<std::uint32_t> spoiled;
  for (const Pass& pass : draft.passes) {
    const Stage& stage = pass.stages[0];
    const auto is_spoiled = [&](const Use& use) { return spoiled.contains(use.binding.buffer); };
    const bool passes_on = std::ranges::any_of(stage.uses, [&](const Use& use) { return use.read && is_spoiled(use); });
    for (const Use& use : stage.uses) {
      if (!use.written) continue;
      if (!use.read && is_spoiled(use)) draft.private_buffers.erase(use.binding.buffer);
      if (passes_on || stage.at_risk) spoiled.insert(use.binding.buffer);
    }
  }
}

}  // namespace

void find_temporaries(Draft& draft, std::vector<Buffer>& buffers) {
  keep_spoiled_buffers(draft);
  std::map<std::uint32_t, runtime::Range> used;
  for (const Step& step : draft.steps) {
    for (const Use& use : step.uses) {
      if (!use.is_bound() || !draft.is_private(use.binding.buffer)) continue;
      runtime::Range& all = used.try_emplace(use.binding.buffer, use.binding.range).first->second;
      all = {std::min(all.begin, use.binding.range.begin), std::max(all.end, use.binding.range.end)};
    }
  }
  std::map<std::uint32_t, std::uint32_t> lives;  // What each buffer that has been used so far is now.
  for (std::size_t i = 0; i < draft.steps.size(); ++i) {
    Stage& stage = draft.passes[i].stages[0];
    std::vector<Use>& uses = draft.steps[i].uses;
    for (const Use& use : uses) {
      const std::uint32_t buffer = use.binding.buffer;
      if (!use.is_bound() || !used.contains(buffer)) continue;
      const auto [life, is_first] = lives.try_emplace(buffer, buffer);
      if (!(is_first || draft.temporaries.contains(buffer)) || !overwrites(stage, buffer, used[buffer])) continue;
      if (!is_first) life->second = add_buffer(buffers, buffers[buffer].size_bytes);
      draft.temporaries[life->second] = i;
      draft.private_buffers.insert(life->second);
    }
    const auto rename = [&](Binding& binding) {
      const auto life = binding.range.size() != 0 ? lives.find(binding.buffer) : lives.end();
      return life != lives.end() && std::exchange(binding.buffer, life->second) != life->second;
    };
    bool is_renamed = false;
    for (Use& use : uses) is_renamed |= rename(use.binding);
    for (Use& use : stage.uses) rename(use.binding);
    if (!is_renamed || !stage.kernel) continue;
    fusion::Launch launch = static_cast<const fusion::Launch&>(*stage.kernel);
    std::ranges::for_each(launch.bindings, rename);
    stage.kernel = std::make_shared<const fusion::Kernel>(std::move(launch));
  }
}

void share_memory(std::span<const Draft> drafts, std::vector<Buffer>& buffers) {
  std::multimap<std::size_t, std::uint32_t> free;  // Homes, by size.
  for (const Draft& draft : drafts) {
    std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> lives;  // The first and the last pass.
    for (std::size_t i = 0; i < draft.passes.size(); ++i) {
      for (const Stage& stage : draft.passes[i].stages) {
        for (const Use& use : stage.uses) {
          const std::uint32_t buffer = use.binding.buffer;
          if (use.is_bound() && draft.temporaries.contains(buffer) &&
              std::ranges::count(draft.passes[i].windows, buffer) == 0)
            lives.try_emplace(buffer, i, i).first->second.second = i;
        }
      }
    }
    std::set<std::tuple<std::size_t, bool, std::uint32_t>> events;  // The pass, whether a life ends there, and whose.
    for (const auto& [buffer, life] : lives) events.insert({{life.first, false, buffer}, {life.second, true, buffer}});
    for (const auto& [pass, ends, buffer] : events) {
      if (ends) {
        free.emplace(buffers[buffers[buffer].home].size_bytes, buffers[buffer].home);
        continue;
      }
      const std::size_t size_bytes = buffers[buffer].size_bytes;
      const auto fit = free.lower_bound(size_bytes);
      const std::uint32_t home = fit != free.end() ? free.extract(fit).mapped() : add_buffer(buffers, size_bytes);
      buffers[buffer].home = home;
    }
  }
}

}  // namespace dc::graph
