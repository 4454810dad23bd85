// The CPU puts a batch of rows through a pipe's first filters and lookups one step at a time. Each step is then a short
// loop with no branch on its answers, which can be vectorised, and whose cache misses overlap.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace dc::query {

/// About what a core's own cache holds.
inline constexpr std::size_t near_bytes = std::size_t{1} << 20U;

inline constexpr std::size_t batch_rows = 256;

/// A row that has come through `sift`, with what its first join found for it.
struct Sifted {
  std::size_t row;
  std::uint32_t found;
};

inline std::size_t row_of(std::size_t row) { return row; }
inline std::size_t row_of(Sifted sifted) { return sifted.row; }

/// An item's room for a batch. A row is known by its place in the batch.
struct Sieve {
  std::array<std::uint8_t, batch_rows + 8> places;
  std::array<std::uint32_t, batch_rows> found{};
};

/// For each byte, the numbers of its set bits, as the bytes of a word.
inline constexpr auto set_bits = [] {
  std::array<std::uint64_t, 256> table{};
  for (unsigned byte = 1; byte < table.size(); ++byte)
    table[byte] = (table[byte & (byte - 1)] << 8U) | std::countr_zero(byte);
  return table;
}();

/// `count` rows, which are the first ones or else those in the sieve's `places`.
template <bool IsWhole>
struct Batch {
  Sieve& sieve;
  std::size_t first;
  std::size_t count;

  /// Calls `visit(place)`.
  void each_place(const auto& visit) const {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < std::min(count, batch_rows); ++i) visit(IsWhole ? i : sieve.places[i]);
  }
  void each(const auto& visit) const {
    each_place([&](std::size_t place) { visit(Sifted{first + place, sieve.found[place]}); });
  }
  /// Sets what is `found` for each row.
  void note(const auto& find) const {
    each_place([&](std::size_t place) { sieve.found[place] = find(Sifted{first + place, sieve.found[place]}); });
  }

  [[nodiscard]] Batch<false> keep(const auto& passes) const {
    const auto answer = [&](std::size_t place) { return passes(Sifted{first + place, sieve.found[place]}) ? 1 : 0; };
    std::size_t kept = 0;
    if constexpr (IsWhole) {
      std::array<std::uint64_t, batch_rows / 8> answers{};
      each_place([&](std::size_t place) { reinterpret_cast<std::uint8_t*>(answers.data())[place] = answer(place); });
#pragma GCC unroll 1
      for (std::size_t word = 0; word < (std::min(count, batch_rows) + 7) / 8; ++word) {
        // The product has the eight answers as its top bits.
        const std::uint64_t bits = answers[word] * 0x0102'0408'1020'4080 >> 56U;
        const std::uint64_t places = set_bits[bits] + (word * 0x0808'0808'0808'0808);
        __builtin_memcpy(sieve.places.data() + (kept % batch_rows), &places, sizeof(places));
        kept += std::popcount(bits);
      }
    } else {
      each_place([&](std::size_t place) {
        sieve.places[kept % batch_rows] = place;
        kept += answer(place);
      });
    }
    return {sieve, first, kept};
  }
};

/// Sifts the batch that starts at `first`, for a loop that is to `run` its rows.
template <class Pipe>
auto sifted(const Pipe& pipe, Sieve& sieve, std::size_t first, std::size_t end) {
  const auto batch = pipe.sift(Batch<true>{sieve, first, end - first});
  if (pipe.has_far_matches()) batch.each([&](Sifted row) { pipe.prefetch_match(row.found); });
  return batch;
}

/// Runs some of the source's rows in order.
template <class Pipe>
void run_in_batches(const Pipe& pipe, std::size_t first, std::size_t end, const auto& sink) {
  for (Sieve sieve; first < end; first += batch_rows)
    sifted(pipe, sieve, first, end).each([&](Sifted row) { pipe.run(row, sink); });
}

}  // namespace dc::query
