// How the tables of a grouping on the CPU adapt to the keys that they meet.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "dotcompute/detail/query/dense_groups.hpp"
#include "dotcompute/error.hpp"

namespace dc::query {
namespace {

/// Up to here one worker makes room for every row, and never stops.
constexpr std::size_t few_rows = 4096;
constexpr std::size_t rows_for_a_worker = 16384;
constexpr std::size_t first_capacity = 1024;
constexpr std::size_t most_capacity = std::size_t{1} << 31U;
/// Keys are their own hashes while that takes no more slots than this for each entry.
constexpr std::size_t most_sparseness = 16;

/// A collision costs a mispredicted branch, so slots are spared only once they leave the cache.
std::size_t slots_for(std::size_t capacity) { return capacity * (capacity <= 4096 ? 8 : capacity <= 262144 ? 4 : 2); }

}  // namespace

std::size_t workers_for(const Device& device, std::size_t rows) {
  return std::clamp<std::size_t>(rows / rows_for_a_worker, 1, device.info().compute_units);
}

std::optional<DenseShape> DenseShape::widened(std::span<const Strays> strays, std::size_t fields,
                                              std::size_t most_cells) const {
  DenseShape wider{.size = {1, 1, 1}, .cells = 1};
  for (std::size_t i = 0; i < fields; ++i) {
    std::uint64_t low = cells != 0 ? least[i] : UINT64_MAX;
    std::uint64_t high = cells != 0 ? least[i] + size[i] - 1 : 0;
    for (const Strays& own : strays) low = std::min(low, own.least[i]), high = std::max(high, own.most[i]);
    if (low > high) return *this;
    if (high - low >= most_cells) return std::nullopt;
    // A sample misses a little at each end. A range that has proved wrong may be far off.
    const std::uint64_t margin = high - low + 1 == size[i] ? 0 : (high - low) / (cells != 0 ? 2 : 64);
    wider.least[i] = low - std::min(low, margin);
    wider.size[i] = high - wider.least[i] + 1 + std::min(margin, UINT64_MAX - high);
    if (wider.size[i] > most_cells / wider.cells) return std::nullopt;
    wider.cells *= wider.size[i];
  }
  return wider;
}

TableShape TableShape::first(const Device& device, std::size_t rows, bool has_one_word) {
  const std::size_t capacity = rows <= few_rows ? std::bit_ceil(rows + 1) : first_capacity;
  return {.workers = workers_for(device, rows),
          .capacity = capacity,
          .slots = rows <= few_rows ? 2 * capacity : slots_for(capacity),
          .multiplier = has_one_word && rows > few_rows ? 1 : mixer,
          .tagging = Tagging::for_numbers_to(capacity)};
}

TableShape TableShape::next(std::span<const Worker> stopped, std::size_t claimed, std::size_t rows,
                            bool has_one_word) const {
  std::size_t entries = 0;
  std::size_t done = std::min(claimed, rows);
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (const Worker& worker : stopped) {
    entries = std::max(entries, worker.entries);
    done -= worker.end - worker.row;
    least = std::min(least, worker.least);
    most = std::max(most, worker.most);
  }
  // What `amount` comes to if it goes on growing as it has, within limits.
  const auto projected = [&](std::size_t amount, double at_least, double at_most) {
    const double rate = 1.1 * static_cast<double>(rows) / static_cast<double>(done + 1);
    return std::bit_ceil(static_cast<std::size_t>(static_cast<double>(amount) * std::clamp(rate, at_least, at_most)));
  };

  TableShape shape = *this;
  if (entries == capacity) {
    if (capacity == most_capacity)
      throw Error(ErrorKind::limit,
                  fmt::format("a grouping can have at most {} groups for each thread", most_capacity));
    // A small table costs little to move, and one that is too large spreads its slots over the cache.
    const bool keys_repeat = capacity <= 65536 && done > capacity * workers * 5 / 4;
    shape.capacity = std::min(projected(capacity, 2, keys_repeat ? 2 : 8), most_capacity);
    shape.tagging = Tagging::for_numbers_to(shape.capacity);
  }
  const bool is_direct = has_one_word && most - least < most_sparseness * shape.capacity;
  shape.multiplier = is_direct ? 1 : mixer;
  shape.slots = is_direct ? std::max(projected(most - least + 1, 1, 3), 2 * shape.capacity) : slots_for(shape.capacity);
  return shape;
}

}  // namespace dc::query
