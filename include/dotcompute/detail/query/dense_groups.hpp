// Grouping on the CPU for keys whose numbers each lie in a short range: a key is an index into an array of tallies. A
// sample suggests the ranges, and a key outside them starts it again with wider ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "dotcompute/detail/query/thread_groups.hpp"

namespace dc::query {

inline constexpr std::size_t most_dense_fields = 3;

/// The least and greatest of each number in the keys that a worker had no tally for.
struct alignas(64) Strays {
  std::array<std::uint64_t, most_dense_fields> least{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  std::array<std::uint64_t, most_dense_fields> most{};
  std::size_t rows = 0;
};

/// The ranges that have tallies. At first there are none, so that every row of the sample strays.
struct DenseShape {
  std::array<std::uint64_t, most_dense_fields> least{};
  std::array<std::uint64_t, most_dense_fields> size{};
  std::size_t cells = 0;

  /// One that takes in the strays too, unless it would have more than `most_cells`.
  [[nodiscard]] std::optional<DenseShape> widened(std::span<const Strays> strays, std::size_t fields,
                                                  std::size_t most_cells) const;
};

template <class K, class Tally>
class DenseGroups {
  using State = typename Tally::State;
  using Entry = std::pair<Packed<K>, State>;

  static constexpr std::size_t field_count = [] {
    std::size_t count = 0;
    Packing<K>::each_field([&](Field field) { count += field.is_float ? most_dense_fields + 1 : 1; });
    return count;
  }();

 public:
  static constexpr bool may_suit = Packing<K>::texts == 0 && field_count != 0 && field_count <= most_dense_fields;

  /// `pipe` gives a key and what `lifted` takes. There is no result if the keys are too far apart.
  template <class Pipe>
  static std::optional<Groups<Packed<K>, State>> run(const Device& device, const Pipe& pipe, const Tally& tally) {
    constexpr std::size_t samples = 16;
    constexpr std::size_t sample_rows = 256;
    constexpr int most_passes = 4;
    const std::size_t rows = pipe.rows();
    if (rows < 4 * samples * sample_rows) return std::nullopt;
    const std::size_t workers = workers_for(device, rows);
    DenseGroups groups(tally, {}, 1);
    std::size_t most_cells = 0;
    for (int pass = 0; pass < most_passes; ++pass) {
      const bool is_sample = pass == 0;
      const std::size_t claim = is_sample ? sample_rows : Tiles::on_threads(rows).size;
      const auto strays =
          groups.add(device, pipe, claim, is_sample ? (rows - sample_rows) / (samples - 1) : claim).read();
      const bool fits = std::ranges::all_of(strays, [](const Strays& own) { return own.rows == 0; });
      if (fits && !is_sample) return groups.merge(device);
      // To clear and merge a cell costs about half of what a row saves.
      if (is_sample)
        most_cells =
            std::max<std::size_t>(std::min(strays[0].rows * (rows / samples / sample_rows), rows) / workers / 2, 1024);
      const std::optional<DenseShape> shape = groups.shape_.widened(strays, field_count, most_cells);
      if (!shape) break;
      groups.reshape(*shape, workers);
    }
    return std::nullopt;
  }

 private:
  DenseGroups(Tally tally, const DenseShape& shape, std::size_t workers) : tally_(std::move(tally)) {
    reshape(shape, workers);
  }

  /// Tallies of zero bytes have no rows. The gap keeps two workers off one cache line.
  void reshape(const DenseShape& shape, std::size_t workers) {
    shape_ = shape;
    workers_ = workers;
    stride_ = shape.cells + divide_up(128, sizeof(State));
    tallies_ = Buffer<State>(workers * stride_);
  }

  /// Calls `visit(number of the field, field)`.
  static void each_field(const auto& visit) {
    constexpr auto fields = [] {
      std::array<Field, field_count> all{};
      Field* next = all.data();
      Packing<K>::each_field([&](Field field) { *next++ = field; });
      return all;
    }();
    with_indices<field_count>(
        [&]<std::size_t... I> { (..., visit(I, std::integral_constant<Field, fields[I]>::value)); });
  }

  /// A key's cell, and whether it has one.
  [[nodiscard]] std::pair<std::size_t, bool> cell_of(const Packed<K>& key) const {
    std::size_t cell = 0;
    bool is_inside = true;
    each_field([&](std::size_t i, Field field) {
      is_inside &= field.of(key) - shape_.least[i] < shape_.size[i];
      cell = (cell * shape_.size[i]) + (field.of(key) - shape_.least[i]);
    });
    return {cell, is_inside};
  }

  /// Workers take `claim` rows from every `step`.
  template <class Pipe>
  [[nodiscard]] Buffer<Strays> add(const Device& device, const Pipe& pipe, std::size_t claim, std::size_t step) const {
    const auto strays = detail::unfilled<Strays>(workers_);
    const Buffer<std::size_t> claimed(1);
    for_tiles<abi::cpu_only>(device, workers_, [=, *this](std::size_t worker) {
      Strays& own = strays[worker];
      own = {};
      const std::size_t start = worker * stride_;
      const auto fetch = [&](const Packed<K>& key, const auto&) {
        dc_prefetch(tallies_.data() + (start + cell_of(key).first));
      };
      const auto take = [&](const Packed<K>& key, const auto& values) {
        if (const auto [cell, is_inside] = cell_of(key); is_inside)
          return tally_.merge(tallies_.data()[start + cell], lifted(tally_, values));
        ++own.rows;
        each_field([&](std::size_t i, Field field) {
          own.least[i] = std::min(own.least[i], field.of(key));
          own.most[i] = std::max(own.most[i], field.of(key));
        });
      };
      for (std::size_t first = 0; (first = atomic_add(claimed[0], step)) < pipe.rows();) {
        each_batch(pipe, first, std::min(first + claim, pipe.rows()), [&](const auto& batch) {
          if (shape_.cells * sizeof(State) > shared_cache_bytes) batch.run(pipe, fetch);
          batch.run(pipe, take);
        });
        if (own.rows != 0 && claim == step) atomic_max(claimed[0], pipe.rows());
      }
    });
    return strays;
  }

  [[nodiscard]] Groups<Packed<K>, State> merge(const Device& device) const {
    const auto entries = detail::unfilled<Entry>(shape_.cells);
    const Tiles tiles = Tiles::on_threads(shape_.cells);
    for_tiles<abi::cpu_only>(device, tiles.count(), [=, *this](std::size_t tile) {
      for (std::size_t cell = tiles.begin(tile); cell < tiles.end(tile); ++cell) {
        Entry entry{{}, tallies_[cell]};
        for (std::size_t worker = 1; worker < workers_; ++worker)
          tally_.merge(entry.second, tallies_[(worker * stride_) + cell]);
        std::size_t rest = cell;
        each_field([&](std::size_t i, Field field) {
          const std::size_t unit = i == 0 ? shape_.size[1] * shape_.size[2] : i == 1 ? shape_.size[2] : 1;
          const bool is_last = i + 1 == field_count;
          entry.first.words[field.word] |= (shape_.least[i] + (is_last ? rest : rest / unit)) << field.shift;
          if (!is_last) rest %= unit;
        });
        store(entries[cell], entry);
      }
    });
    await(entries);
    return Groups<Packed<K>, State>::of_all(entries);
  }

  Tally tally_;
  DenseShape shape_;
  std::size_t workers_ = 0;
  std::size_t stride_ = 0;
  Buffer<State> tallies_;
};

}  // namespace dc::query
