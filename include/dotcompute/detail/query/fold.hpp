// Reduces a pipe to one value. The order of the merges depends only on the number of rows and the device.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "dotcompute/detail/query/placement.hpp"
#include "dotcompute/detail/query/reducers.hpp"
#include "dotcompute/detail/query/tiles.hpp"

namespace dc::query {

// These take a pipe of tallies, and give a partial tally for each item. There are at least `least` if the rows allow.

/// Item `lane` of a tile takes every `lanes`th row, so neighbours read neighbouring rows.
template <std::uint64_t Flags, class Pipe, class Tally>
auto fold_across(const Device& device, const Pipe& pipe, const Tally& tally, Tiles tiles, std::size_t lanes) {
  using State = typename Tally::State;
  auto partials = detail::unfilled<State>(tiles.count() * lanes);
  const std::size_t turns = divide_up(tiles.size, lanes);
  device.for_each({lanes, tiles.count()}, flagged<Flags>([=](std::size_t lane, std::size_t tile) {
                    State total = tally.blank();
                    for (std::size_t turn = 0; turn < turns; ++turn) {
                      const std::size_t row = (((tile * turns) + turn) * lanes) + lane;
                      if (row < pipe.rows()) pipe.run(row, [&](const State& state) { tally.merge(total, state); });
                    }
                    store(partials[(tile * lanes) + lane], total);
                  }));
  return partials;
}

template <bool OnThreads, class Pipe, class Tally>
auto fold_along(const Device& device, const Pipe& pipe, const Tally& tally, Tiles tiles) {
  using State = typename Tally::State;
  auto partials = detail::unfilled<State>(tiles.count());
  for_tiles<OnThreads ? abi::cpu_only : abi::no_cpu_code>(device, tiles.count(), [=](std::size_t tile) {
    State total = tally.blank();
    const auto add = [&](const State& state) { tally.merge(total, state); };
    if constexpr (OnThreads) {
      each_batch(pipe, tiles.begin(tile), tiles.end(tile), [&](const auto& batch) { batch.run(pipe, add); });
    } else {
      for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) pipe.run(row, add);
    }
    store(partials[tile], total);
  });
  return partials;
}

/// A kernel with vector code serves every device.
template <class Pipe, class Tally>
inline constexpr bool folds_in_vectors = Tally::is_atomic && !Pipe::traits.chases;

template <std::uint64_t Flags, class Pipe, class Tally>
auto fold_in_groups(const Device& device, const Pipe& pipe, const Tally& tally, std::size_t least = 1) {
  constexpr std::size_t few = 16;
  const std::size_t rows = pipe.rows();
  if constexpr (Tally::is_atomic) {
    const std::size_t lanes = std::clamp<std::size_t>(rows / few, 1, group_items(device));
    const std::size_t items = std::max(8 * device.info().compute_units * lanes, least);
    return fold_across<Flags>(device, pipe, tally, {rows, lanes * std::clamp<std::size_t>(rows / items, few, 256)},
                              lanes);
  } else {
    return fold_along<false>(device, pipe, tally, {rows, 2 * few});
  }
}

template <class Pipe, class Tally>
auto fold_partly(const Device& device, const Pipe& pipe, const Tally& tally, std::size_t least = 1) {
  constexpr bool in_vectors = folds_in_vectors<Pipe, Tally>;
  constexpr std::uint64_t flags = in_vectors ? abi::sixteen_lanes : abi::no_cpu_code;
  if (!has_threads(device)) return fold_in_groups<flags>(device, pipe, tally, least);

  constexpr std::size_t lanes = in_vectors ? 16 : 1;
  Tiles tiles = Tiles::on_threads(pipe.rows(), Pipe::traits.expands ? 1024 : 8192);
  tiles.size = std::min(tiles.size, lanes * divide_up(pipe.rows() + 1, least));
  if constexpr (in_vectors) {
    return fold_across<flags>(device, pipe, tally, tiles, lanes);
  } else {
    return fold_along<true>(device, pipe, tally, tiles);
  }
}

template <class Tally>
struct Folded {
  typename Tally::State state;
  decltype(std::declval<Tally>().finish(state)) results;
};

/// Merges in order, on the device, where a user's operation is checked. Only the `last` merge has results.
template <class Tally>
Folded<Tally> fold_fully(const Device& device, Buffer<typename Tally::State> partials, const Tally& tally, bool last) {
  while (!has_threads(device) && partials.size() > 64) {
    if (!Tally::is_atomic) await(partials);
    partials = fold_in_groups<abi::no_cpu_code>(device, source(partials), tally);
  }
  if (!Tally::is_atomic || last) await(partials);
  const Buffer<Folded<Tally>> folded(1);
  for_tiles(device, 1, [=](std::size_t) {
    typename Tally::State total = tally.blank();
    for (const auto& partial : partials) tally.merge(total, partial);
    store(folded[0].state, total);
    if (last) store(folded[0].results, tally.finish(total));
  });
  return folded.read()[0];
}

/// `pipe` has a column for each of the tally's reducers.
template <class Pipe, class Tally>
Folded<Tally> fold(const Placement& placement, const Pipe& pipe, const Tally& tally) {
  const auto lifted = map(pipe, [tally](const auto&... values) { return tally.lift(values...); });
  const auto parts = each_part(placement, lifted, [&](const Device& device, const auto& part, bool is_whole) {
    return fold_fully(device, fold_partly(device, part, tally), tally, is_whole);
  });
  if (placement.shares.empty() && parts.size() == 1) return parts[0];
  std::vector<typename Tally::State> states;
  states.reserve(parts.size());
  for (const Folded<Tally>& part : parts) states.push_back(part.state);
  return fold_fully(placement.device, Buffer<typename Tally::State>(states), tally, true);
}

/// Gives, for each row of a pipe's source, how many rows it becomes. It does not go through a join's matches.
template <class Pipe>
struct Counts : Pipe {
  using Columns = List<std::int64_t>;
  static constexpr Traits traits{.drops = true, .chases = true};

  void run(auto row, const auto& sink) const { sink(static_cast<std::int64_t>(Pipe::count(row))); }
  void run(Matched row, const auto& sink) const { run(Sifted{row.row, row.found}, sink); }
  [[nodiscard]] Counts slice(std::size_t first, std::size_t count) const { return {Pipe::slice(first, count)}; }
  [[nodiscard]] Counts standalone() const { return {Pipe::standalone()}; }
};

template <class Pipe>
std::size_t count_rows(const Placement& placement, const Pipe& pipe) {
  if constexpr (Pipe::traits.keeps_rows()) {
    return pipe.rows();
  } else if constexpr (Pipe::traits.expands) {
    return std::get<0>(fold(placement, Counts<Pipe>{pipe}, tallier(Sum<std::int64_t>{})).results);
  } else {
    return fold(placement, map(pipe, [](const auto&...) { return Nothing{}; }), tallier(Count<Nothing>{})).state.rows;
  }
}

struct Prefix {
  std::size_t source_rows = 0;
  std::size_t rows = 0;
};

/// How many of the source's rows cost about as much as a launch.
template <class Pipe>
std::size_t few_rows_of(const Pipe& pipe) {
  if constexpr (Pipe::traits.expands) {
    return pipe.first_index().is_unique ? 1024 : 4;
  } else {
    return 16384;
  }
}

/// Looks through ever longer stretches of the source until they have given `wanted` rows.
template <class Pipe>
Prefix find_prefix(const Placement& placement, const Pipe& pipe, std::size_t wanted) {
  Prefix prefix;
  for (std::size_t step = few_rows_of(pipe); prefix.source_rows < pipe.rows() && prefix.rows < wanted;) {
    step = std::min(step, pipe.rows() - prefix.source_rows);
    prefix.rows += count_rows(placement, pipe.slice(prefix.source_rows, step));
    prefix.source_rows += step;
    step = 3 * prefix.source_rows;
  }
  return prefix;
}

}  // namespace dc::query
