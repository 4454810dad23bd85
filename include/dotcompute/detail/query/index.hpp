// Finds rows by key. A slot holds one more than the number of a row, which stands for all those with its key.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "dotcompute/detail/query/sort.hpp"

namespace dc::query {

/// The bits of a slot that its number does not need hold bits of the hash, so few keys are compared in vain.
struct Tagging {
  std::uint32_t number_mask = UINT32_MAX;

  static Tagging for_numbers_to(std::size_t most) { return {static_cast<std::uint32_t>(std::bit_ceil(most + 1) - 1)}; }

  [[nodiscard]] std::uint32_t tag(std::uint64_t hash) const {
    return static_cast<std::uint32_t>(hash >> 32U) & ~number_mask;
  }
};

/// A part of an index's rows, once those are in the order of their keys.
struct Run {
  std::uint32_t begin;
  std::uint32_t end;
};

/// `order` sorts `heads`. For each value among those, gives the part of `order` that has it.
template <class Word>
Buffer<Run> runs_of(const Device& device, const Buffer<Word>& heads, const RowOrder& order) {
  const auto runs = detail::unfilled<Run>(heads.size());
  const Tiles tiles = Tiles::on(device, heads.size(), 1);
  for_tiles(device, tiles.count(), [=](std::size_t tile) {
    for (auto at = static_cast<std::uint32_t>(tiles.begin(tile)); at < tiles.end(tile); ++at) {
      const std::uint64_t head = heads[order[at]];
      if (at == 0 || heads[order[at - 1]] != head) runs[head].begin = at;
      if (at + 1 == order.size() || heads[order[at + 1]] != head) runs[head].end = at + 1;
    }
  });
  return runs;
}

/// `Rows` keeps its rows, and `KeyOf` gives a `Key` for their columns. `Flags` are its kernels'.
template <class Rows, class KeyOf, std::uint64_t Flags = 0>
struct Index {
  using Packed = Result<KeyOf, typename Rows::Columns>;
  static constexpr bool may_be_dense = std::is_same_v<Packed, Key<1>>;
  static constexpr bool has_text = HasText<Packed>;

  Rows rows;
  KeyOf key_of;
  std::size_t row_bytes = rows.bytes();
  Buffer<std::uint32_t> slots{};
  bool is_dense = false;  ///< A key's slot is its distance from `least`, and needs no comparison.
  std::uint64_t least = 0;
  Buffer<std::uint32_t> filter{};  ///< For keys that are close but not dense, a bit for each distance.
  Tagging tagging{};
  Buffer<Cell<Packed>> words{};  ///< Of each row's key, if that has strings, which are slow to pack.
  bool is_unique = true;
  RowOrder order{};    ///< Where keys repeat, the rows key by key.
  Buffer<Run> runs{};  ///< Then also, for the row that stands for each key, its part of `order`.

  auto with_key(std::size_t row, const auto& use) const { return with_value(rows, row, key_of, use); }
  /// What the slot of a row's own key holds.
  [[nodiscard]] std::uint32_t find_row(std::size_t row) const {
    return with_key(row, [&](const Packed& key) { return find(key); });
  }

  /// What the key's slot holds, or 0.
  [[nodiscard]] std::uint32_t find(const Packed& key) const {
    if (may_be_dense && is_dense) return slots[dense_slot(key)];
    const std::uint64_t hashed = hash(key);
    for (std::size_t slot = hashed;; ++slot) {
      const std::uint32_t held = slots[slot & (slots.size() - 1)];
      if (held == 0) return 0;
      if (is_tagged(held, hashed) && has_key(row_in(held), key)) return held & tagging.number_mask;
    }
  }

  /// Calls `use(guess)` with the quickest test that has no branch on the key. `guess(key)` is 0 only if `find(key)` is.
  void with_guess(const auto& use) const {
    if constexpr (may_be_dense) {
      if (is_dense) return use([&](const Packed& key) { return slots[dense_slot(key)]; });
      if (!filter.empty())
        return use([&](const Packed& key) { return (filter[filter_bit(key) / 32] >> (filter_bit(key) % 32)) & 1U; });
    }
    use([&](const Packed& key) {
      // Most keys are in their first slot or the next, and then this is their row.
      const std::uint64_t hashed = hash(key);
      const std::uint32_t first = slots[hashed & (slots.size() - 1)];
      const std::uint32_t next = slots[(hashed + 1) & (slots.size() - 1)];
      const bool is_first = first == 0 || is_tagged(first, hashed);
      return (is_first ? first : next) & tagging.number_mask;
    });
  }
  /// A guess packs the key once more, which for strings costs more than a lookup in the cache.
  [[nodiscard]] bool repays_a_guess() const { return !has_text || slots.size() * sizeof(std::uint32_t) > near_bytes; }
  /// Whether a guess is always right.
  [[nodiscard]] bool finds_at_once() const { return may_be_dense && is_dense; }

  void prefetch_rows(const auto& batch) const {
    if (row_bytes <= near_bytes) return;
    batch.each([&](Sifted row) {
      rows.prefetch(std::max(row.found, 1U) - 1);
      if constexpr (has_text) prefetch_element(words, std::max(row.found, 1U) - 1);
    });
  }

  [[nodiscard]] Run run_of(std::uint32_t found) const {
    if (is_unique) return {found - (found != 0 ? 1 : 0), found};
    return found != 0 ? runs[found - 1] : Run{};
  }
  [[nodiscard]] std::uint32_t row_at(std::uint32_t place) const { return is_unique ? place : order[place]; }

  /// Calls `use` with lists that have a row of `batch` for each of its matches, or once if it has none.
  void with_matches(Batch<false> batch, const auto& use) const {
    std::array<Run, batch_rows> waiting;
    Places places;
    const std::size_t end = is_unique ? 0 : std::min(batch.count, batch_rows);
    for (std::size_t i = 0; i < end; ++i) waiting[i] = run_of(batch.sieve.found[i]), places[i] = batch.sieve.places[i];
    std::size_t next = 0;
    do {
      if (!is_unique) batch.count = 0;
      for (; next < end && batch.count < batch_rows; ++batch.count) {
        Run& run = waiting[next];
        batch.sieve.places[batch.count] = places[next];
        batch.sieve.found[batch.count] = run.begin != run.end ? order[run.begin++] + 1 : 0;
        next += run.begin == run.end ? 1 : 0;
      }
      prefetch_rows(batch);
      use(std::as_const(batch));
    } while (next < end);
  }

  /// Fills the slots. The more `probes` there will be, the more memory is worth spending on them.
  void build(const Device& device, std::size_t probes) {
    const std::size_t count = rows.rows();
    check_numbering(count, "the right side of a join");
    std::size_t size = std::bit_ceil(std::max<std::size_t>(count < (1U << 16U) ? 8 * count : 2 * count, 2));
    if constexpr (may_be_dense) {
      const auto [low, high] = key_range(device);
      is_dense =
          count != 0 && high - low < std::max({8 * count, std::min(probes / 8, near_bytes / 4), std::size_t{1024}});
      least = low;
      // The last slot or bit is for all keys outside the range.
      if (is_dense) size = high - low + 2;
      if (!is_dense && high - low < std::min(8 * probes, 32 * near_bytes))
        filter = Buffer<std::uint32_t>(((high - low + 1) / 32) + 1);
    }
    if (!is_dense) tagging = Tagging::for_numbers_to(count);
    slots = Buffer<std::uint32_t>(size);
    if constexpr (has_text) words = detail::unfilled<Cell<Packed>>(count);
    const Buffer<std::uint32_t> repeats(1);
    const std::size_t ahead = has_threads(device) && !is_dense ? 16 : 0;
    each_row(device, [=, *this](std::size_t row) {
      if (ahead != 0 && row + ahead < count)
        dc_prefetch(slots.data() +
                    (with_key(row + ahead, [](const Packed& key) { return hash(key); }) & (slots.size() - 1)));
      const bool is_new = with_key(row, [&](const Packed& key) { return insert(row, key); });
      if (!is_new && atomic_load(repeats[0]) == 0) atomic_store(repeats[0], 1);
    });
    is_unique = repeats.read()[0] == 0 || count == 0;
  }

  /// After this, `run_of` gives all the rows of a key, in their own order.
  void find_runs(const Device& device) {
    if (is_unique && !is_dense) return;
    // Dense slots are written without a look, so there a repeat shows only afterwards.
    Buffer<std::uint64_t> heads;
    const Buffer<std::uint32_t> repeats(1);
    const auto find_heads = [&] {
      each_row(device, [=, *this](std::size_t row) {
        const std::uint32_t head = find_row(row) - 1;
        if (!heads.empty()) heads[row] = head;
        if (head != row && atomic_load(repeats[0]) == 0) atomic_store(repeats[0], 1);
      });
      return repeats.read()[0] != 0;
    };
    if (is_dense && !find_heads()) return;
    heads = detail::unfilled<std::uint64_t>(rows.rows());
    find_heads();
    is_unique = false;
    order = order_of_words(device, heads, heads.size());
    runs = runs_of(device, heads, order);
  }

 private:
  [[nodiscard]] std::size_t dense_slot(const Packed& key) const {
    return std::min<std::size_t>(key.words[0] - least, slots.size() - 1);
  }
  [[nodiscard]] std::size_t filter_bit(const Packed& key) const {
    return std::min<std::size_t>(key.words[0] - least, (32 * filter.size()) - 1);
  }

  [[nodiscard]] bool is_tagged(std::uint32_t held, std::uint64_t hashed) const {
    return (held & ~tagging.number_mask) == tagging.tag(hashed);
  }
  [[nodiscard]] std::size_t row_in(std::uint32_t held) const { return (held & tagging.number_mask) - 1; }

  [[nodiscard]] bool is_key_of(std::size_t row, const Packed& key) const {
    return with_key(row, [&](const Packed& own) { return own == key; });
  }
  /// The same, once the index is built.
  [[nodiscard]] bool has_key(std::size_t row, const Packed& key) const {
    if constexpr (has_text) {
      if (!key.has_long()) return words[row] == Cell<Packed>{key.words};
    }
    return is_key_of(row, key);
  }

  /// False if the key is known to be there already.
  [[nodiscard]] bool insert(std::size_t row, const Packed& key) const {
    const auto number = static_cast<std::uint32_t>(row + 1);
    if constexpr (has_text) words[row] = {key.words};
    if (may_be_dense && is_dense) return atomic_store(slots[dense_slot(key)], number), true;
    if (may_be_dense && !filter.empty()) atomic_or(filter[filter_bit(key) / 32], 1U << (filter_bit(key) % 32));
    const std::uint64_t hashed = hash(key);
    for (std::size_t slot = hashed;; ++slot) {
      std::uint32_t& place = slots[slot & (slots.size() - 1)];
      std::uint32_t held = atomic_load(place);
      if (held == 0) held = atomic_compare_exchange(place, 0, tagging.tag(hashed) | number);
      if (held == 0) return true;
      if (is_tagged(held, hashed) && is_key_of(row_in(held), key)) return false;
    }
  }

  void each_row(const Device& device, const auto& visit) const {
    const Tiles tiles = Tiles::on(device, rows.rows(), 1);
    for_tiles<Flags>(device, tiles.count(), [=](std::size_t tile) {
      for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) visit(row);
    });
  }

  [[nodiscard]] std::array<std::uint64_t, 2> key_range(const Device& device) const {
    const Tiles tiles = Tiles::on(device, rows.rows(), 16);
    const Buffer<std::uint64_t> most(2);  // Of the keys' complements, and of the keys.
    for_tiles<Flags>(device, tiles.count(), [=, *this](std::size_t tile) {
      std::array<std::uint64_t, 2> own{};
      for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) {
        const std::uint64_t word = with_key(row, [](const Packed& key) { return key.words[0]; });
        own = {std::max(own[0], ~word), std::max(own[1], word)};
      }
      for (std::size_t i = 0; i < 2; ++i) {
        if (own[i] > atomic_load(most[i])) atomic_max(most[i], own[i]);
      }
    });
    const auto found = most.read();
    return {~found[0], found[1]};
  }
};

template <std::uint64_t Flags = 0, class Rows, class KeyOf>
Index<Rows, KeyOf, Flags> index_of(const Device& device, const Rows& rows, const KeyOf& key_of, std::size_t probes) {
  Index<Rows, KeyOf, Flags> index{rows, key_of};
  index.build(device, probes);
  return index;
}

/// Packs what a user's lambda gives.
template <class KeyOf>
struct PackedKey {
  KeyOf key_of;

  template <class... T>
  auto operator()(const T&... columns) const {
    return Packing<Result<KeyOf, List<T...>>>::pack(key_of(columns...));
  }
};

}  // namespace dc::query
