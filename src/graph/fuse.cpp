#include "graph/fuse.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/merge.hpp"
#include "fusion/tile.hpp"
#include "graph/gather.hpp"

namespace dc::graph {
namespace {

using fusion::Kernel;
using fusion::SharedKernel;

/// The simple operations that it is worth running again so as not to store and load one value. On the CPU, bands keep
/// that value in the cache. A GPU does about sixteen for each byte that it moves, but a tile in group memory is cheap.
constexpr double cache_work = 10;
constexpr double tile_work = 12;
constexpr double memory_work = 64;

constexpr std::size_t most_recomputed_nodes = 1500;
constexpr double most_tile_repeats = 2;

/// Which passes read and write each buffer, by their places in the draft.
class Users {
 public:
  explicit Users(const Draft& draft) {
    for (std::size_t i = 0; i < draft.passes.size(); ++i) add(i, draft.passes[i].stages[0]);
  }

  void add(std::size_t pass, const Stage& stage) {
    for (const Use& use : stage.uses) {
      if (use.read) readers[use.binding.buffer].insert(pass);
      if (use.written) writers[use.binding.buffer].insert(pass);
    }
  }

  void remove(std::size_t pass, const Stage& stage) {
    for (const Use& use : stage.uses) {
      readers[use.binding.buffer].erase(pass);
      writers[use.binding.buffer].erase(pass);
    }
  }

  std::map<std::uint32_t, std::set<std::size_t>> readers;
  std::map<std::uint32_t, std::set<std::size_t>> writers;
};

class Fuser {
 public:
  explicit Fuser(Draft& draft) : draft_(draft) {}

  /// Merges each kernel into one that feeds it or, if `side_by_side`, into any over its range.
  bool merge(bool side_by_side) {
    Users users(draft_);
    // A kernel that may yet be tiled or run in bands must not be tied to one that cannot.
    const auto is_read_later = [&](const Pass& pass) {
      return std::ranges::any_of(pass.stages, [&](const Stage& stage) {
        return std::ranges::any_of(stage.uses, [&](const Use& use) {
          return use.written && !use.read && draft_.is_private(use.binding.buffer) &&
                 !users.readers[use.binding.buffer].empty();
        });
      });
    };
    for (Pass& pass : draft_.passes) pass.stages[0].refusals.erase(Way::merge);
    const std::size_t before = draft_.passes.size();
    gather(draft_.passes, false, [&](const Pass& earlier, Pass& later) {
      Stage& next = later.stages[0];
      if (!earlier.stages[0].kernel || !next.kernel) return false;
      const bool is_fed = feeds(earlier, later);
      if (!is_fed && (!side_by_side || is_read_later(earlier) != is_read_later(later))) return false;
      const std::string why = fusion::why_not_merge(earlier.kernels(), *next.kernel);
      if (!why.empty() && (is_fed || &earlier + 1 == &later))
        next.refusals.try_emplace(Way::merge, Refusal{why, earlier.stages.back().steps.back()});
      if (why.empty()) {
        next.deeds.push_back(fmt::format("fused: {} runs {} {}, item by item", draft_.label(next),
                                         is_fed ? "after" : "beside", draft_.label(earlier.stages.back())));
      }
      return why.empty();
    });
    for (Pass& pass : draft_.passes) {
      if (pass.stages.size() == 1) continue;
      const SharedKernel merged = fusion::merge(pass.kernels());
      for (const Stage& member : std::span(pass.stages).subspan(1)) pass.stages[0].absorb(member);
      pass.stages.resize(1);
      pass.stages[0].become(merged);
    }
    drop_unread();
    return draft_.passes.size() != before;
  }

  /// Lets readers work out the values of a definition, where that adds at most `worth` operations for each.
  /// With `across_reductions`, only for one that is read by a reduction and again after it, where it would otherwise
  /// merge with the first and be stored for the second.
  void recompute(double worth, bool across_reductions = false) {
    Users users(draft_);
    for (std::size_t i = 0; i < draft_.passes.size(); ++i) {
      std::set<std::size_t> readers;
      std::map<std::size_t, fusion::Sources> sources;
      std::string why = why_stored(i, users, readers);
      const auto reduces = [&](std::size_t reader) {
        const SharedKernel& kernel = stage(reader).kernel;
        return kernel && reader != *readers.rbegin() &&
               std::ranges::any_of(kernel->touches(),
                                   [](const fusion::Touch& touch) { return ir::is_atomic(touch.node->op); });
      };
      if (readers.empty() || (across_reductions && std::ranges::none_of(readers, reduces))) continue;
      if (why.empty()) why = why_not_recomputed(stage(i), readers, worth, sources);
      if (!why.empty()) {
        if (!across_reductions) stage(i).refusals[Way::recompute] = {why};
        continue;
      }
      for (const std::size_t reader : readers) {
        Stage& target = stage(reader);
        users.remove(reader, target);
        const std::string deed =
            fmt::format("fused: {} is worked out where {} reads it", draft_.label(stage(i)), draft_.label(target));
        target.absorb(stage(i));
        target.deeds.push_back(deed);
        target.become(fusion::recompute(*stage(i).kernel, *target.kernel, sources[reader]));
        users.add(reader, target);
      }
      take_out(i, users);
    }
    close_gaps();
    drop_unread();
  }

  /// Gives each kernel the definitions before it that only it needs, in tiles of group memory.
  void tile(const DeviceLimits& limits) {
    if (limits.group_items < fusion::Tiling::group_items || limits.group_size[0] < fusion::Tiling::group_items) return;
    Users users(draft_);
    for (std::size_t last = draft_.passes.size(); last-- > 0;) {
      if (is_gone(last) || !stage(last).kernel) continue;
      std::set<std::size_t> chain{last};
      std::optional<fusion::Tiling> best;
      for (const std::size_t i : passes_before(last)) {
        std::set<std::size_t> readers;
        if (is_gone(i) || !why_stored(i, users, readers, last).empty() || readers.empty() ||
            !std::ranges::includes(chain, readers))
          continue;
        std::vector<SharedKernel> kernels{stage(i).kernel};
        for (const std::size_t each : chain) kernels.push_back(stage(each).kernel);
        fusion::Tiling tiling(std::move(kernels), limits.group_memory_bytes);
        if (tiling.problem().empty() && tiling.repeats() <= most_tile_repeats) {
          chain.insert(i);
          best = std::move(tiling);
        } else {
          stage(i).refusals[Way::tile] = {tiling.problem().empty() ? "its halo would be larger than the tile"
                                                                   : tiling.problem()};
        }
      }
      if (best) make_tiles(chain, *best, users);
    }
    close_gaps();
  }

 private:
  Stage& stage(std::size_t pass) { return draft_.passes[pass].stages[0]; }
  [[nodiscard]] bool is_gone(std::size_t pass) const { return draft_.passes[pass].stages.empty(); }

  void take_out(std::size_t pass, Users& users) {
    users.remove(pass, stage(pass));
    draft_.passes[pass].stages.clear();
  }

  void close_gaps() {
    std::erase_if(draft_.passes, [](const Pass& pass) { return pass.stages.empty(); });
  }

  /// Drops the stores to private buffers that nothing reads, and the kernels that are then left with nothing to do.
  void drop_unread() {
    Users users(draft_);
    for (std::size_t i = draft_.passes.size(); i-- > 0;) {
      Stage& own = stage(i);
      if (!own.kernel || !own.kernel->obstacle().empty()) continue;
      const auto is_unread = [&](const Use& use) {
        return use.written && draft_.is_private(use.binding.buffer) && users.readers[use.binding.buffer].empty();
      };
      if (!own.at_risk &&
          std::ranges::all_of(own.uses, [&](const Use& use) { return !use.written || is_unread(use); })) {
        draft_.removed.insert(draft_.removed.end(), own.steps.begin(), own.steps.end());
        take_out(i, users);
      } else if (std::ranges::any_of(own.uses, is_unread) && fusion::why_apart(*own.kernel).empty()) {
        for (std::uint32_t root = 0; root < own.uses.size(); ++root) {
          if (is_unread(own.uses[root]))
            own.deeds.push_back(fmt::format("'{}' is never stored", own.kernel->code->roots[root].name));
        }
        const SharedKernel lighter =
            fusion::drop_stores(*own.kernel, [&](std::uint32_t root) { return is_unread(own.uses[root]); });
        users.remove(i, own);
        own.become(lighter);
        users.add(i, own);
      }
    }
    close_gaps();
  }

  /// Finds the later passes that read what one writes. Returns why they need it stored, even if they run its code as
  /// late as `until`, or else an empty string.
  std::string why_stored(std::size_t pass, Users& users, std::set<std::size_t>& readers, std::size_t until = 0) {
    const Stage& own = stage(pass);
    if (!own.kernel) return "nothing is proven of it";
    std::string why;
    for (std::uint32_t root = 0; root < own.uses.size(); ++root) {
      if (!own.uses[root].written) continue;
      const std::uint32_t buffer = own.uses[root].binding.buffer;
      const std::string& name = own.kernel->code->roots[root].name;
      const std::set<std::size_t>& all = users.readers[buffer];
      if (!draft_.is_private(buffer)) {
        why = fmt::format("'{}' can be read outside these launches", name);
        if (all.upper_bound(pass) != all.end()) readers.insert(*all.upper_bound(pass));
      } else if (users.writers[buffer].size() > 1 || (!all.empty() && *all.begin() <= pass)) {
        why = fmt::format("'{}' is written more than once, or read before it is written", name);
        if (all.upper_bound(pass) != all.end()) readers.insert(*all.upper_bound(pass));
      } else {
        readers.insert(all.begin(), all.end());
      }
    }
    if (!why.empty() || readers.empty()) return why;
    why = fusion::why_apart(*own.kernel);
    if (why.empty()) why = fusion::why_not_definition(*own.kernel);
    if (!why.empty()) return "it " + why;
    for (std::uint32_t root = 0; root < own.uses.size(); ++root) {
      const std::set<std::size_t>& writers = users.writers[own.uses[root].binding.buffer];
      const auto next = writers.upper_bound(pass);
      if (own.uses[root].read && next != writers.end() && *next < std::max(until, *readers.rbegin()))
        return fmt::format("'{}' changes before its readers run", own.kernel->code->roots[root].name);
    }
    return {};
  }

  std::string why_not_recomputed(const Stage& own, const std::set<std::size_t>& readers, double worth,
                                 std::map<std::size_t, fusion::Sources>& sources) {
    const Kernel& definition = *own.kernel;
    double work = 0;
    for (const std::size_t each : readers) {
      const SharedKernel& reader = stage(each).kernel;
      if (!reader) return fmt::format("nothing is proven of {}, which reads it", draft_.label(stage(each)));
      if (std::string why = fusion::find_sources(definition, *reader, sources[each]); !why.empty()) return why;
      if (reader->size() + (sources[each].size() * definition.size()) > most_recomputed_nodes)
        return "its readers would grow too large";
      work += fusion::work_to_recompute(*reader, sources[each]);
    }
    const double extra = (work / definition.items()) - definition.work();
    if (extra <= worth * static_cast<double>(definition.certain().size())) return {};
    return fmt::format("to work it out wherever it is read would add about {:.0f} operations for each of its items",
                       extra);
  }

  void make_tiles(const std::set<std::size_t>& chain, const fusion::Tiling& tiling, Users& users) {
    const std::size_t last = *chain.rbegin();
    Stage& target = stage(last);
    users.remove(last, target);
    const std::string reader = draft_.label(target);
    const fusion::Triple& tile = tiling.tile();
    for (const std::size_t each : chain) {
      if (each == last) continue;
      target.absorb(stage(each));
      target.deeds.push_back(
          fmt::format("fused: {} fills tiles of {} in group memory for {}", draft_.label(stage(each)),
                      fmt::join(std::span(tile).first(fusion::outer_axis(tile) + 1), " x "), reader));
      take_out(each, users);
    }
    target.become(tiling.build());
    users.add(last, target);
  }

  Draft& draft_;
};

}  // namespace

void fuse_kernels(Draft& draft, const DeviceInfo& device) {
  const bool has_bands = device.capabilities.host_memory;
  Fuser fuser(draft);
  const double cheap_work = has_bands ? cache_work : tile_work;
  fuser.recompute(cheap_work, true);
  if (fuser.merge(false)) fuser.merge(false);
  fuser.recompute(cheap_work);
  fuser.merge(true);
  if (has_bands) return;
  fuser.tile(device.limits);
  fuser.recompute(memory_work);
}

}  // namespace dc::graph
