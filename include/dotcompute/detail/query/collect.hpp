// Stores a pipe's rows in order. One pass counts them, so that the buffers are exact and each tile knows its place.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "dotcompute/detail/query/checks.hpp"
#include "dotcompute/detail/query/fold.hpp"

namespace dc::query {

/// The rows that `skip` and `take` leave.
struct Window {
  std::size_t first = 0;
  std::size_t count = SIZE_MAX;

  [[nodiscard]] std::size_t end() const { return first + std::min(count, SIZE_MAX - first); }
  [[nodiscard]] Window within(std::size_t rows) const {
    return {std::min(first, rows), std::min(end(), rows) - std::min(first, rows)};
  }
};

template <class Columns>
struct Output;

template <class... T>
struct Output<List<T...>> {
  static_assert((... && detail::PlainBytes<T>),
                "a query's columns hold plain data; for text use std::string_view, not std::string");
  using Rows = Source<Stored<T>...>;
  static constexpr std::size_t row_bytes = (... + sizeof(Cell<T>));
  static constexpr bool has_text = (... || HasText<T>);

  std::tuple<Buffer<Cell<T>>...> cells;
  Heap heap = Heap::empty<has_text>();
  Window window;

  Output(const Device& device, Window part) : window(part) {
    check_room(device, part.count, row_bytes, std::max({sizeof(Cell<T>)...}));
    cells = {detail::unfilled<Cell<T>>(part.count)...};
  }

  void put(std::size_t at, Pen& pen, const T&... values) const {
    each([&]<std::size_t... I> { (..., store(std::get<I>(cells).data()[at], freeze(values, heap, pen))); });
  }
  /// A sink that counts on from `at`, and stores the rows that are in the window.
  auto sink(std::size_t& at, Pen& pen) const {
    return [&](const T&... values) {
      if (const std::size_t place = at++ - window.first; place < window.count) put(place, pen, values...);
    };
  }

  /// `launch` stores the rows. The first time it only measures the long strings, if there are any.
  Rows fill(const auto& launch) {
    while (window.count != 0) {
      launch(*this);
      await(std::get<0>(cells));
      const std::size_t needed = has_text ? heap.used.read()[0] : 0;
      if (needed <= heap.bytes.size()) break;
      heap = {Buffer<char>(needed), Buffer<std::uint64_t>(1)};
    }
    return each(
        [&]<std::size_t... I> { return Rows{{stored<T>(std::get<I>(cells), heap.bytes)...}, window.count, true}; });
  }

  /// Joins parts on the host.
  static Rows concatenate(const std::vector<Rows>& parts) {
    // The columns that have strings share one heap.
    const auto heap_of = [](const Rows& part) {
      constexpr std::array texts{HasText<T>...};
      return query::heap_of(
          std::get<(std::find(texts.begin(), texts.end(), true) - texts.begin()) % sizeof...(T)>(part.columns));
    };
    std::size_t rows = 0;
    std::size_t bytes = 0;
    for (const Rows& part : parts) rows += part.rows(), bytes += heap_of(part).size();
    Output all(Device::open("cpu"), {0, rows});
    all.heap.bytes = detail::unfilled<char>(bytes);
    rows = bytes = 0;
    for (const Rows& part : parts) {
      each([&]<std::size_t... I> {
        (..., copy<T>(std::get<I>(all.cells).slice(rows, part.rows()), std::get<I>(part.columns), bytes));
      });
      all.heap.bytes.slice(bytes, heap_of(part).size()).copy_from(heap_of(part));
      rows += part.rows(), bytes += heap_of(part).size();
    }
    return all.fill([](const Output&) {});
  }

 private:
  static decltype(auto) each(const auto& f) { return with_indices<sizeof...(T)>(f); }

  template <class V>
  static void copy(const Buffer<Cell<V>>& target, const Stored<V>& column, std::size_t heap_offset) {
    target.copy_from(cells_of(column));
    if constexpr (HasText<V>) {
      for (Cell<V>& cell : target.write()) move_texts<V>(cell, heap_offset);
    }
  }
};

template <class Pipe>
using Collected = typename Output<typename Pipe::Columns>::Rows;

/// Lets the items that count a join's rows give up together, once those are more than can be stored.
struct Budget {
  Buffer<std::uint64_t> spent;
  std::size_t most;

  /// An item's part.
  struct Account {
    std::size_t rows = 0;
    std::size_t reported = 0;
    bool is_overdrawn = false;
  };

  template <bool CanOverdraw>
  void add(Account& account, std::size_t rows) const {
    account.rows += rows;
    if (!CanOverdraw || account.rows - account.reported < (1U << 20U)) return;
    const std::size_t more = account.rows - std::exchange(account.reported, account.rows);
    account.is_overdrawn = atomic_add(spent[0], more) + more > most;
  }
};

template <class Pipe>
Budget budget_for(const Device& device, Window window) {
  const std::size_t room = device.info().memory_bytes / Output<typename Pipe::Columns>::row_bytes;
  return {Buffer<std::uint64_t>(Pipe::traits.expands ? 1 : 0),
          window.count <= room ? SIZE_MAX : Window{window.first, room}.end()};
}

/// Turns each count into the total of those before it, and returns the total of all.
inline std::size_t place_tiles(const Buffer<std::size_t>& counts) {
  std::size_t total = 0;
  for (std::size_t& count : counts.write()) total += std::exchange(count, total);
  return total;
}

/// The first pass notes what sifting left and found, so that the second has only to run those rows.
template <class Pipe>
Collected<Pipe> collect_on_threads(const Device& device, const Pipe& pipe, Window window) {
  constexpr bool expands = Pipe::traits.expands;
  const Tiles tiles = Tiles::on_threads(pipe.rows(), expands ? 1024 : 8192);
  const auto places = detail::unfilled<std::size_t>(tiles.count());
  // A tile's notes start at its first row, and only those that it makes take memory.
  const auto batch_sizes = detail::unfilled<std::uint16_t>(divide_up(pipe.rows(), batch_rows));
  const auto kept = detail::unfilled<std::uint16_t>(pipe.rows());
  const auto found = detail::unfilled<std::uint32_t>(expands ? pipe.rows() : 0);
  const Budget budget = budget_for<Pipe>(device, window);
  for_tiles<abi::cpu_only>(device, tiles.count(), [=](std::size_t tile) {
    Budget::Account account;
    Sieve sieve;
    std::size_t note = tiles.begin(tile);
    for (std::size_t first = note; first < tiles.end(tile) && !account.is_overdrawn; first += batch_rows) {
      const auto batch = pipe.sift(Batch<true>{sieve, first, tiles.end(tile) - first});
      batch.enumerate([&](std::size_t i, Sifted row) {
        if constexpr (expands) found[note + i] = row.found;
        kept[note + i] = row.row - first;
      });

      note += batch_sizes[first / batch_rows] = std::min(batch.count, batch_rows);
      budget.add<expands>(account, count_sifted(pipe, batch));
    }
    places[tile] = account.rows;
  });

  return Output<typename Pipe::Columns>(device, window.within(place_tiles(places))).fill([&](const auto& output) {
    for_tiles<abi::cpu_only>(device, tiles.count(), [=](std::size_t tile) {
      std::size_t at = places[tile];
      Pen pen{Pen::thread_claim_bytes};
      Sieve sieve;
      std::size_t note = tiles.begin(tile);
      for (std::size_t first = note; first < tiles.end(tile) && at < output.window.end(); first += batch_rows) {
        const Batch<false> batch{sieve, first, batch_sizes[first / batch_rows]};
        batch.enumerate([&](std::size_t i, Sifted) {
          if constexpr (expands) sieve.found[i] = found[note + i];
          sieve.places[i] = kept[note + i];
        });
        note += batch.count;
        with_matches(pipe, batch, [&](const Batch<false>& matches) { matches.run(pipe, output.sink(at, pen)); });
      }
    });
  });
}

/// A group walks its tile in steps, in which each item takes a few rows.
template <class Pipe>
Collected<Pipe> collect_in_groups(const Device& device, const Pipe& pipe, Window window) {
  const std::size_t items = group_items(device);
  const std::size_t each = std::clamp<std::size_t>(pipe.rows() / items, 1, 4);
  const std::size_t step = items * each;
  const Tiles tiles{pipe.rows(), step * divide_up(pipe.rows() + 1, step * 8 * device.info().compute_units)};
  const Grid grid{.groups = tiles.count(), .group_size = items};
  const auto places = detail::unfilled<std::size_t>(tiles.count());
  const Budget budget = budget_for<Pipe>(device, window);
  device.launch(grid, flagged<abi::no_cpu_code>([=](Item item) {
                  Budget::Account account;
                  for (std::size_t row = tiles.begin(item.group.x) + item.local.x;
                       row < tiles.end(item.group.x) && !account.is_overdrawn; row += items)
                    budget.add<Pipe::traits.expands>(account, pipe.count(row));
                  const std::size_t total = item.group_sum(account.rows);
                  if (item.local.x == 0) places[item.group.x] = total;
                }));

  return Output<typename Pipe::Columns>(device, window.within(place_tiles(places))).fill([&](const auto& output) {
    device.launch(grid, flagged<abi::no_cpu_code>([=](Item item) {
                    std::size_t place = places[item.group.x];
                    Pen pen;
                    const std::size_t end = tiles.end(item.group.x);
                    for (std::size_t start = tiles.begin(item.group.x); start < end && place < output.window.end();
                         start += step) {
                      const std::size_t first = start + (item.local.x * each);
                      const std::size_t last = std::min(first + each, end);
                      std::size_t own = 0;
                      for (std::size_t row = first; row < last; ++row) own += pipe.count(row);
                      std::size_t at = place + item.group_exclusive_sum(own);
                      place += item.group_sum(own);
                      for (std::size_t row = first; own != 0 && row < last; ++row) pipe.run(row, output.sink(at, pen));
                    }
                  }));
  });
}

/// Each row has its place already.
template <class Pipe>
Collected<Pipe> collect_each(const Device& device, const Pipe& pipe) {
  return Output<typename Pipe::Columns>(device, {0, pipe.rows()}).fill([&]<class Rows>(const Rows& output) {
    const auto copy = [=](std::size_t row, Pen& pen) {
      pipe.run(row, [&](const auto&... values) { output.put(row, pen, values...); });
    };
    if constexpr (Pipe::traits.chases || Rows::has_text) {
      const Tiles tiles = Tiles::on(device, pipe.rows(), 1);
      const Pen fresh{has_threads(device) ? Pen::thread_claim_bytes : 0};
      for_tiles(device, tiles.count(), [=](std::size_t tile) {
        Pen pen = fresh;
        for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) copy(row, pen);
      });
    } else {
      device.for_each(pipe.rows(), flagged<0>([=](std::size_t row) {
                        Pen unused;
                        copy(row, unused);
                      }));
    }
  });
}

template <class Pipe>
Collected<Pipe> collect_on(const Device& device, const Pipe& pipe, Window window = {}) {
  if constexpr (Pipe::traits.keeps_rows()) {
    window = window.within(pipe.rows());
    return collect_each(device, window.count == pipe.rows() ? pipe : pipe.slice(window.first, window.count));
  } else {
    return has_threads(device) ? collect_on_threads(device, pipe, window) : collect_in_groups(device, pipe, window);
  }
}

template <class Pipe>
Collected<Pipe> collect(const Placement& placement, const Pipe& pipe, Window window = {}) {
  using Rows = Output<typename Pipe::Columns>;
  if constexpr (std::is_same_v<Pipe, Collected<Pipe>>) {
    if (pipe.is_fresh && window.within(pipe.rows()).count == pipe.rows()) return pipe;
  }
  const auto parts = each_part(placement, pipe, [&](const Device& device, const Pipe& part, bool is_whole) {
    const auto rows = collect_on(device, part, is_whole ? std::exchange(window, {}) : Window{0, window.end()});
    // A part leaves its device at once.
    return is_whole || device.info().capabilities.host_memory ? rows : Rows::concatenate({rows});
  });
  const auto rows = parts.size() == 1 ? parts[0] : Rows::concatenate(parts);
  window = window.within(rows.rows());
  return window.count == rows.rows() ? rows : rows.slice(window.first, window.count);
}

/// A pipe of the same rows in which each has a number.
template <class Pipe>
auto numbered(const Placement& placement, const Pipe& pipe) {
  if constexpr (Pipe::traits.keeps_rows()) {
    return pipe;
  } else {
    return collect(placement, pipe);
  }
}

template <class Pipe>
auto cut_to(const Placement& placement, const Pipe& pipe, Window window) {
  if constexpr (Pipe::traits.keeps_rows()) {
    window = window.within(pipe.rows());
    return pipe.slice(window.first, window.count);
  } else {
    const bool takes_all = window.count == SIZE_MAX || pipe.rows() <= std::min<std::size_t>(few_rows_of(pipe), 1024);
    return collect(placement, takes_all ? pipe : pipe.slice(0, find_prefix(placement, pipe, window.end()).source_rows),
                   window);
  }
}

}  // namespace dc::query
