#include "fusion/bands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/fuse.hpp"
#include "graph/gather.hpp"

namespace dc::graph {
namespace {

constexpr std::size_t most_stages = 16;

}  // namespace

void form_bands(Draft& draft, std::size_t threads) {
  gather(draft.passes, true, [&](const Pass& earlier, Pass& later) {
    std::vector<fusion::SharedKernel> kernels = earlier.kernels();
    std::ranges::copy(later.kernels(), std::back_inserter(kernels));
    if (std::ranges::count(kernels, nullptr) != 0 || kernels.size() > most_stages || !feeds(earlier, later))
      return false;
    const std::string why = fusion::why_no_bands(kernels, threads);
    if (!why.empty())
      later.stages[0].refusals.try_emplace(Way::bands, Refusal{why, earlier.stages.back().steps.back()});
    return why.empty();
  });

  std::map<std::uint32_t, std::set<const Pass*>> users;
  for (const Pass& pass : draft.passes) {
    for (const Stage& stage : pass.stages) {
      for (const Use& use : stage.uses) {
        if (use.is_bound()) users[use.binding.buffer].insert(&pass);
      }
    }
  }
  for (Pass& pass : draft.passes) {
    if (pass.stages.size() == 1) continue;
    const auto is_private = [&](std::uint32_t buffer) { return draft.is_private(buffer) && users[buffer].size() == 1; };
    std::tie(pass.bands, pass.windows) = fusion::plan_bands(pass.kernels(), threads, is_private);
    for (Stage& stage : std::span(pass.stages).subspan(1)) stage.refusals.erase(Way::bands);
  }
}

}  // namespace dc::graph
