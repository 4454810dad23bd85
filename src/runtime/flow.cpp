#include "runtime/flow.hpp"

#include <algorithm>
#include <map>

#include "runtime/storage.hpp"

namespace dc::runtime {

Flow Flow::of(const abi::KernelImage& image, std::span<const Access> accesses) {
  Member member{&image, {}, 0};
  for (std::uint32_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].storage != nullptr)
      member.uses.push_back({i, accesses[i].range, accesses[i].read, accesses[i].written, false});
  }
  return {{std::move(member)}};
}

void Flow::spread(std::span<const Access> accesses, std::span<const StageFault> faults,
                  const std::function<SharedFault(const Fault&, const abi::KernelImage&)>& report) const {
  std::map<std::uint32_t, Taints> without_storage;
  std::map<std::uint32_t, SharedFault> reported;
  const auto taints = [&](const Use& use) -> Taints& {
    return use.place < accesses.size() ? accesses[use.place].storage->taints : without_storage[use.place];
  };
  for (const Member& member : members) {
    std::vector<SharedFault> sources;
    for (const Use& use : member.uses) {
      if (use.read) taints(use).gather(use.range, sources);
    }
    if (const auto own = std::ranges::find(faults, member.stage, &StageFault::stage); own != faults.end()) {
      SharedFault& fault = reported[own->stage];
      if (!fault) fault = report(own->fault, *member.image);
      sources.push_back(fault);
    }
    for (const Use& use : member.uses) {
      if (use.is_fresh) taints(use) = {};
      if (!use.written) continue;
      for (const SharedFault& source : sources) taints(use).add(source, use.range);
    }
  }
}

}  // namespace dc::runtime
