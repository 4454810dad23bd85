// What `aggregate` takes. Each lambda gets the row's columns; without one, the value is the row itself. A value that is
// a `std::optional` is skipped where it is null, and then `min`, `max` and `mean` give an optional too.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include "dotcompute/detail/query/reducers.hpp"

namespace dc {

namespace query {

template <std::size_t Index>
struct ColumnAt {
  template <class... T>
  auto operator()(const T&... columns) const {
    static_assert(Index < sizeof...(T), "dc::column names a column that the query does not have; they count from 0");
    return std::get<Index>(std::tie(columns...));
  }
};

template <template <class> class Kind, class ValueOf>
struct Aggregate {
  ValueOf value_of;

  template <class Columns>
  [[nodiscard]] auto reducer() const {
    return reducer_for<Kind, Result<ValueOf, Columns>>();
  }
};

template <class ValueOf, class Identity, class Op>
struct CustomAggregate {
  ValueOf value_of;
  Identity identity;
  Op op;

  template <class Columns>
  [[nodiscard]] auto reducer() const {
    return reducer_for<Result<ValueOf, Columns>>(identity, op);
  }
};

struct NoValue {
  Nothing operator()(const auto&... /*columns*/) const { return {}; }
};

/// Makes `false` a null, so that it is not counted.
template <class Test>
struct IfTrue {
  Test test;

  template <class... T>
  std::optional<Nothing> operator()(const T&... columns) const {
    using Answer = Result<Test, List<T...>>;
    static_assert(std::is_same_v<Answer, bool> || IsOptional<Answer>,
                  "dc::count takes a lambda that gives a bool or an optional");
    return test(columns...) ? std::optional(Nothing{}) : std::nullopt;
  }
};

}  // namespace query

/// Stands for a lambda that returns that column.
template <std::size_t Index>
inline constexpr query::ColumnAt<Index> column{};

template <class ValueOf = query::WholeRow>
[[nodiscard]] query::Aggregate<query::Sum, ValueOf> sum(ValueOf value_of = {})
  requires std::is_class_v<ValueOf>
{
  return {std::move(value_of)};
}
template <class ValueOf = query::WholeRow>
[[nodiscard]] query::Aggregate<query::Min, ValueOf> min(ValueOf value_of = {})
  requires std::is_class_v<ValueOf>
{
  return {std::move(value_of)};
}
template <class ValueOf = query::WholeRow>
[[nodiscard]] query::Aggregate<query::Max, ValueOf> max(ValueOf value_of = {})
  requires std::is_class_v<ValueOf>
{
  return {std::move(value_of)};
}
template <class ValueOf = query::WholeRow>
[[nodiscard]] query::Aggregate<query::Mean, ValueOf> mean(ValueOf value_of = {})
  requires std::is_class_v<ValueOf>
{
  return {std::move(value_of)};
}

[[nodiscard]] inline query::Aggregate<query::Count, query::NoValue> count() { return {}; }
/// Counts the rows for which `test` gives true, or an optional that has a value.
template <class Test>
[[nodiscard]] query::Aggregate<query::Count, query::IfTrue<Test>> count(Test test) {
  return {{std::move(test)}};
}

/// `op` must be associative and commute.
template <class ValueOf, class Identity, class Op>
[[nodiscard]] query::CustomAggregate<ValueOf, Identity, Op> reduce(ValueOf value_of, Identity identity, Op op) {
  return {std::move(value_of), std::move(identity), std::move(op)};
}
template <class Identity, class Op>
[[nodiscard]] auto reduce(Identity identity, Op op) {
  return dc::reduce(query::WholeRow{}, std::move(identity), std::move(op));
}

}  // namespace dc
