// Counts values by bin. `binning` is a `Range`, or a lambda that gives a value's bin as an integer. A value that has no
// bin is not counted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcompute/detail/algorithms/segments.hpp"
#include "dotcompute/query.hpp"

namespace dc::algorithms {

/// Bins of equal width from `low` up to but without `high`. Values are compared as `double`, and a NaN has no bin.
struct Range {
  double low;
  double high;
};

namespace detail {

/// Gives a value's bin, which is `bins` or more if it has none.
template <class T, class Binning>
auto bin_finder(std::size_t bins, const Binning& binning) {
  if constexpr (std::is_same_v<Binning, Range>) {
    check_range(binning.low, binning.high, bins);
    return [bins, range = binning](const T& value) -> std::size_t {
      const auto x = static_cast<double>(value);
      if (!(x >= range.low && x < range.high)) return bins;
      // Dividing last keeps whole numbers exact at the edges of bins. Rounding can still reach the upper end.
      const double bin = (x - range.low) * static_cast<double>(bins) / (range.high - range.low);
      return std::min(static_cast<std::size_t>(bin), bins - 1);
    };
  } else {
    using Bin = query::Result<Binning, query::List<T>>;
    static_assert(std::is_integral_v<Bin> || std::is_enum_v<Bin>, "a histogram's lambda gives a bin as an integer");
    return [binning](const T& value) { return static_cast<std::size_t>(binning(value)); };
  }
}

inline auto is_below(std::size_t bins) {
  return [bins](std::size_t bin) { return bin < bins; };
}

template <class Count>
Buffer<Count> spread_counts(const Device& device, std::size_t bins, const Buffer<std::size_t>& found,
                            const Buffer<Count>& counts) {
  Buffer<Count> all(bins);
  each_row(device, found.size(), [=](std::size_t row) { all[found[row]] = counts[row]; });
  query::await(all);
  return all;
}

/// How often a query gives each number below `bins`.
template <class Numbers>
Buffer<std::int64_t> count_bins(const Device& device, std::size_t bins, const Numbers& numbers) {
  const auto [found, counts] = numbers.where(is_below(bins)).group_by(column<0>).aggregate(count()).to_buffers();
  return spread_counts(device, bins, found, counts);
}

}  // namespace detail

template <class T, detail::Integer I, class Binning = Range>
[[nodiscard]] Buffer<std::int64_t> histogram(const Device& device, const Buffer<T>& values, I bins, Binning binning) {
  const std::size_t size = detail::to_size(bins);
  detail::check_bins(device, 1, size);
  return detail::count_bins(device, size, from(device, values).select(detail::bin_finder<T>(size, binning)));
}

/// The counts of segment `s` start at `s * bins`.
template <class T, detail::Integer Offset, detail::Integer I, class Binning = Range>
[[nodiscard]] Buffer<std::int64_t> segmented_histogram(const Device& device, const Buffer<T>& values,
                                                       const Buffer<Offset>& offsets, I bins, Binning binning) {
  const std::size_t size = detail::to_size(bins);
  const Buffer<std::uint32_t> numbers = detail::segment_numbers(device, offsets, values.size());
  detail::check_bins(device, offsets.size() - 1, size);
  const auto place_of = [size, bin_of = detail::bin_finder<T>(size, binning)](std::uint32_t segment, const T& value) {
    const std::size_t bin = bin_of(value);
    return bin < size ? (segment * size) + bin : SIZE_MAX;
  };
  return detail::count_bins(device, (offsets.size() - 1) * size, from(device, numbers, values).select(place_of));
}

}  // namespace dc::algorithms
