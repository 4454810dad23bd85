#include "fusion/bands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusion/definition.hpp"

namespace dc::fusion {
namespace {

using runtime::Bands;

/// What the stages of one band hand to each other stays in the first-level cache if it can, and else in the second.
constexpr double least_band_bytes = 32 << 10;
constexpr double most_band_bytes = 256 << 10;
constexpr double halos_in_band = 4;
/// Less than this stays in the cache anyway.
constexpr double least_handed_bytes = 128 << 10;
/// A thread's share of a stage may grow by this much through rows that its neighbours run too.
constexpr double most_growth = 0.25;
constexpr double piece_growth = 0.03;
constexpr double most_window_bytes = 8 << 20;
/// A band of a flat range is whole vectors.
constexpr std::int64_t flat_step = 64;

/// The bytes of its buffer that each row of a kernel touches through one root, if those move on from row to row.
std::optional<Bands::Rows> rows_of(const Kernel& kernel, std::uint32_t root) {
  const std::size_t axis = outer_axis(kernel.extent);
  const auto begin = static_cast<std::int64_t>(kernel.bindings[root].range.begin);
  std::optional<Bands::Rows> all;
  for (const Touch& touch : kernel.touches_along(root, axis)) {
    const Bands::Rows rows{touch.start.slopes[axis], begin + touch.start.low,
                           begin + touch.start.high + touch.size_bytes};
    if (rows.pitch <= 0 || (all && all->pitch != rows.pitch)) return std::nullopt;
    all = all ? Bands::Rows{rows.pitch, std::min(all->low, rows.low), std::max(all->high, rows.high)} : rows;
  }
  return all;
}

/// Whether each byte that `reader` loads through `root` is one that `writer` stores through `written`.
bool supplies(const Kernel& writer, std::uint32_t written, const Kernel& reader, std::uint32_t root) {
  const runtime::Range covered = writer.covered(written);
  const std::size_t begin = writer.bindings[written].range.begin;
  if (runtime::Range{begin + covered.begin, begin + covered.end}.contains(reader.bindings[root].range)) return true;
  return why_not_definition(writer).empty() && std::ranges::all_of(reader.touches(root), [&](const Touch& load) {
           return locate(writer, written, reader, load).has_value();
         });
}

class Planner {
 public:
  Planner(std::span<const SharedKernel> stages, std::size_t threads) : stages_(stages) {
    for (const SharedKernel& stage : stages) {
      const std::size_t axis = outer_axis(stage->extent);
      bands.stages.push_back(
          {axis, static_cast<std::int64_t>(stage->extent[axis]), axis == 0 && !stage->is_grid() ? flat_step : 1, true});
      if (!stage->obstacle().empty()) problem = "one of them " + stage->obstacle();
    }
    for (std::uint32_t reader = 0; reader < stages.size(); ++reader) {
      for (std::uint32_t writer = 0; writer < reader && problem.empty(); ++writer) link(writer, reader);
    }
    if (problem.empty()) size_bands(threads);
  }

  /// Puts what `writer` stores through `root` in a window, if its readers get nothing else.
  bool add_window(std::uint32_t writer, std::uint32_t root) {
    const Kernel& kernel = *stages_[writer];
    const std::optional<Bands::Rows> rows = rows_of(kernel, root);
    bool is_linked = false;
    for (std::uint32_t stage = 0; stage < stages_.size(); ++stage) {
      for (const Touch& touch : stages_[stage]->touches()) {
        if (stages_[stage]->bindings[touch.root()].buffer != kernel.bindings[root].buffer) continue;
        if (stage == writer ? touch.root() != root
                            : stage < writer || !supplies(kernel, root, *stages_[stage], touch.root()))
          return false;
        is_linked |= stage != writer;
      }
    }
    if (!is_linked || !rows) return false;
    bands.windows.push_back({writer, *rows, 0});
    return true;
  }

  Bands bands;
  std::string problem;

 private:
  void link(std::uint32_t writer, std::uint32_t reader) {
    const Kernel& first = *stages_[writer];
    const Kernel& second = *stages_[reader];
    std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
    for (const Touch& early : first.touches()) {
      for (const Touch& late : second.touches()) {
        if (!(early.writes() || late.writes()) || !first.bindings[early.root()].overlaps(second.bindings[late.root()]))
          continue;
        if (late.writes()) {
          problem =
              fmt::format("{} is written after it is used at {}", second.describe(late), first.line_of(*early.node));
          return;
        }
        if (!seen.emplace(early.root(), late.root()).second) continue;
        const std::optional<Bands::Rows> written = rows_of(first, early.root());
        const std::optional<Bands::Rows> read = rows_of(second, late.root());
        if (!written || !read) {
          problem = fmt::format("the {} does not move on by a fixed step from row to row",
                                written ? "read of " + second.describe(late) : "write to " + first.describe(early));
          return;
        }
        bands.links.push_back({writer, reader, *written, *read});
        handed_[{writer, early.root()}] = static_cast<double>(written->pitch * bands.stages[writer].rows);
      }
    }
    // Neighbouring threads both run the rows between their shares.
    for (const Touch& touch : first.touches()) {
      if (!seen.empty() && touch.writes() && !first.writes_once(touch.root()))
        problem = fmt::format("the update of {} cannot be made twice", first.describe(touch));
    }
  }

  void size_bands(std::size_t threads) {
    double bytes = 0;
    for (const auto& [root, each] : handed_) bytes += each;
    if (bytes < least_handed_bytes) {
      problem = "what they hand on fits in the cache";
      return;
    }
    const auto shares = static_cast<std::int64_t>(threads);
    bands.count = std::max<std::int64_t>(shares, 2);
    const double growth = repeats() - 1;
    if (growth > most_growth) problem = "a band of one needs rows from far off in the other";
    // A piece of work starts by running rows that the one before it ran too, and each band by moving them.
    const double pieces = std::clamp(static_cast<double>(bands.count) * piece_growth / std::max(growth, 1e-9), 1.0,
                                     16.0 * static_cast<double>(shares));
    const double halo_bytes = bytes * growth / static_cast<double>(bands.count);
    const double band_bytes = std::clamp(halo_bytes * halos_in_band, least_band_bytes, most_band_bytes);
    const auto rows = static_cast<double>(std::ranges::max(bands.stages, {}, &Bands::Stage::rows).rows);
    bands.count = (static_cast<std::int64_t>(std::min(bytes / band_bytes, rows)) + shares) / shares * shares;
    bands.least_run = std::clamp<std::int64_t>(static_cast<std::int64_t>(static_cast<double>(bands.count) / pieces), 1,
                                               bands.count / shares);
    if ((bytes / static_cast<double>(bands.count)) + halo_bytes > most_window_bytes)
      problem = "their rows are too long for the cache";
  }

  /// The most that any stage runs for the middle band, over its share.
  [[nodiscard]] double repeats() const {
    const std::vector<Bands::Span> spans = bands.wanted(bands.count / 2);
    double most = 1;
    for (std::size_t i = 0; i < spans.size(); ++i)
      most = std::max(most,
                      static_cast<double>(spans[i].size() * bands.count) / static_cast<double>(bands.stages[i].rows));
    return most;
  }

  std::span<const SharedKernel> stages_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> handed_;  ///< The bytes, by stage and root.
};

}  // namespace

std::string why_no_bands(std::span<const SharedKernel> stages, std::size_t threads) {
  return Planner(stages, threads).problem;
}

std::pair<Bands, std::vector<std::uint32_t>> plan_bands(std::span<const SharedKernel> stages, std::size_t threads,
                                                        const std::function<bool(std::uint32_t)>& is_private) {
  Planner planner(stages, threads);
  Bands& bands = planner.bands;
  std::vector<std::uint32_t> buffers;
  for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
    const Kernel& kernel = *stages[stage];
    // A fault must be found even in a row that nothing reads.
    bands.stages[stage].runs_all = kernel.risk() != nullptr;
    for (std::uint32_t root = 0; root < kernel.bindings.size(); ++root) {
      if (!kernel.writes(root)) continue;
      if (is_private(kernel.bindings[root].buffer) && planner.add_window(stage, root)) {
        buffers.push_back(kernel.bindings[root].buffer);
      } else {
        bands.stages[stage].runs_all = true;
      }
    }
  }
  for (std::int64_t band = 0; band < bands.count && !bands.windows.empty(); ++band) {
    const std::vector<Bands::Span> spans = bands.wanted(band);
    for (Bands::Window& window : bands.windows)
      window.size_bytes = std::max(window.size_bytes, window.rows.bytes(spans[window.writer]).size());
  }
  return {std::move(bands), std::move(buffers)};
}

}  // namespace dc::fusion
