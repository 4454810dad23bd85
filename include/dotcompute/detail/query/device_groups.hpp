// Grouping on devices that run groups. Each function takes a pipe that gives a key and a tally.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "dotcompute/detail/query/scan.hpp"
#include "dotcompute/detail/query/thread_groups.hpp"

namespace dc::query {

/// Merges a tally into a table that many items share, if one of `probes` entries has its key or is free. A key of zero
/// means free, so that key has the entry past the last.
template <Scope Among, class Entries, class Tally>
bool add_atomically(Entries& entries, std::size_t probes, const Tally& tally, Key<1> key,
                    const typename Tally::State& state) {
  const std::size_t size = entries.size() - 1;
  const std::uint64_t word = key.words[0];
  for (std::size_t at = hash(key); probes != 0; ++at, --probes) {
    auto& entry = entries[word == 0 ? size : at & (size - 1)];
    std::uint64_t held = atomic_load(entry.first.words[0], Order::relaxed, Among);
    if (held == 0 && word != 0) held = atomic_compare_exchange(entry.first.words[0], 0, word, Order::relaxed, Among);
    if (held == 0 || held == word) return tally.template merge_atomically<Among>(entry.second, state), true;
  }
  return false;
}

/// Each group keeps the first keys that it meets in its own memory, which takes the contention off those that are hot.
/// If the table that they share fills up, all starts again with a larger one.
template <class Pipe, class Tally>
Groups<Key<1>, typename Tally::State> group_atomically(const Device& device, const Pipe& pipe, const Tally& tally) {
  using State = typename Tally::State;
  using Entry = std::pair<Key<1>, State>;
  using Near = std::array<Entry, std::bit_floor(std::max<std::size_t>(16384 / sizeof(Entry), 2)) + 1>;
  const std::size_t items = group_items(device);
  const Tiles tiles{pipe.rows(),
                    items * std::max<std::size_t>(divide_up(pipe.rows(), items * 8 * device.info().compute_units), 16)};
  const std::size_t enough = std::bit_ceil(2 * (pipe.rows() + 1));
  for (std::size_t size = std::min<std::size_t>(enough, 1U << 14U);;
       size = size < enough ? std::min(8 * size, enough) : 4 * size) {
    check_room(device, size, sizeof(Entry), sizeof(Entry));
    const Buffer<Entry> entries(size + 1);
    const Buffer<std::uint32_t> is_full(1);
    device.launch({.groups = tiles.count(), .group_size = items}, flagged<abi::no_cpu_code>([=](Item item) {
                    auto& near = item.shared<Near>();
                    const auto add_far = [&](Key<1> key, const State& state) {
                      if (!add_atomically<Scope::device>(entries, 64, tally, key, state)) atomic_store(is_full[0], 1);
                    };
                    for (std::size_t i = item.local.x; i < near.size(); i += items) store(near[i], {{}, tally.blank()});
                    item.barrier();
                    for (std::size_t row = tiles.begin(item.group.x) + item.local.x, turn = 0;
                         row < tiles.end(item.group.x); row += items) {
                      if (turn++ % 16 == 0 && atomic_load(is_full[0]) != 0) break;
                      pipe.run(row, [&](Key<1> key, const State& state) {
                        if (!add_atomically<Scope::group>(near, 2, tally, key, state)) add_far(key, state);
                      });
                    }
                    item.barrier();
                    for (std::size_t i = item.local.x; i < near.size(); i += items) {
                      if (near[i].second.rows != 0) add_far(near[i].first, near[i].second);
                    }
                  }));
    if (is_full.read()[0] == 0) return Groups<Key<1>, State>::of_all(entries);
  }
}

/// For keys and tallies that no atomic covers: an index brings each key's rows together, and a scan adds them up.
template <class Packed, class Pipe, class Tally>
Groups<Packed, typename Tally::State> group_by_scanning(const Device& device, const Pipe& pipe, const Tally& tally) {
  using State = typename Tally::State;
  using Segment = typename Segmented<Tally>::State;
  using Entry = std::pair<Packed, State>;
  const auto rows =
      collect_in_groups(device, map(pipe, [](const Packed& key, const State& state) { return Entry(key, state); }), {});
  auto index = index_of<abi::no_cpu_code>(device, rows, [](const Entry& entry) { return entry.first; }, 0);
  index.find_runs(device);
  const auto head_at = [=](std::size_t place) { return index.find_row(index.row_at(place)); };
  const Stored<Entry>& stored_rows = std::get<0>(rows.columns);
  const Buffer<Cell<Entry>> cells = cells_of(stored_rows);
  const Buffer<Cell<Entry>> entries(rows.rows());
  scan_into<abi::no_cpu_code>(
      device, rows.rows(), entries,
      [=](std::size_t place) {
        return Segment{index.run_of(head_at(place)).begin == place, cells[index.row_at(place)].second};
      },
      Segmented<Tally>{tally},
      [=](const Buffer<Cell<Entry>>& target, std::size_t place, const Segment& segment) {
        const std::uint32_t head = head_at(place);
        if (index.run_of(head).end == place + 1) store(target[head - 1], {cells[head - 1].first, segment.total});
      });
  return Groups<Packed, State>::of_all(stored<Entry>(entries, heap_of(stored_rows)));
}

}  // namespace dc::query
