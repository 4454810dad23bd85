// A sort gives the order of its rows, and leaves them where they are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "dotcompute/detail/query/collect.hpp"
#include "dotcompute/detail/query/host_sort.hpp"
#include "dotcompute/detail/query/radix_sort.hpp"

namespace dc::query {

using RowOrder = Buffer<std::uint32_t>;

/// `words` has the first word of each of `rows` keys, then the second.
template <class Word>
RowOrder order_of_words(const Device& device, const Buffer<Word>& words, std::size_t rows) {
  RowOrder order = detail::unfilled<std::uint32_t>(rows);
  if (has_threads(device)) {
    order_on_host(words.read(), order.write(), device.info().compute_units);
    return order;
  }
  await(words);
  for (std::size_t end = words.size(); end != 0; end -= rows) {
    Buffer<Word> keys = detail::unfilled<Word>(rows);
    device.for_each(rows, flagged<abi::no_cpu_code>([=](std::size_t at) {
                      if (end == words.size()) order[at] = static_cast<std::uint32_t>(at);
                      keys[at] = words[end - rows + order[at]];
                    }));
    RadixSort<Word>::run(device, keys, order);
  }
  return order;
}

/// Below 0 if `a` sorts first, and 0 for equal keys.
template <Direction Way = Direction::ascending, class K>
int compare_keys(const K& a, const K& b) {
  if constexpr (IsText<K>) {
    return Way == Direction::ascending ? a.compare(b) : b.compare(a);
  } else if constexpr (IsNumber<K>) {
    const auto x = Ordinal<K>::template of_key<Way>(a);
    const auto y = Ordinal<K>::template of_key<Way>(b);
    return (x > y ? 1 : 0) - (x < y ? 1 : 0);
  } else if constexpr (IsOptional<K>) {
    return a && b ? compare_keys<Way>(*a, *b) : compare_keys(!a, !b);
  } else if constexpr (IsDirected<K>) {
    return compare_keys<K::way>(a.key, b.key);
  } else {
    int sign = 0;
    with_indices<std::tuple_size_v<K>>([&]<std::size_t... I> {
      (..., (sign = sign != 0 ? sign : compare_keys<Way>(std::get<I>(a), std::get<I>(b))));
    });
    return sign;
  }
}

int compare_rows(const auto& rows, const auto& key_of, std::size_t a, std::size_t b) {
  return with_value(rows, a, key_of, [&](const auto& first) {
    return with_value(rows, b, key_of, [&](const auto& second) { return compare_keys(first, second); });
  });
}

/// For keys with long strings. Each pass merges runs in pairs, and each item finds by bisection where its part starts.
RowOrder order_by_merging(const Device& device, const auto& pipe, const auto& key_of) {
  const std::size_t rows = pipe.rows();
  const Tiles tiles = Tiles::on(device, rows, 8);
  RowOrder from = detail::unfilled<std::uint32_t>(rows);
  RowOrder to = detail::unfilled<std::uint32_t>(rows);
  for (std::size_t run = 1; run == 1 || run < rows; run *= 2) {
    for_tiles(device, tiles.count(), [=](std::size_t tile) {
      const auto row_at = [&](std::size_t at) { return run == 1 ? static_cast<std::uint32_t>(at) : from[at]; };
      const auto goes_before = [&](std::size_t right, std::size_t left) {
        return compare_rows(pipe, key_of, row_at(right), row_at(left)) < 0;
      };
      for (std::size_t at = tiles.begin(tile); at < tiles.end(tile);) {
        const std::size_t first = at & ~((2 * run) - 1);
        const std::size_t middle = std::min(first + run, rows);
        const std::size_t end = std::min(middle + run, rows);
        std::size_t left = std::max(first, at - std::min(at, end - middle));
        for (std::size_t high = std::min(at, middle); left < high;) {
          const std::size_t guess = (left + high) / 2;
          goes_before(middle + (at - guess) - 1, guess) ? high = guess : left = guess + 1;
        }
        for (std::size_t right = middle + (at - left); at < std::min(end, tiles.end(tile)); ++at)
          to[at] = row_at(left == middle || (right < end && goes_before(right, left)) ? right++ : left++);
      }
    });
    await(to);
    std::swap(from, to);
  }
  return from;
}

/// A word that never falls as keys rise.
template <Direction Way = Direction::ascending, class K>
std::uint64_t leading_word(const K& key) {
  if constexpr (Packing<K>::texts == 0) {
    return Packing<Directed<K, Way>>::pack({key}).words[0];
  } else if constexpr (IsText<K>) {
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(key.size(), 8); ++i)
      word |= std::uint64_t{static_cast<unsigned char>(key[i])} << (56 - (8 * i));
    return Way == Direction::ascending ? word : ~word;
  } else if constexpr (IsOptional<K>) {
    return key ? leading_word<Way>(*key) : UINT64_MAX;
  } else if constexpr (IsDirected<K>) {
    return leading_word<K::way>(key.key);
  } else {
    return leading_word<Way>(std::get<0>(key));
  }
}

/// Calls `visit(word)` for words that sort as the key does. A string takes `text_words`, and then one for its size.
/// Returns the size of the longest string.
template <Direction Way = Direction::ascending, class K>
std::size_t spell(const K& key, std::size_t text_words, const auto& visit) {
  if constexpr (IsText<K>) {
    for (std::size_t word = 0; word < text_words; ++word)
      visit(leading_word<Way>(key.substr(std::min(8 * word, key.size()))));
    visit(Ordinal<std::size_t>::of<Way>(key.size()));
    return key.size();
  } else if constexpr (IsNumber<K>) {
    visit(Ordinal<K>::template of_key<Way>(key));
    return 0;
  } else if constexpr (IsOptional<K>) {
    visit(key ? 0 : 1);
    return spell<Way>(key.value_or(typename K::value_type()), text_words, visit);
  } else if constexpr (IsDirected<K>) {
    return spell<K::way>(key.key, text_words, visit);
  } else {
    return std::apply(
        [&](const auto&... parts) { return std::max({std::size_t{0}, spell<Way>(parts, text_words, visit)...}); }, key);
  }
}

/// For keys of `width` words, which `spell_row(row, visit)` gives.
RowOrder order_of_spelled(const Device& device, std::size_t rows, std::size_t width, const auto& spell_row) {
  const auto words = detail::unfilled<std::uint64_t>(width * rows);
  const Tiles tiles = Tiles::on(device, rows, 1);
  for_tiles(device, tiles.count(), [=](std::size_t tile) {
    for (std::size_t row = tiles.begin(tile); row < tiles.end(tile); ++row) {
      std::size_t at = row;
      spell_row(row, [&](std::uint64_t word) { words[std::exchange(at, at + rows)] = word; });
    }
  });
  return order_of_words(device, words, rows);
}

/// `rows` keeps its rows.
template <class Rows, class KeyOf>
RowOrder order_of(const Device& device, const Rows& rows, const KeyOf& key_of) {
  constexpr std::size_t most_text_words = 8;
  using K = Result<KeyOf, typename Rows::Columns>;
  using Keys = Packing<K>;
  const std::size_t count = rows.rows();
  check_numbering(count, "a sort");
  if constexpr (Keys::texts != 0) {
    // A radix sort takes three launches for each byte.
    if (!has_threads(device) && count <= 1024) return order_by_merging(device, rows, key_of);
    const auto longest_text =
        map(rows, [=](const auto&... columns) { return spell(K(key_of(columns...)), 0, [](std::uint64_t) {}); });
    const std::size_t text_words =
        divide_up(std::get<0>(fold({device}, longest_text, tallier(Max<std::size_t>{})).results), 8);
    if (text_words > most_text_words) return order_by_merging(device, rows, key_of);
    std::size_t width = 0;
    spell(K(), text_words, [&](std::uint64_t) { ++width; });
    return order_of_spelled(device, count, width, [=](std::size_t row, const auto& visit) {
      with_value(rows, row, key_of, [&](const K& key) { return spell(key, text_words, visit); });
    });
  } else {
    return order_of_spelled(device, count, Keys::words, [=](std::size_t row, const auto& visit) {
      const auto key = with_value(rows, row, key_of, [](const K& whole) { return Keys::pack(whole); });
      with_indices<Keys::words>([&]<std::size_t... I> { (..., visit(key.words[I])); });
    });
  }
}

/// Integers that are their own keys need no order: no one can tell equal ones apart.
template <class T>
concept SortsInPlace = std::is_integral_v<T> && sizeof(T) >= 2 && sizeof(T) <= 8;

template <SortsInPlace T>
void sort_integers(const Device& device, const Buffer<T>& values) {
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  using Fixed = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Bits>, Bits>;
  const Buffer<Fixed> target = detail::reinterpret<Fixed>(values);
  if (has_threads(device)) return sort_on_host<Fixed>(target.write(), device.info().compute_units);
  check_numbering(values.size(), "a sort");
  Buffer<Fixed> sorted = target;
  RowOrder none;
  RadixSort<Fixed>::run(device, sorted, none);
  if (sorted.handle().storage == target.handle().storage) return;
  device.for_each(target.size(), flagged<abi::no_cpu_code>([=](std::size_t at) { target[at] = sorted[at]; }));
}

template <class Pipe, class KeyOf>
auto sort(const Placement& placement, const Pipe& pipe, const KeyOf& key_of) {
  const auto rows = numbered(placement, pipe);
  const auto gathered = [&] { return gather(source(order_of(placement.device, rows, key_of)), rows); };
  using Only = Result<WholeRow, typename Pipe::Columns>;
  using Itself = std::tuple<Directed<Only, Direction::ascending>>;
  if constexpr (SortsInPlace<Only> && std::is_same_v<Result<KeyOf, typename Pipe::Columns>, Itself>) {
    const auto others = where(rows, [key_of](Only value) { return std::get<0>(key_of(value)).key != value; });
    if (find_prefix(placement, others, 1).rows != 0) return collect(placement, gathered());
    auto sorted = collect(placement, rows);
    sort_integers(placement.device, std::get<0>(sorted.columns));
    return sorted;
  } else {
    return gathered();
  }
}

/// The first `count` rows of the sort. Each of many items finds the least key among its rows. At least `count` rows are
/// at or below the `count`th of those, and as a rule few more, so only those are stored and sorted.
template <class Pipe, class KeyOf>
auto top(const Placement& placement, const Pipe& pipe, const KeyOf& key_of, std::size_t count) {
  const auto lead = [key_of](const auto&... columns) { return leading_word(key_of(columns...)); };
  std::uint64_t bound = UINT64_MAX;
  if (count != 0 && pipe.rows() > 2048 && pipe.rows() / 32 > count) {
    const auto least = tallier(Min<std::uint64_t>{});
    const auto leads = map(pipe, [=](const auto&... columns) { return least.lift(lead(columns...)); });
    std::vector<std::uint64_t> words;
    for (const auto& partials : each_part(placement, leads, [&](const Device& device, const auto& part, bool) {
           return fold_partly(device, part, least, std::max<std::size_t>(4 * count, 256)).to_vector();
         })) {
      for (const auto& partial : partials) {
        if (partial.rows != 0) words.push_back(std::get<0>(least.finish(partial)));
      }
    }
    if (words.size() >= count) {
      const auto last = words.begin() + static_cast<std::ptrdiff_t>(count - 1);
      std::nth_element(words.begin(), last, words.end());
      bound = *last;
    }
  }
  const auto candidates =
      where(count == 0 ? pipe.slice(0, 0) : pipe, [=](const auto&... columns) { return lead(columns...) <= bound; });
  return cut_to(placement, sort(placement, candidates, key_of), {0, count});
}

}  // namespace dc::query
