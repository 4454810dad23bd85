// Filters. Each gives new buffers, in which the values keep their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "dotcompute/detail/algorithms/segments.hpp"
#include "dotcompute/query.hpp"

namespace dc::algorithms {

/// Values in segments. It has as many as its input had, of which more may be empty.
template <class T, class Offset>
struct Segmented {
  Buffer<T> values;
  Buffer<Offset> offsets;
};

namespace detail {

/// Those of the numbers below `rows` that pass `keeps`, rising.
template <class Keeps>
query::RowOrder rows_where(const Device& device, std::size_t rows, const Keeps& keeps) {
  return iota(device, rows)
      .where(keeps)
      .select([](std::int64_t row) { return static_cast<std::uint32_t>(row); })
      .to_buffer();
}

/// The offsets once only the rows in `kept` are left.
template <class Offset>
Buffer<Offset> offsets_among(const Device& device, const Buffer<Offset>& offsets, const query::RowOrder& kept) {
  return tabulate(device, offsets.size(), [=](std::size_t index) {
    const auto row = static_cast<std::uint32_t>(offsets[index]);
    return static_cast<Offset>(std::lower_bound(kept.begin(), kept.end(), row) - kept.begin());
  });
}

template <class T, class Offset, class Keeps>
Segmented<T, Offset> keep_rows(const Device& device, const Buffer<T>& values, const Buffer<Offset>& offsets,
                               const Keeps& keeps) {
  const query::RowOrder kept = rows_where(device, values.size(), keeps);
  return {gathered(device, values, kept), offsets_among(device, offsets, kept)};
}

template <class T, class Cuts, class Equal>
auto starts_run(const Buffer<T>& values, const Cuts& segments, const Equal& equal) {
  return [=](std::size_t row) { return segments.starts_at(row) || !equal(values[row - 1], values[row]); };
}

}  // namespace detail

/// The values for which `keeps` gives true.
template <class T, class Predicate>
[[nodiscard]] Buffer<T> compact(const Device& device, const Buffer<T>& values, Predicate keeps) {
  return from(device, values).where(keeps).to_buffer();
}

/// Drops each value that equals the one just before it, as `std::unique` does. To drop every repeat, sort first.
template <class T, class Equal = std::equal_to<T>>
[[nodiscard]] Buffer<T> unique(const Device& device, const Buffer<T>& values, Equal equal = {}) {
  const auto kept = iota(device, values.size()).where(detail::starts_run(values, detail::Whole{values.size()}, equal));
  return kept.select([=](std::size_t row) { return std::tuple<T>(values[row]); }).to_buffer();
}

template <class T, detail::Integer Offset, class Predicate>
[[nodiscard]] Segmented<T, Offset> segmented_compact(const Device& device, const Buffer<T>& values,
                                                     const Buffer<Offset>& offsets, Predicate keeps) {
  detail::segments_of(device, offsets, values.size());
  return detail::keep_rows(device, values, offsets, [=](std::size_t row) { return keeps(values[row]); });
}

/// The first value of a segment always stays.
template <class T, detail::Integer Offset, class Equal = std::equal_to<T>>
[[nodiscard]] Segmented<T, Offset> segmented_unique(const Device& device, const Buffer<T>& values,
                                                    const Buffer<Offset>& offsets, Equal equal = {}) {
  return detail::keep_rows(device, values, offsets,
                           detail::starts_run(values, detail::segments_of(device, offsets, values.size()), equal));
}

}  // namespace dc::algorithms
