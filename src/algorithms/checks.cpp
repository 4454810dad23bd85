#include "dotcompute/detail/algorithms/checks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>

#include "dotcompute/error.hpp"

namespace dc::algorithms::detail {

void throw_no_offsets() {
  throw Error(ErrorKind::invalid_argument,
              "the offsets of segments are empty; there is one more offset than there are segments");
}

void throw_bad_offset(std::size_t index, const std::string& offset, std::size_t values) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("offset {} is {}, but the offsets of segments must start at 0, never fall, and end at the "
                          "number of values, {}",
                          index, offset, values));
}

void check_pairs(const char* what, std::size_t keys, std::size_t values) {
  if (keys == values) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} has {} keys but {} values; it needs one value for each key", what, keys, values));
}

void check_bins(const Device& device, std::size_t segments, std::size_t bins) {
  if (bins == 0) throw Error(ErrorKind::invalid_argument, "a histogram needs at least one bin");
  const std::size_t room = device.info().limits.buffer_bytes / sizeof(std::int64_t);
  if (segments <= room / bins) return;
  throw Error(ErrorKind::limit,
              fmt::format("a histogram has {} x {} bins, and a buffer on {} can hold {}; use fewer", segments, bins,
                          device.info().id, room),
              {.device = device.info().id});
}

void check_range(double low, double high, std::size_t bins) {
  if (low < high && std::isfinite((high - low) * static_cast<double>(bins))) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("a histogram's range is [{}, {}); it must rise, and its width times the {} bins must be "
                          "finite",
                          low, high, bins));
}

}  // namespace dc::algorithms::detail
