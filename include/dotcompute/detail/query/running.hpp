// The scans of a query. Each takes a reducer of whole rows, and gives its result at every row.
#pragma once

#include <cstddef>

#include "dotcompute/detail/query/scan.hpp"
#include "dotcompute/detail/query/sort.hpp"

namespace dc::query {

template <class Reducer>
using Finished = decltype(std::declval<Reducer>().finish(std::declval<typename Reducer::State>(), 1));

/// A pipe of the results, which are several columns again if the rows were.
template <class Columns, class T>
auto rows_of_results(const Buffer<T>& results) {
  Source<Buffer<T>> rows{{results}, results.size(), true};
  if constexpr (std::is_same_v<Columns, List<Result<WholeRow, Columns>>>) {
    return rows;
  } else {
    return then(rows, Spread{});
  }
}

auto lift_row(const auto& rows, std::size_t row, const auto& reducer) {
  return with_value(rows, row, WholeRow{}, [&](const auto& value) { return reducer.lift(value); });
}

template <class Pipe, class Reducer>
auto running(const Placement& placement, const Pipe& pipe, const Reducer& reducer) {
  const auto rows = numbered(placement, pipe);
  const auto results = detail::unfilled<Finished<Reducer>>(rows.rows());
  scan_into(
      placement.device, rows.rows(), results, [=](std::size_t row) { return lift_row(rows, row, reducer); }, reducer,
      [=](const auto& target, std::size_t row, const auto& total) { store(target[row], reducer.finish(total, 1)); });
  return rows_of_results<typename Pipe::Columns>(results);
}

/// Scans in the order of the keys, and puts each result at its row's own place.
template <class Pipe, class KeyOf, class Reducer>
auto running_by(const Placement& placement, const Pipe& pipe, const KeyOf& key_of, const Reducer& reducer) {
  using Segment = typename Segmented<Reducer>::State;
  const auto rows = numbered(placement, pipe);
  const RowOrder order = order_of(placement.device, rows, key_of);
  const auto results = detail::unfilled<Finished<Reducer>>(rows.rows());
  scan_into(
      placement.device, rows.rows(), results,
      [=](std::size_t place) {
        return Segment{place == 0 || compare_rows(rows, key_of, order[place - 1], order[place]) != 0,
                       lift_row(rows, order[place], reducer)};
      },
      Segmented<Reducer>{reducer},
      [=](const auto& target, std::size_t place, const Segment& segment) {
        store(target[order[place]], reducer.finish(segment.total, 1));
      });
  return rows_of_results<typename Pipe::Columns>(results);
}

}  // namespace dc::query
