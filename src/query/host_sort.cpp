#include "dotcompute/detail/query/host_sort.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>
#include <numeric>
#include <vector>

#include "dotcompute/buffer.hpp"
#include "query/vector_sort.hpp"

namespace dc::query {
namespace {

/// Less than this is not worth starting a thread for.
constexpr std::size_t least_for_a_thread = 65536;

std::size_t threads_for(std::size_t count, std::size_t threads) {
  return std::clamp<std::size_t>(count / least_for_a_thread, 1, threads);
}

/// Calls `f(part, begin, end)` for `parts` equal parts of `count`, each on a thread.
void in_parallel(std::size_t parts, std::size_t count, const auto& f) {
  const auto run = [&](std::size_t part) { f(part, count * part / parts, count * (part + 1) / parts); };
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) others.push_back(std::async(std::launch::async, run, part));
  run(0);
  for (std::future<void>& other : others) other.get();
}

/// Puts the values below `pivot` first, with no branch on them, and says how many they are.
template <class T>
std::size_t partition_alone(std::span<T> values, T pivot) {
  std::size_t low = 0;
  for (T& place : values) {
    const T value = std::exchange(place, values[low]);
    values[low] = value;
    low += value < pivot ? 1 : 0;
  }
  return low;
}

/// Each thread partitions a part, and then the values that are on the wrong side change places.
template <class T>
std::size_t partition(std::span<T> values, T pivot, std::size_t threads) {
  std::vector<std::array<std::size_t, 3>> parts(threads);
  in_parallel(threads, values.size(), [&](std::size_t part, std::size_t begin, std::size_t end) {
    parts[part] = {begin, begin + partition_alone(values.subspan(begin, end - begin), pivot), end};
  });
  std::size_t low = 0;
  for (const auto& [begin, middle, end] : parts) low += middle - begin;
  std::array<std::vector<std::span<T>>, 2> strays;
  std::size_t count = 0;
  for (const auto& [begin, middle, end] : parts) {
    if (middle < low) count += strays[0].emplace_back(values.subspan(middle, std::min(end, low) - middle)).size();
    if (middle > low) strays[1].push_back(values.subspan(std::max(begin, low), middle - std::max(begin, low)));
  }
  in_parallel(threads, count, [&](std::size_t, std::size_t begin, std::size_t end) {
    const auto from = [&](const std::vector<std::span<T>>& runs) {
      std::size_t skipped = begin;
      auto run = runs.begin();
      while (skipped >= run->size()) skipped -= run++->size();
      return run->subspan(skipped);
    };
    while (begin < end) {
      const std::span<T> high = from(strays[0]);
      const std::span<T> other = from(strays[1]);
      const std::size_t size = std::min({high.size(), other.size(), end - begin});
      std::ranges::swap_ranges(high.first(size), other);
      begin += size;
    }
  });
  return low;
}

/// Sorts row numbers by keys of any length. An item holds the next bits of its row's key above the row's number, which
/// makes the sort stable; items that tie on those bits are sorted again by the next.
class Orderer {
 public:
  Orderer(std::span<const std::uint64_t> words, std::size_t rows, std::size_t threads)
      : number_bits_(std::bit_width(rows)) {
    for (; !words.empty(); words = words.subspan(rows)) {
      std::atomic<std::uint64_t> differing = 0;
      in_parallel(threads, rows, [&](std::size_t, std::size_t begin, std::size_t end) {
        std::uint64_t own = 0;
        for (const std::uint64_t word : words.subspan(begin, end - begin)) own |= word ^ words[0];
        differing |= own;
      });
      add_fields(words.data(), differing);
    }
  }

  void sort(std::span<std::uint64_t> items, std::size_t level, std::size_t threads) const {
    if (level == levels_.size()) return;
    threads = threads_for(items.size(), threads);
    in_parallel(threads, items.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
      for (std::uint64_t& item : items.subspan(begin, end - begin)) item = item_for(number(item), levels_[level]);
    });
    sort_on_host(items, threads);
    if (level + 1 == levels_.size()) return;

    // A part's runs are those that start in it. Where they end is found before any thread changes an item.
    std::vector<std::size_t> starts(threads + 1, items.size());
    for (std::size_t part = 0; part < threads; ++part) {
      const std::size_t first = items.size() * part / threads;
      starts[part] =
          first == 0 ? 0 : end_of_run(items, std::max(first - 1, starts[part - 1] - (starts[part - 1] != 0)));
    }
    const bool is_one_run = end_of_run(items, 0) == items.size();
    in_parallel(is_one_run ? 1 : threads, 0, [&](std::size_t part, std::size_t, std::size_t) {
      const std::span<std::uint64_t> own = items.subspan(starts[part], starts[part + 1] - starts[part]);
      for (std::size_t begin = 0, end = 0; begin < own.size(); begin = end) {
        end = end_of_run(own, begin);
        if (end - begin > 1) sort(own.subspan(begin, end - begin), level + 1, is_one_run ? threads : 1);
      }
    });
  }

  [[nodiscard]] std::uint32_t number(std::uint64_t item) const {
    return item & ((std::uint64_t{1} << number_bits_) - 1);
  }

 private:
  /// Some bits of one word of the keys.
  struct Field {
    const std::uint64_t* words;
    unsigned shift;
    unsigned bits;
  };

  /// Leaves out the bits that all keys share, but for short gaps between others.
  void add_fields(const std::uint64_t* words, std::uint64_t differing) {
    while (differing != 0) {
      if (room_ == 0) levels_.emplace_back(), room_ = 64 - number_bits_;
      const unsigned top = std::bit_width(differing);
      unsigned shift = top - 1;
      while (shift != 0 && top - shift < room_ && ((differing << (64 - shift)) >> 60U) != 0) --shift;
      levels_.back().push_back({words, shift, top - shift});
      room_ -= top - shift;
      differing &= (std::uint64_t{1} << shift) - 1;
    }
  }

  [[nodiscard]] std::uint64_t item_for(std::uint32_t row, const std::vector<Field>& fields) const {
    std::uint64_t item = 0;
    for (const auto& [words, shift, bits] : fields)
      item = (item << bits) | ((words[row] >> shift) & ((std::uint64_t{1} << bits) - 1));
    return (item << number_bits_) | row;
  }

  [[nodiscard]] std::size_t end_of_run(std::span<const std::uint64_t> items, std::size_t at) const {
    const std::uint64_t bits = items[at] >> number_bits_;
    while (at < items.size() && items[at] >> number_bits_ == bits) ++at;
    return at;
  }

  unsigned number_bits_;
  unsigned room_ = 0;  ///< The bits that the last level has left.
  std::vector<std::vector<Field>> levels_;
};

}  // namespace

template <class T>
void sort_on_host(std::span<T> values, std::size_t threads) {
  threads = threads_for(values.size(), threads);
  if (threads == 1) return sort_alone(values);
  std::array<T, 4096> sample{};
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = values[(i * 0x9e37'79b9'7f4a'7c15 >> 16U) % values.size()];
  sort_alone(std::span<T>(sample));
  const std::size_t low_threads = threads / 2;
  const std::size_t low = partition(values, sample[sample.size() * low_threads / threads], threads);
  in_parallel(2, 0, [&](std::size_t side, std::size_t, std::size_t) {
    side == 0 ? sort_on_host(values.first(low), low_threads) : sort_on_host(values.subspan(low), threads - low_threads);
  });
}

template void sort_on_host(std::span<std::int16_t>, std::size_t);
template void sort_on_host(std::span<std::uint16_t>, std::size_t);
template void sort_on_host(std::span<std::int32_t>, std::size_t);
template void sort_on_host(std::span<std::uint32_t>, std::size_t);
template void sort_on_host(std::span<std::int64_t>, std::size_t);
template void sort_on_host(std::span<std::uint64_t>, std::size_t);

void order_on_host(std::span<const std::uint64_t> words, std::span<std::uint32_t> order, std::size_t threads) {
  if (order.empty()) return;
  threads = threads_for(order.size(), threads);
  const Orderer orderer(words, order.size(), threads);
  const HostView<std::uint64_t> items = detail::unfilled<std::uint64_t>(order.size()).write();
  in_parallel(threads, order.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
    std::iota(items.begin() + begin, items.begin() + end, begin);
  });
  orderer.sort(items, 0, threads);
  in_parallel(threads, order.size(), [&](std::size_t, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) order[at] = orderer.number(items.data()[at]);
  });
}

}  // namespace dc::query
