// The steps that look each row up in an index of the right side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "dotcompute/detail/query/index.hpp"

namespace dc::query {

template <class Rows, class LeftKey, class RightKey>
struct Lookup {
  using RightColumns = typename Rows::Columns;
  using K = Result<RightKey, RightColumns>;

  Index<Rows, PackedKey<RightKey>> index;
  LeftKey left_key;

  /// `f(key)`, or `otherwise` if no right key could equal the row's.
  template <class... T>
  auto with_key(auto otherwise, const auto& f, const T&... columns) const {
    const std::optional<K> key = matching_key<K>(Result<LeftKey, List<T...>>(left_key(columns...)));
    return key ? f(Packing<K>::pack(*key)) : otherwise;
  }

  [[nodiscard]] std::uint32_t find(const auto&... columns) const {
    return with_key(std::uint32_t{0}, [&](const auto& key) { return index.find(key); }, columns...);
  }
  [[nodiscard]] Run matches(const auto&... columns) const { return index.run_of(find(columns...)); }

  [[nodiscard]] bool may_match(const auto&... columns) const {
    return with_key(false, [&](const auto& key) { return index.may_hold(key); }, columns...);
  }
  template <Fetch What>
  void prefetch(const auto&... columns) const {
    with_key(true, [&](const auto& key) { return index.template prefetch<What>(key), true; }, columns...);
  }
};

template <class Rows, class LeftKey, class RightKey>
Lookup<Rows, LeftKey, RightKey> lookup(const Device& device, const Rows& rows, const LeftKey& left_key,
                                       const RightKey& right_key, std::size_t probes) {
  return {index_of(device, rows, PackedKey<RightKey>{right_key}, probes), left_key};
}

template <class Left, class Right>
struct JoinedOf;
template <class... L, class... R>
struct JoinedOf<List<L...>, List<R...>> {
  using Type = List<L..., R...>;
};

/// Gives the left row's columns and then those of each match.
template <class Lookup>
struct InnerJoin {
  template <class Input>
  using Columns = typename JoinedOf<Input, typename Lookup::RightColumns>::Type;
  static constexpr Traits traits{.drops = true, .expands = true, .chases = true};

  Lookup lookup;

  [[nodiscard]] bool admits(const auto&... columns) const { return lookup.may_match(columns...); }
  [[nodiscard]] std::size_t count(const auto&... columns) const {
    const Run run = lookup.matches(columns...);
    return run.end - run.begin;
  }
  void apply(const auto& sink, const auto&... columns) const {
    for (Run run = lookup.matches(columns...); run.begin != run.end; ++run.begin)
      lookup.index.rows.run(lookup.index.row_at(run.begin), [&](const auto&... right) { sink(columns..., right...); });
  }
};

/// Gives the left row's columns and then each match as one optional value.
template <class Lookup>
struct LeftJoin {
  using Right = std::optional<Result<WholeRow, typename Lookup::RightColumns>>;
  template <class Input>
  using Columns = typename JoinedOf<Input, List<Right>>::Type;
  static constexpr Traits traits{.expands = true, .chases = true};

  Lookup lookup;

  [[nodiscard]] std::size_t count(const auto&... columns) const {
    if (lookup.index.is_unique) return 1;
    const Run run = lookup.matches(columns...);
    return std::max<std::size_t>(run.end - run.begin, 1);
  }
  void apply(const auto& sink, const auto&... columns) const {
    Run run = lookup.matches(columns...);
    do {
      Right right;
      if (run.begin != run.end) right.emplace(value_at(lookup.index.rows, lookup.index.row_at(run.begin), WholeRow{}));
      sink(columns..., std::as_const(right));
    } while (++run.begin < run.end);
  }
};

/// Keeps the rows that have a match, or those that have none.
template <class Lookup, bool Matched>
struct SemiJoin {
  template <class Input>
  using Columns = Input;
  static constexpr Traits traits{.drops = true, .chases = true};
  static constexpr bool is_exact = !Matched;

  Lookup lookup;

  [[nodiscard]] bool admits(const auto&... columns) const {
    return Matched ? lookup.may_match(columns...) : lookup.find(columns...) == 0;
  }
  void apply(const auto& sink, const auto&... columns) const {
    if ((lookup.find(columns...) != 0) == Matched) sink(columns...);
  }
};

}  // namespace dc::query
