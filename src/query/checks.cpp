#include "dotcompute/detail/query/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dotcompute/error.hpp"

namespace dc::query {

void check_lengths(std::initializer_list<std::size_t> lengths) {
  const auto* other = std::ranges::find_if(lengths, [&](std::size_t length) { return length != *lengths.begin(); });
  if (other == lengths.end()) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("a query's columns must have the same length, but column 0 has {} rows and column {} has {}",
                          *lengths.begin(), other - lengths.begin(), *other));
}

void check_names(std::size_t names, std::size_t columns) {
  if (names == columns) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("to_table got {} names for a query of {} columns", names, columns));
}

void check_room(const Device& device, std::size_t rows, std::size_t row_bytes, std::size_t cell_bytes) {
  const DeviceInfo& info = device.info();
  const std::size_t room = std::min(info.memory_bytes / row_bytes, info.limits.buffer_bytes / cell_bytes);
  if (rows <= room) return;
  throw Error(ErrorKind::out_of_memory,
              fmt::format("a query's output does not fit in memory: it has at least {} rows of {} bytes, and {} has "
                          "room for {}; if a join made them, look for a key that repeats on both sides",
                          rows, row_bytes, info.id, room),
              {.device = info.id});
}

void check_numbering(std::size_t rows, const char* what) {
  if (rows < UINT32_MAX) return;
  throw Error(ErrorKind::limit, fmt::format("{} has {} rows, and can have at most {}", what, rows, UINT32_MAX - 1));
}

}  // namespace dc::query
