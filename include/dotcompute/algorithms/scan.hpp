// Reductions and scans. `op` need only be associative. As in a query, results have the type of `identity`, or the
// common type if it and the values are numbers.
#pragma once

#include <cstddef>

#include "dotcompute/detail/algorithms/segments.hpp"
#include "dotcompute/query.hpp"

namespace dc::algorithms {

namespace detail {

template <class T, class Cuts, class Reducer>
auto scan_exclusively(const Device& device, const Buffer<T>& values, const Cuts& segments, const Reducer& reducer) {
  auto totals = unfilled<query::Finished<Reducer>>(values.size());
  scan_segments(device, values, segments, reducer, totals, [=](const auto& target, std::size_t row, const auto& total) {
    if (segments.starts_at(row)) query::store(target[row], reducer.finish(reducer.blank(), 0));
    if (!segments.ends_at(row)) query::store(target[row + 1], reducer.finish(total, 1));
  });
  return totals;
}

}  // namespace detail

template <class T, class Identity, class Op>
[[nodiscard]] auto reduce(const Device& device, const Buffer<T>& values, Identity identity, Op op) {
  return from(device, values).reduce(identity, op);
}

/// A new buffer, with the total of each value and those before it.
template <class T, class Identity, class Op>
[[nodiscard]] auto inclusive_scan(const Device& device, const Buffer<T>& values, Identity identity, Op op) {
  const auto reducer = query::reducer_for<T>(identity, op);
  return std::get<0>(query::running({device}, query::source(values), reducer).columns);
}

/// A new buffer, with the total of the values before each one.
template <class T, class Identity, class Op>
[[nodiscard]] auto exclusive_scan(const Device& device, const Buffer<T>& values, Identity identity, Op op) {
  return detail::scan_exclusively(device, values, detail::Whole{values.size()}, query::reducer_for<T>(identity, op));
}

/// A total for each segment. That of an empty one is `identity`.
template <class T, detail::Integer Offset, class Identity, class Op>
[[nodiscard]] auto segmented_reduce(const Device& device, const Buffer<T>& values, const Buffer<Offset>& offsets,
                                    Identity identity, Op op) {
  const detail::Segments segments = detail::segments_of(device, offsets, values.size());
  const auto reducer = query::reducer_for<T>(identity, op);
  auto totals =
      detail::tabulate(device, offsets.size() - 1, [=](std::size_t) { return reducer.finish(reducer.blank(), 0); });
  detail::scan_segments(device, values, segments, reducer, totals,
                        [=](const auto& target, std::size_t row, const auto& total) {
                          if (segments.ends_at(row))
                            query::store(target[segments.marks[row] - 1], reducer.finish(total, 1));
                        });
  return totals;
}

template <class T, detail::Integer Offset, class Identity, class Op>
[[nodiscard]] auto segmented_inclusive_scan(const Device& device, const Buffer<T>& values,
                                            const Buffer<Offset>& offsets, Identity identity, Op op) {
  auto reducer = query::reducer_for<T>(identity, op);
  auto totals = detail::unfilled<query::Finished<decltype(reducer)>>(values.size());
  detail::scan_segments(device, values, detail::segments_of(device, offsets, values.size()), reducer, totals,
                        [=](const auto& target, std::size_t row, const auto& total) {
                          query::store(target[row], reducer.finish(total, 1));
                        });
  return totals;
}

template <class T, detail::Integer Offset, class Identity, class Op>
[[nodiscard]] auto segmented_exclusive_scan(const Device& device, const Buffer<T>& values,
                                            const Buffer<Offset>& offsets, Identity identity, Op op) {
  return detail::scan_exclusively(device, values, detail::segments_of(device, offsets, values.size()),
                                  query::reducer_for<T>(identity, op));
}

}  // namespace dc::algorithms
