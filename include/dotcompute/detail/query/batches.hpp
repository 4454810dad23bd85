// The CPU puts a batch of rows through a pipe's first filters and lookups one step at a time. Each step is then a short
// loop with no branch on its answers, which can be vectorised, and whose cache misses overlap.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcompute/columns/nullable.hpp"

namespace dc::query {

/// About what a core's own cache holds.
inline constexpr std::size_t near_bytes = std::size_t{1} << 20U;
/// About its share of the cache behind that.
inline constexpr std::size_t shared_cache_bytes = 8 * near_bytes;

inline constexpr std::size_t batch_rows = 1024;

/// A row that has come through `sift`, with what its first join found for its key.
struct Sifted {
  std::size_t row;
  std::uint32_t found;
};
/// One such row and one of its matches. `found` is one more than the right row's number, or 0.
struct Matched : Sifted {};

template <class Row>
concept IsSifted = std::is_base_of_v<Sifted, Row>;

inline std::size_t row_of(std::size_t row) { return row; }
inline std::size_t row_of(Sifted sifted) { return sifted.row; }

/// Places in a batch, with room to write eight at once.
using Places = std::array<std::uint16_t, batch_rows + 8>;

/// An item's room for a list of rows: the place of each in its batch, and what was found for it.
struct Sieve {
  Places places;
  std::array<std::uint32_t, batch_rows> found{};
};

/// For each byte, the numbers of its set bits, four to a word.
inline constexpr auto set_bits = [] {
  std::array<std::array<std::uint64_t, 2>, 256> table{};
  for (unsigned byte = 1; byte < table.size(); ++byte) {
    const auto [low, high] = table[byte & (byte - 1)];
    table[byte] = {(low << 16U) | std::countr_zero(byte), (high << 16U) | (low >> 48U)};
  }
  return table;
}();

/// `count` rows, which are the first ones or else those in the sieve's `places`.
template <bool IsWhole>
struct Batch {
  Sieve& sieve;
  std::size_t first;
  std::size_t count;

  /// Calls `visit(number in the list, row)`.
  void enumerate(const auto& visit) const {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < std::min(count, batch_rows); ++i)
      visit(i, Sifted{first + (IsWhole ? i : sieve.places[i]), sieve.found[i]});
  }
  void each(const auto& visit) const {
    enumerate([&](std::size_t, Sifted row) { visit(row); });
  }
  /// Of a list from `with_matches`.
  void run(const auto& pipe, const auto& sink) const {
    each([&](Sifted row) { pipe.run(Matched{row}, sink); });
  }
  /// Sets what is `found` for each row.
  void note(const auto& find) const {
    enumerate([&](std::size_t i, Sifted row) { sieve.found[i] = find(row); });
  }

  [[nodiscard]] Batch<false> listed() const {
    if constexpr (IsWhole) enumerate([&](std::size_t i, Sifted) { sieve.places[i] = i; });
    return {sieve, first, count};
  }

  /// Keeps the rows for which something was found.
  [[nodiscard]] Batch<false> keep_found() const {
    return keep<true>([](Sifted row) { return row.found != 0; });
  }

  /// What was found is lost, unless it `KeepsFound`.
  template <bool KeepsFound = false>
  [[nodiscard]] Batch<false> keep(const auto& passes) const {
    Places numbers;
    Places& picked = IsWhole ? sieve.places : numbers;
    const Batch<false> kept{sieve, first, pick(passes, picked)};
    if ((IsWhole && !KeepsFound) || kept.count == std::min(count, batch_rows)) return kept;
    kept.enumerate([&](std::size_t i, Sifted) {
      const std::size_t from = picked[i] % batch_rows;
      if constexpr (!IsWhole) sieve.places[i] = sieve.places[from];
      if constexpr (KeepsFound) sieve.found[i] = sieve.found[from];
    });
    return kept;
  }

 private:
  /// Lists the numbers of the rows that pass, and says how many they are.
  std::size_t pick(const auto& passes, Places& numbers) const {
    std::array<std::uint64_t, batch_rows / 8> answers;
    const std::size_t words = (std::min(count, batch_rows) + 7) / 8;
    answers[(words - 1) % answers.size()] = 0;
    enumerate(
        [&](std::size_t i, Sifted row) { reinterpret_cast<std::uint8_t*>(answers.data())[i] = passes(row) ? 1 : 0; });
    std::size_t kept = 0;
#pragma GCC unroll 1
    for (std::size_t word = 0; word < words; ++word) {
      const std::uint64_t bits = detail::bits_of_bytes(answers[word]);
      const std::uint64_t start = word * 0x0008'0008'0008'0008;
      const std::array eight{set_bits[bits][0] + start, set_bits[bits][1] + start};
      __builtin_memcpy(numbers.data() + (kept % batch_rows), &eight, sizeof(eight));
      kept += std::popcount(bits);
    }
    return kept;
  }
};

/// The processor's own prefetcher does not follow rows that are far apart.
template <bool IsWhole>
void prefetch_if_sparse(const auto& pipe, const Batch<IsWhole>& batch) {
  if (!IsWhole && batch.count < batch_rows / 8) batch.each([&](Sifted row) { pipe.prefetch(row.row); });
}

/// Calls `use(batch)` with lists of what sifted rows become in the pipe's first join, if it has one.
template <class Pipe>
void with_matches(const Pipe& pipe, const auto& batch, const auto& use) {
  prefetch_if_sparse(pipe, batch);
  if constexpr (Pipe::traits.expands) {
    pipe.first_index().with_matches(batch.listed(), use);
  } else {
    use(batch);
  }
}

/// How many rows sifted ones become.
template <class Pipe>
std::size_t count_sifted(const Pipe& pipe, const auto& batch) {
  if constexpr (Pipe::traits.expands && !Pipe::traits.changes_matches) {
    if (pipe.first_index().is_unique) return std::min(batch.count, batch_rows);
  }
  std::size_t count = 0;
  batch.each([&](Sifted row) { count += pipe.count(row); });
  return count;
}

/// Calls `use(batch)` with lists of what the batch that starts at `first` becomes.
void with_batch(const auto& pipe, Sieve& sieve, std::size_t first, std::size_t end, const auto& use) {
  with_matches(pipe, pipe.sift(Batch<true>{sieve, first, end - first}), use);
}

/// The same for some of the source's rows, in order.
void each_batch(const auto& pipe, std::size_t first, std::size_t end, const auto& use) {
  for (Sieve sieve; first < end; first += batch_rows) with_batch(pipe, sieve, first, end, use);
}

}  // namespace dc::query
