// A pipe that looks each row up in an index of the right side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "dotcompute/detail/query/index.hpp"

namespace dc::query {

/// `inner` adds each match's columns to the left row's, and `left` adds them as one optional value. The others keep the
/// left rows that have a match, or have none.
enum class Join : std::uint8_t { inner, left, semi, anti };

template <Join Kind, class Left, class Right>
struct JoinedColumns {
  using Type = Left;
};
template <class... L, class... R>
struct JoinedColumns<Join::inner, List<L...>, List<R...>> {
  using Type = List<L..., R...>;
};
template <class... L, class... R>
struct JoinedColumns<Join::left, List<L...>, List<R...>> {
  using Type = List<L..., std::optional<Row<R...>>>;
};

template <Join Kind, class Before, class Rows, class LeftKey, class RightKey>
struct Joined {
  using Columns = typename JoinedColumns<Kind, typename Before::Columns, typename Rows::Columns>::Type;
  using RightIndex = Index<Rows, PackedKey<RightKey>>;
  static constexpr bool has_matches = Kind == Join::inner || Kind == Join::left;
  static constexpr bool needs_match = Kind == Join::inner || Kind == Join::semi;
  static constexpr Traits traits = Before::traits | Traits{Kind != Join::left, has_matches, true};
  static constexpr bool sifts = !Before::traits.expands;

  Before before;
  RightIndex index;
  LeftKey left_key;

  [[nodiscard]] std::size_t rows() const { return before.rows(); }

  void run(auto row, const auto& sink) const {
    before.run(row, [&](const auto&... left) {
      if constexpr (has_matches && sifts && std::is_same_v<decltype(row), Matched>) {
        give(row.found, sink, left...);
      } else if constexpr (has_matches) {
        Run run = index.run_of(found_for(row, left...));
        if (needs_match && run.begin == run.end) return;
        do give(run.begin != run.end ? index.row_at(run.begin) + 1 : 0, sink, left...);
        while (++run.begin < run.end);
      } else if (is_settled<decltype(row)> || (found_for(row, left...) != 0) == needs_match) {
        sink(left...);
      }
    });
  }

  [[nodiscard]] std::size_t count(auto row) const {
    std::size_t count = 0;
    if constexpr (has_matches) {
      before.run(row, [&](const auto&... left) {
        const Run run = index.run_of(found_for(row, left...));
        count += std::max<std::size_t>(run.end - run.begin, Kind == Join::left ? 1 : 0);
      });
    } else {
      run(row, [&](const auto&...) { ++count; });
    }
    return count;
  }

  [[nodiscard]] auto sift(const Batch<true>& whole) const {
    const auto batch = before.sift(whole);
    if constexpr (!sifts) {
      return batch;
    } else if constexpr (needs_match) {
      Batch<false> likely{batch.sieve, batch.first, 0};
      if (index.repays_a_guess()) {
        index.with_guess([&](const auto& look) { batch.note(for_rows(look)); });
        likely.count = batch.keep_found().count;
        if (index.finds_at_once()) return likely;
        index.prefetch_rows(likely);
      } else {
        likely.count = batch.listed().count;
      }
      likely.note(for_rows([&](const auto& key) { return index.find(key); }));
      return likely.keep_found();
    } else {
      const bool guesses = index.repays_a_guess();
      if (guesses) index.with_guess([&](const auto& look) { batch.note(for_rows(look)); });
      if (!index.finds_at_once()) {
        if (guesses) index.prefetch_rows(batch);
        const auto find = for_rows([&](const auto& key) { return index.find(key); });
        batch.note([&](Sifted row) { return !guesses || row.found != 0 ? find(row) : 0; });
      }
      if constexpr (Kind == Join::anti) {
        return batch.keep([](Sifted row) { return row.found == 0; });
      } else {
        return batch;
      }
    }
  }
  [[nodiscard]] const auto& first_index() const {
    if constexpr (sifts) {
      return index;
    } else {
      return before.first_index();
    }
  }

  void prefetch(std::size_t row) const { before.prefetch(row); }

  [[nodiscard]] Joined slice(std::size_t first, std::size_t count) const {
    return {before.slice(first, count), index, left_key};
  }
  [[nodiscard]] Joined standalone() const { return {before.standalone(), index, left_key}; }
  [[nodiscard]] std::size_t bytes() const { return before.bytes(); }

 private:
  template <class Row>
  static constexpr bool is_settled = sifts && IsSifted<Row>;

  void give(std::uint32_t match, const auto& sink, const auto&... left) const {
    if constexpr (Kind == Join::inner) {
      index.rows.run(std::size_t{match - 1}, [&](const auto&... right) { sink(left..., right...); });
    } else {
      std::optional<Result<WholeRow, typename Rows::Columns>> right;
      if (match != 0)
        index.rows.run(std::size_t{match - 1}, [&](const auto&... row) { right.emplace(WholeRow{}(row...)); });
      sink(left..., std::as_const(right));
    }
  }

  /// `look(key)`, or 0 if no right key could equal the row's.
  template <class... T>
  [[nodiscard]] std::uint32_t look_up(const auto& look, const T&... left) const {
    using K = Result<RightKey, typename Rows::Columns>;
    const std::optional<K> key = matching_key<K>(Result<LeftKey, List<T...>>(left_key(left...)));
    return key ? look(Packing<K>::pack(*key)) : 0;
  }

  template <class Row>
  [[nodiscard]] std::uint32_t found_for([[maybe_unused]] Row row, const auto&... left) const {
    if constexpr (is_settled<Row>) {
      return row.found;
    } else {
      return look_up([&](const auto& key) { return index.find(key); }, left...);
    }
  }

  /// Turns a function of a key into one of a row.
  [[nodiscard]] auto for_rows(const auto& look) const {
    return [this, look](Sifted row) {
      return answer_for(before, row, std::uint32_t{0}, [&](const auto&... left) { return look_up(look, left...); });
    };
  }
};

/// The right side of a join, numbered. Columns of numbers become one of records, so that a match misses the cache once.
template <Join Kind, class Pipe, class... T>
auto right_side(const Placement& placement, const Pipe& pipe, List<T...> /*columns*/) {
  constexpr std::size_t least_columns = Pipe::traits.keeps_rows() ? 3 : 2;
  if constexpr (sizeof...(T) >= least_columns && !(... || HasText<T>)) {
    return then(collect(placement, map(pipe, WholeRow{})), Spread{});
  } else if constexpr (Kind == Join::left && (... || HasText<T>) && !is_a<Pipe, Source>) {
    // The optional outlasts its row, so its strings must lie in buffers.
    return collect(placement, pipe);
  } else {
    return numbered(placement, pipe);
  }
}

/// `rows` keeps its rows.
template <Join Kind, class Pipe, class Rows, class LeftKey, class RightKey>
Joined<Kind, Pipe, Rows, LeftKey, RightKey> join(const Device& device, Pipe pipe, const Rows& rows,
                                                 const LeftKey& left_key, const RightKey& right_key) {
  auto index = index_of(device, rows, PackedKey<RightKey>{right_key}, pipe.rows());
  if constexpr (Kind == Join::inner || Kind == Join::left) index.find_runs(device);
  return {std::move(pipe), std::move(index), left_key};
}

}  // namespace dc::query
