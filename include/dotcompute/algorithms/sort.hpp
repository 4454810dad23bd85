// Stable sorts, and the first values of one. Keys are those of a query: -0 equals 0, and NaN is last in both
// directions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "dotcompute/algorithms/compact.hpp"

namespace dc::algorithms {

/// A direction, and what gives a value's key.
template <query::Direction Way, class KeyOf = query::WholeRow>
struct Ordering {
  KeyOf key_of{};

  /// The same direction, by `other(value)`.
  template <class Other>
  [[nodiscard]] Ordering<Way, Other> by(Other other) const {
    return {std::move(other)};
  }

  template <class T>
  auto operator()(const T& value) const {
    return query::Directed<query::Result<KeyOf, query::List<T>>, Way>{key_of(value)};
  }
};

inline constexpr Ordering<query::Direction::ascending> ascending{};
inline constexpr Ordering<query::Direction::descending> descending{};

namespace detail {

template <class T>
void reverse(const Device& device, const Buffer<T>& values) {
  each_row(device, values.size() / 2,
           [=](std::size_t row) { std::swap(values[row], values[values.size() - 1 - row]); });
}

/// Each segment stays where it is.
template <class T, class Order>
query::RowOrder order_in_segments(const Device& device, const Buffer<T>& values, const Buffer<std::uint32_t>& numbers,
                                  const Order& order) {
  return query::order_of(device, query::source(numbers, values),
                         [=](std::uint32_t segment, const T& value) { return std::tuple(segment, order(value)); });
}

/// All are read before any is written, so they may be the same buffer.
template <class... T>
void permute(const Device& device, const query::RowOrder& rows, const Buffer<T>&... buffers) {
  std::apply([&](const Buffer<T>&... moved) { (..., detail::copy(device, moved, buffers)); },
             std::tuple<Buffer<T>...>{gathered(device, buffers, rows)...});
}

}  // namespace detail

template <class T, query::Direction Way = query::Direction::ascending, class KeyOf = query::WholeRow>
void sort(const Device& device, const Buffer<T>& values, Ordering<Way, KeyOf> order = {}) {
  if (values.empty()) return;
  if constexpr (query::SortsInPlace<T> && std::is_same_v<KeyOf, query::WholeRow>) {
    query::sort_integers(device, values);
    if constexpr (Way == query::Direction::descending) detail::reverse(device, values);
    query::await(values);
  } else {
    detail::permute(device, query::order_of(device, query::source(values), order), values);
  }
}

/// Sorts `keys`, and moves each value with its key.
template <class K, class V, query::Direction Way = query::Direction::ascending, class KeyOf = query::WholeRow>
void sort_by_key(const Device& device, const Buffer<K>& keys, const Buffer<V>& values,
                 Ordering<Way, KeyOf> order = {}) {
  detail::check_pairs("sort_by_key", keys.size(), values.size());
  detail::permute(device, query::order_of(device, query::source(keys), order), keys, values);
}

/// The first `k` values of the sort, or all if there are fewer. By default they are the largest.
template <class T, detail::Integer I, query::Direction Way = query::Direction::descending,
          class KeyOf = query::WholeRow>
[[nodiscard]] Buffer<T> top_k(const Device& device, const Buffer<T>& values, I k, Ordering<Way, KeyOf> order = {}) {
  if constexpr (Way == query::Direction::ascending) {
    return from(device, values).order_by(order.key_of).take(k).to_buffer();
  } else {
    return from(device, values).order_by_descending(order.key_of).take(k).to_buffer();
  }
}

template <class T, detail::Integer Offset, query::Direction Way = query::Direction::ascending,
          class KeyOf = query::WholeRow>
void segmented_sort(const Device& device, const Buffer<T>& values, const Buffer<Offset>& offsets,
                    Ordering<Way, KeyOf> order = {}) {
  const Buffer<std::uint32_t> numbers = detail::segment_numbers(device, offsets, values.size());
  detail::permute(device, detail::order_in_segments(device, values, numbers, order), values);
}

/// It costs as much as `segmented_sort`, whatever `k` is.
template <class T, detail::Integer Offset, detail::Integer I, query::Direction Way = query::Direction::descending,
          class KeyOf = query::WholeRow>
[[nodiscard]] Segmented<T, Offset> segmented_top_k(const Device& device, const Buffer<T>& values,
                                                   const Buffer<Offset>& offsets, I k,
                                                   Ordering<Way, KeyOf> order = {}) {
  const std::size_t most = detail::to_size(k);
  const Buffer<std::uint32_t> numbers = detail::segment_numbers(device, offsets, values.size());
  const query::RowOrder rows = detail::order_in_segments(device, values, numbers, order);
  const query::RowOrder places = detail::rows_where(device, values.size(), [=](std::size_t place) {
    return place - static_cast<std::size_t>(offsets[numbers[place]]) < most;
  });
  return {detail::gathered(device, values, detail::gathered(device, rows, places)),
          detail::offsets_among(device, offsets, places)};
}

}  // namespace dc::algorithms
