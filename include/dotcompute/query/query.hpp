#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "dotcompute/detail/query/group.hpp"
#include "dotcompute/detail/query/inputs.hpp"
#include "dotcompute/detail/query/joins.hpp"
#include "dotcompute/detail/query/plan.hpp"
#include "dotcompute/detail/query/running.hpp"
#include "dotcompute/query/aggregates.hpp"
#include "dotcompute/table.hpp"

namespace dc {

template <class Input, class KeyOf>
class Grouped;
template <class Input, class... Keys>
class Ordered;

/// A lazy chain of steps. Each step gives a new query, and each end runs it and waits. Any thread may use one.
/// `Open` gives its pipe. `IsSteady` says that its rows come in the same order on each run.
template <class Open, bool IsSteady = true>
class Query {
  using Node = query::Node;
  using Placement = query::Placement;
  using Pipe = std::invoke_result_t<const Open&, const Placement&>;
  using Columns = typename Pipe::Columns;
  using Row = query::Result<query::WholeRow, Columns>;

 public:
  /// For `dc::from`.
  Query(Placement placement, Node node, Open open)
      : placement_(std::move(placement)),
        plan_(std::make_shared<const query::Plan<Open>>(query::Plan<Open>{std::move(node), std::move(open)})) {}

  // Steps that fuse with those before them.

  template <class Predicate>
  [[nodiscard]] auto where(Predicate predicate) const {
    static_assert(std::is_constructible_v<bool, query::Result<Predicate, Columns>>, "a where's lambda gives a bool");
    return step({"where"}, [predicate = std::move(predicate)](const Placement&, Pipe pipe) {
      return query::where(std::move(pipe), predicate);
    });
  }

  /// A `std::tuple` makes several columns.
  template <class F>
  [[nodiscard]] auto select(F f) const {
    static_assert(!std::is_void_v<query::Result<F, Columns>>, "a select's lambda returns the new row");
    return step({"select"},
                [f = std::move(f)](const Placement&, Pipe pipe) { return query::select(std::move(pipe), f); });
  }

  // Joins. The right side is stored and indexed first, so make it the smaller one.

  /// `result` takes the left row's columns and then the right's.
  template <class Right, bool Steady, class LeftKey, class RightKey, class F>
  [[nodiscard]] auto join(const Query<Right, Steady>& right, LeftKey left_key, RightKey right_key, F result) const {
    return joined<query::Join::inner, Steady>("join", right, left_key, right_key).select(std::move(result));
  }

  /// `result` takes the left row's columns and then a `std::optional` of the right row.
  template <class Right, bool Steady, class LeftKey, class RightKey, class F>
  [[nodiscard]] auto left_join(const Query<Right, Steady>& right, LeftKey left_key, RightKey right_key,
                               F result) const {
    return joined<query::Join::left, Steady>("left join", right, left_key, right_key).select(std::move(result));
  }

  template <class Right, bool Steady, class LeftKey, class RightKey>
  [[nodiscard]] auto semi_join(const Query<Right, Steady>& right, LeftKey left_key, RightKey right_key) const {
    return joined<query::Join::semi, true>("semi join", right.keys(right_key), left_key, query::WholeRow{});
  }

  template <class Right, bool Steady, class LeftKey, class RightKey>
  [[nodiscard]] auto anti_join(const Query<Right, Steady>& right, LeftKey left_key, RightKey right_key) const {
    return joined<query::Join::anti, true>("anti join", right.keys(right_key), left_key, query::WholeRow{});
  }

  // Steps that need all of their input first.

  template <class KeyOf>
  [[nodiscard]] Grouped<Query, KeyOf> group_by(KeyOf key_of) const {
    return {*this, std::move(key_of)};
  }

  /// Whole rows are the keys.
  [[nodiscard]] auto distinct() const {
    auto keys = grouped("distinct", query::WholeRow{});
    if constexpr (std::is_same_v<Columns, query::List<Row>>) {
      return keys;
    } else {
      return keys.select(query::WholeRow{});
    }
  }

  template <class KeyOf>
  [[nodiscard]] auto order_by(KeyOf key_of) const {
    return Ordered<Query>::extend(*this, {}, query::Directed<KeyOf, query::Direction::ascending>{std::move(key_of)});
  }
  template <class KeyOf>
  [[nodiscard]] auto order_by_descending(KeyOf key_of) const {
    return Ordered<Query>::extend(*this, {}, query::Directed<KeyOf, query::Direction::descending>{std::move(key_of)});
  }

  template <detail::Integer I>
  [[nodiscard]] auto take(I count) const {
    return windowed("take", {0, detail::to_size(count)});
  }
  template <detail::Integer I>
  [[nodiscard]] auto skip(I count) const {
    return windowed("skip", {detail::to_size(count)});
  }

  /// A running sum, in the type that `sum` gives.
  [[nodiscard]] auto inclusive_scan() const { return scanned(query::reducer_for<query::Sum, Row>()); }
  template <class Identity, class Op>
  [[nodiscard]] auto inclusive_scan(Identity identity, Op op) const {
    return scanned(query::reducer_for<Row>(identity, op));
  }

  /// Each row becomes the total of it and the earlier rows that have its key.
  template <class KeyOf, class Identity, class Op>
  [[nodiscard]] auto scan_by(KeyOf key_of, Identity identity, Op op) const {
    return step({"scan by key", Node::Kind::pass}, [key_of, reducer = query::reducer_for<Row>(identity, op)](
                                                       const Placement& placement, const Pipe& pipe) {
      return query::running_by(placement, pipe, key_of, reducer);
    });
  }

  // Where it runs. These apply to the whole chain, but not to the right sides of its joins.

  /// Shares the rows of each pass between devices.
  [[nodiscard]] Query split(std::vector<Share> shares) const {
    query::check_shares(shares);
    Query copy = *this;
    copy.placement_.shares = std::move(shares);
    return copy;
  }

  /// A device gets the source in parts of about this size. Without this, only a source that does not fit is cut.
  [[nodiscard]] Query in_chunks(std::size_t bytes) const {
    Query copy = *this;
    copy.placement_.chunk_bytes = bytes;
    return copy;
  }

  /// The passes that an end would make, one a line. It runs nothing.
  [[nodiscard]] std::string explain() const { return query::explain(*plan_, placement_); }

  // Ends.

  [[nodiscard]] auto sum() const {
    const auto reducer = query::reducer_for<query::Sum, Row>();
    if constexpr (!IsSteady && std::is_same_v<query::Finished<decltype(reducer)>, double>) {
      // Rounding depends on the order, so the values are given one.
      return total(query::sort(placement_, open(), query::WholeRow{}), reducer);
    } else {
      return total(open(), reducer);
    }
  }
  [[nodiscard]] auto min() const { return total(open(), query::reducer_for<query::Min, Row>()); }
  [[nodiscard]] auto max() const { return total(open(), query::reducer_for<query::Max, Row>()); }
  [[nodiscard]] auto mean() const { return total(open(), query::reducer_for<query::Mean, Row>()); }
  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(query::count_rows(placement_, open())); }

  /// `op` need only be associative.
  template <class Identity, class Op>
  [[nodiscard]] auto reduce(Identity identity, Op op) const {
    return total(open(), query::reducer_for<Row>(identity, op));
  }

  /// A `std::tuple` of several aggregates of all the rows, in one pass. `min`, `max` and `mean` give optionals.
  template <class... Aggregate>
  [[nodiscard]] auto aggregate(const Aggregate&... aggregates) const {
    const auto values = query::select(open(), values_of(aggregates...));
    return query::fold(placement_, values, query::tallier(query::or_null(aggregates.template reducer<Columns>())...))
        .results;
  }

  /// These stop early once they know.
  template <class Predicate>
  [[nodiscard]] bool any(Predicate predicate) const {
    return query::find_prefix(placement_, where(std::move(predicate)).open(), 1).rows != 0;
  }
  template <class Predicate>
  [[nodiscard]] bool all(Predicate predicate) const {
    return !any([predicate](const auto&... columns) { return !predicate(columns...); });
  }

  /// Of a `std::tuple` for several columns. A `std::string_view` becomes a `std::string`.
  [[nodiscard]] auto to_vector() const { return query::to_vector(query::collect(placement_, open())); }

  /// A new buffer, of a `std::tuple` for several columns. Strings give `dc::Strings`.
  [[nodiscard]] auto to_buffer() const {
    if constexpr (std::is_same_v<Columns, query::List<Row>>) {
      return std::get<0>(to_buffers());
    } else {
      return keys(query::WholeRow{}).to_buffer();
    }
  }

  /// A `std::tuple` of what `to_buffer` would give for each column.
  [[nodiscard]] auto to_buffers() const {
    return std::apply(
        [](const auto&... columns) {
          return std::tuple<decltype(query::published(columns))...>(query::published(columns)...);
        },
        query::collect(placement_, open()).columns);
  }

  /// A table of those, with a name for each.
  [[nodiscard]] Table to_table(const std::vector<std::string>& names) const {
    return query::to_table(placement_, open(), names, Columns{});
  }

 private:
  template <class, bool>
  friend class Query;
  template <class, class>
  friend class Grouped;
  template <class, class...>
  friend class Ordered;

  /// `Step` takes this query's pipe to the next one's.
  template <class Step>
  struct Next {
    std::shared_ptr<const query::Plan<Open>> input;
    Step step;

    auto operator()(const Placement& placement) const { return step(placement, input->open(placement)); }
  };

  template <class Step, bool Steady = IsSteady>
  using After = Query<Next<Step>, Steady>;

  template <bool Steady = IsSteady, class Step>
  [[nodiscard]] After<Step, Steady> step(Node node, Step step) const {
    node.input = plan_;
    return {placement_, std::move(node), {plan_, std::move(step)}};
  }

  [[nodiscard]] Pipe open() const { return plan_->open(placement_); }

  /// One column, even of tuples.
  template <class KeyOf>
  [[nodiscard]] auto keys(KeyOf key_of) const {
    return step({"select"}, [key_of](const Placement&, Pipe pipe) { return query::map(std::move(pipe), key_of); });
  }

  template <query::Join Kind, bool Steady, class Right, class LeftKey, class RightKey>
  [[nodiscard]] auto joined(const char* name, const Right& right, const LeftKey& left_key,
                            const RightKey& right_key) const {
    return step<(IsSteady && Steady)>({.name = name, .right = right.plan_}, [=](const Placement& placement, Pipe pipe) {
      const auto rows = query::right_side<Kind>(right.placement_, right.open(), typename Right::Columns{});
      return query::join<Kind>(placement.device, std::move(pipe), rows, left_key, right_key);
    });
  }

  template <class KeyOf, class... Aggregate>
  [[nodiscard]] auto grouped(const char* name, const KeyOf& key_of, const Aggregate&... aggregates) const {
    const auto tally = query::tallier(aggregates.template reducer<Columns>()...);
    return step<false>({name, Node::Kind::pass},
                       [=, values = values_of(aggregates...)](const Placement& placement, const Pipe& pipe) {
                         return query::group(placement, pipe, key_of, values, tally);
                       });
  }

  [[nodiscard]] static auto values_of(const auto&... aggregates) {
    return [... value_of = aggregates.value_of]([[maybe_unused]] const auto&... columns) {
      return std::tuple<query::Result<decltype(value_of), Columns>...>(value_of(columns...)...);
    };
  }

  [[nodiscard]] auto windowed(const char* name, query::Window window) const {
    return step(
        {name, Pipe::traits.keeps_rows() ? Node::Kind::fused : Node::Kind::pass},
        [window](const Placement& placement, const Pipe& pipe) { return query::cut_to(placement, pipe, window); });
  }

  template <class Reducer>
  [[nodiscard]] auto scanned(const Reducer& reducer) const {
    return step({"scan", Node::Kind::pass}, [reducer](const Placement& placement, const Pipe& pipe) {
      return query::running(placement, pipe, reducer);
    });
  }

  template <class Rows, class Reducer>
  [[nodiscard]] auto total(const Rows& rows, const Reducer& reducer) const {
    return std::get<0>(
        query::fold(placement_, query::map(rows, query::WholeRow{}), query::tallier(query::or_null(reducer))).results);
  }

  Placement placement_;
  std::shared_ptr<const query::Plan<Open>> plan_;
};

template <class Input, class KeyOf>
class Grouped {
 public:
  Grouped(Input input, KeyOf key_of) : input_(std::move(input)), key_of_(std::move(key_of)) {}

  /// The key is the first column, and each aggregate gives another.
  template <class... Aggregate>
  [[nodiscard]] auto aggregate(const Aggregate&... aggregates) const {
    return input_.grouped("group", key_of_, aggregates...);
  }

 private:
  Input input_;
  KeyOf key_of_;
};

namespace query {

/// Each of `Keys` is a lambda with a direction.
template <class... Keys>
struct SortKey {
  std::tuple<Keys...> keys;

  template <class... T>
  auto operator()(const T&... columns) const {
    return std::apply(
        [&](const Keys&... each) {
          return std::tuple<Directed<Result<typename Keys::Type, List<T...>>, Keys::way>...>(
              Directed<Result<typename Keys::Type, List<T...>>, Keys::way>{each.key(columns...)}...);
        },
        keys);
  }
};

template <class KeyOf>
struct Sorting {
  KeyOf key_of;

  auto operator()(const Placement& placement, const auto& pipe) const { return query::sort(placement, pipe, key_of); }
};

}  // namespace query

template <class Input>
class Ordered<Input> {
  template <class, bool>
  friend class Query;
  template <class, class...>
  friend class Ordered;

  template <class Key, class... Keys>
  static Ordered<Input, Keys..., Key> extend(const Input& input, const std::tuple<Keys...>& keys, Key key) {
    return {input, {std::tuple_cat(keys, std::tuple<Key>(std::move(key)))}};
  }
};

/// A query that ends in a sort, which further keys can refine.
template <class Input, class... Keys>
class Ordered : public Input::template After<query::Sorting<query::SortKey<Keys...>>> {
 public:
  Ordered(const Input& input, const query::SortKey<Keys...>& key_of)
      : Ordered::Query(input.step({"sort", query::Node::Kind::pass}, query::Sorting<query::SortKey<Keys...>>{key_of})),
        input_(input) {}

  template <class KeyOf>
  [[nodiscard]] auto then_by(KeyOf key_of) const {
    return Ordered<Input>::extend(input_, sort_key().keys,
                                  query::Directed<KeyOf, query::Direction::ascending>{std::move(key_of)});
  }
  template <class KeyOf>
  [[nodiscard]] auto then_by_descending(KeyOf key_of) const {
    return Ordered<Input>::extend(input_, sort_key().keys,
                                  query::Directed<KeyOf, query::Direction::descending>{std::move(key_of)});
  }

  /// Sorts only the rows that can be among the first `count`.
  template <detail::Integer I>
  [[nodiscard]] auto take(I count) const {
    return input_.step({"top", query::Node::Kind::pass}, [key_of = sort_key(), rows = detail::to_size(count)](
                                                             const query::Placement& placement, const auto& pipe) {
      return query::top(placement, pipe, key_of, rows);
    });
  }

 private:
  [[nodiscard]] const query::SortKey<Keys...>& sort_key() const { return this->plan_->open.step.key_of; }

  Input input_;
};

/// Each column is a parameter of the lambdas that follow. The query keeps buffers alive, takes over temporary
/// containers, and borrows other host ranges, which it reads anew at each end.
template <class... Column>
[[nodiscard]] auto from(const Device& device, Column&&... columns) {
  static_assert(sizeof...(Column) != 0, "dc::from takes a device and at least one column");
  auto inputs = std::tuple{query::input(std::forward<Column>(columns))...};
  std::apply([](const auto&... each) { query::check_lengths({each.size()...}); }, inputs);
  const query::Node node{.name = "read", .kind = query::Node::Kind::source, .rows = std::get<0>(inputs).size()};
  return Query({device}, node, [inputs = std::move(inputs)](const query::Placement&) {
    return std::apply([](const auto&... each) { return query::source(each.open()...); }, inputs);
  });
}

/// The `std::int64_t` from 0 to `count - 1`, which take no memory.
template <detail::Integer I>
[[nodiscard]] auto iota(const Device& device, I count) {
  return from(device, query::Counting{0, detail::to_size(count)});
}

}  // namespace dc
