#include "graph/gather.hpp"

#include <algorithm>
#include <numeric>

namespace dc::graph {
namespace {

template <class Test>
bool any_pair(const Pass& a, const Pass& b, const Test& test) {
  for (const Stage& first : a.stages) {
    for (const Stage& second : b.stages) {
      for (const Use& x : first.uses) {
        if (std::ranges::any_of(second.uses, [&](const Use& y) { return x.binding.overlaps(y.binding) && test(x, y); }))
          return true;
      }
    }
  }
  return false;
}

/// What is printed, and which fault is the oldest, show the order of such passes.
bool shows_its_order(const Pass& pass) {
  return std::ranges::any_of(pass.stages,
                             [](const Stage& stage) { return stage.at_risk || !stage.kernel->obstacle().empty(); });
}

bool must_follow(const Pass& earlier, const Pass& later) {
  return (shows_its_order(earlier) && shows_its_order(later)) ||
         any_pair(earlier, later, [](const Use& x, const Use& y) { return x.written || y.written; });
}

/// Tries to join the pass at `from` to an earlier one, and returns where the two then are.
std::optional<std::size_t> join_earlier(std::vector<Pass>& passes, std::size_t from,
                                        const std::function<bool(const Pass&, Pass&)>& may_join) {
  std::vector<std::size_t> needed;  // The passes on the way that it depends on, directly or not; the last first.
  for (std::size_t to : passes_before(from)) {
    const bool is_blocked =
        std::ranges::any_of(needed, [&](std::size_t each) { return must_follow(passes[to], passes[each]); });
    if (is_blocked || !may_join(passes[to], passes[from])) {
      if (is_blocked || must_follow(passes[to], passes[from])) needed.push_back(to);
      continue;
    }
    std::ranges::move(passes[from].stages, std::back_inserter(passes[to].stages));
    passes.erase(passes.begin() + static_cast<std::ptrdiff_t>(from));
    for (auto each = needed.rbegin(); each != needed.rend(); ++each, ++to) {
      const auto moved = passes.begin() + static_cast<std::ptrdiff_t>(*each);
      std::rotate(passes.begin() + static_cast<std::ptrdiff_t>(to), moved, moved + 1);
    }
    return to;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::size_t> passes_before(std::size_t place) {
  constexpr std::size_t farthest = 16;
  std::vector<std::size_t> places(std::min(place, farthest));
  std::iota(places.rbegin(), places.rend(), place - places.size());
  return places;
}

bool feeds(const Pass& writer, const Pass& reader) {
  return any_pair(writer, reader, [](const Use& x, const Use& y) { return x.written && y.read; });
}

void gather(std::vector<Pass>& passes, bool again, const std::function<bool(const Pass&, Pass&)>& may_join) {
  std::vector<Pass> gathered;
  for (Pass& pass : passes) {
    gathered.push_back(std::move(pass));
    std::optional<std::size_t> place = join_earlier(gathered, gathered.size() - 1, may_join);
    while (again && place) place = join_earlier(gathered, *place, may_join);
  }
  passes = std::move(gathered);
}

}  // namespace dc::graph
