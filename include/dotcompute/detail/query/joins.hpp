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
      if constexpr (Kind == Join::inner) {
        for (Run run = index.run_of(found_for(row, left...)); run.begin != run.end; ++run.begin)
          index.rows.run(index.row_at(run.begin), [&](const auto&... right) { sink(left..., right...); });
      } else if constexpr (Kind == Join::left) {
        Run run = index.run_of(found_for(row, left...));
        do {
          std::optional<Result<WholeRow, typename Rows::Columns>> right;
          if (run.begin != run.end) right.emplace(value_at(index.rows, index.row_at(run.begin), WholeRow{}));
          sink(left..., std::as_const(right));
        } while (++run.begin < run.end);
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
    const auto is_found = [](Sifted row) { return row.found != 0; };
    if constexpr (!sifts) {
      return batch;
    } else if constexpr (needs_match) {
      guess(batch);
      const Batch<false> likely = batch.keep(is_found);
      if (index.finds_at_once()) return likely;
      confirm(likely);
      return likely.keep(is_found);
    } else {
      guess(batch);
      if (!index.finds_at_once()) confirm(batch);
      if constexpr (Kind == Join::anti) {
        return batch.keep([](Sifted row) { return row.found == 0; });
      } else {
        return batch;
      }
    }
  }
  [[nodiscard]] bool has_far_matches() const {
    return sifts ? has_matches && index.has_far_rows() && index.finds_at_once() : before.has_far_matches();
  }
  void prefetch_match(std::uint32_t found) const {
    if (!sifts) before.prefetch_match(found);
    if (sifts && has_matches) index.prefetch_row(found);
  }

  [[nodiscard]] Joined slice(std::size_t first, std::size_t count) const { return {before.slice(first, count), index, left_key}; }
  [[nodiscard]] Joined standalone() const { return {before.standalone(), index, left_key}; }
  [[nodiscard]] std::size_t bytes() const { return before.bytes(); }

 private:
  template <class Row>
  static constexpr bool is_settled = sifts && std::is_same_v<Row, Sifted>;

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

  [[nodiscard]] std::uint32_t look_up_at(Sifted row, const auto& look) const {
    return answer_for(before, row, std::uint32_t{0}, [&](const auto&... left) { return look_up(look, left...); });
  }

  void guess(const auto& batch) const {
    index.with_guess([&](const auto& look) { batch.note([&](Sifted row) { return look_up_at(row, look); }); });
  }

  void confirm(const auto& batch) const {
    if (index.has_far_rows()) batch.each([&](Sifted row) { index.prefetch_row(row.found); });
    batch.note([&](Sifted row) {
      return needs_match || row.found != 0 ? look_up_at(row, [&](const auto& key) { return index.find(key); }) : 0;
    });
  }
};

/// `rows` keeps its rows.
template <Join Kind, class Pipe, class Rows, class LeftKey, class RightKey>
Joined<Kind, Pipe, Rows, LeftKey, RightKey> join(const Device& device, Pipe pipe, const Rows& rows, const LeftKey& left_key,
                                                 const RightKey& right_key) {
  auto index = index_of(device, rows, PackedKey<RightKey>{right_key}, pipe.rows());
  if constexpr (Kind == Join::inner || Kind == Join::left) index.find_runs(device);
  return {std::move(pipe), std::move(index), left_key};
}

}  // namespace dc::query
