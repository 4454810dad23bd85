// The stable sort of devices that run groups: a pass for each byte of the keys in which they differ, lowest first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "dotcompute/detail/query/ordinals.hpp"
#include "dotcompute/detail/query/tiles.hpp"
#include "dotcompute/scan.hpp"

namespace dc::query {

template <class K>
class RadixSort {
 public:
  /// `values` move with their keys, and may be empty. Either handle may be left with a new buffer.
  static void run(const Device& device, Buffer<K>& keys, Buffer<std::uint32_t>& values) {
    const std::size_t items = group_items(device);
    const std::size_t step = items * each;
    const Tiles tiles{keys.size(), step * divide_up(keys.size() + 1, step * 8 * device.info().compute_units)};
    const Grid grid{.groups = tiles.count(), .group_size = items};
    RadixSort pass{tiles, 0, keys, values, detail::unfilled<std::uint32_t>(digits * tiles.count())};
    const std::uint64_t differing = pass.differing_bits(device, grid);
    keys = detail::unfilled<K>(keys.size());
    values = detail::unfilled<std::uint32_t>(values.size());
    for (; pass.shift_ < Ordinal<K>::bits; pass.shift_ += 8) {
      if ((differing >> pass.shift_) % digits == 0) continue;
      device.launch(grid, flagged<abi::no_cpu_code>([pass](Item item) { pass.count(item); }));
      detail::scan_in_groups<false>(device, pass.places_, pass.places_);
      device.launch(grid, flagged<abi::no_cpu_code>([=](Item item) { pass.scatter(item, keys, values); }));
      std::swap(pass.keys_, keys);
      std::swap(pass.values_, values);
    }
    keys = pass.keys_;
    values = pass.values_;
  }

 private:
  static constexpr std::size_t digits = 256;
  static constexpr std::size_t each = 8;  ///< Keys for an item in a step.
  /// A key's digit, and below it the key's place in the step.
  using Step = std::array<std::uint32_t, 256 * each>;
  using Counters = std::array<std::uint32_t, digits>;

  RadixSort(Tiles tiles, unsigned shift, Buffer<K> keys, Buffer<std::uint32_t> values, Buffer<std::uint32_t> places)
      : tiles_(tiles), shift_(shift), keys_(std::move(keys)), values_(std::move(values)), places_(std::move(places)) {}

  [[nodiscard]] std::uint32_t digit(std::size_t row) const {
    return (Ordinal<K>::of_key(keys_[row]) >> shift_) % digits;
  }

  [[nodiscard]] std::uint64_t differing_bits(const Device& device, const Grid& grid) const {
    const Buffer<std::uint64_t> bits(1);
    device.launch(grid, flagged<abi::no_cpu_code>([bits, keys = keys_, tiles = tiles_](Item item) {
                    std::uint64_t own = 0;
                    for (std::size_t row = tiles.begin(item.group.x) + item.local.x; row < tiles.end(item.group.x);
                         row += item.group_size.x) {
                      own |= Ordinal<K>::of_key(keys[row]) ^ Ordinal<K>::of_key(keys[0]);
                    }
                    if ((own & ~atomic_load(bits[0])) != 0) atomic_or(bits[0], own);
                  }));
    return bits.read()[0];
  }

  // `item` is a template parameter since g++ 12 cannot parse `shared` on a plain one here.
  void count(auto item) const {
    auto& counts = item.template shared<Counters>();
    const std::size_t items = item.group_size.x;
    for (std::size_t d = item.local.x; d < digits; d += items) counts[d] = 0;
    item.barrier();
    for (std::size_t row = tiles_.begin(item.group.x) + item.local.x; row < tiles_.end(item.group.x); row += items)
      atomic_add(counts[digit(row)], 1, Order::relaxed, Scope::group);
    item.barrier();
    for (std::size_t d = item.local.x; d < digits; d += items) places_[(d * item.groups.x) + item.group.x] = counts[d];
  }

  /// Sorts by the digit, two bits at a time. One word holds the counts of all four values.
  static void sort_step(Item item, Step& step) {
    for (unsigned shift = 16; shift < 24; shift += 2) {
      std::array<std::uint32_t, each> own{};
      const auto field = [&](std::size_t k) { return 16 * ((own[k] >> shift) % 4); };
      std::uint64_t counts = 0;
      for (std::size_t k = 0; k < each; ++k) {
        own[k] = step[(item.local.x * each) + k];
        counts += std::uint64_t{1} << field(k);
      }
      std::uint64_t places = item.group_exclusive_sum(counts) + (item.group_sum(counts) * 0x0001'0001'0001'0000);
      item.barrier();
      for (std::size_t k = 0; k < each; ++k) {
        step[(places >> field(k)) & 0xffffU] = own[k];
        places += std::uint64_t{1} << field(k);
      }
      item.barrier();
    }
  }

  /// Sorting each step first makes neighbouring items write neighbouring keys.
  void scatter(auto item, const Buffer<K>& keys, const Buffer<std::uint32_t>& values) const {
    auto& step = item.template shared<Step>();
    auto& next = item.template shared<Counters>();
    const std::size_t items = item.group_size.x;
    for (std::size_t d = item.local.x; d < digits; d += items) next[d] = places_[(d * item.groups.x) + item.group.x];
    for (std::size_t first = tiles_.begin(item.group.x); first < tiles_.end(item.group.x); first += items * each) {
      const std::size_t count = std::min(items * each, tiles_.end(item.group.x) - first);
      const auto for_places = [&](std::size_t end, const auto& f) {
        for (auto at = static_cast<std::uint32_t>(item.local.x); at < end; at += items) f(at);
        item.barrier();
      };
      const auto digit_at = [&](std::size_t at) { return at < count ? step[at] >> 16U : digits; };
      for_places(items * each,
                 [&](std::uint32_t at) { step[at] = ((at < count ? digit(first + at) : digits - 1) << 16U) | at; });
      sort_step(item, step);
      for_places(count, [&](std::uint32_t at) {
        if (at == 0 || digit_at(at - 1) != digit_at(at)) next[digit_at(at)] -= at;
      });
      for_places(count, [&](std::uint32_t at) {
        const std::size_t from = first + (step[at] & 0xffffU);
        const std::uint32_t to = next[digit_at(at)] + at;
        keys[to] = keys_[from];
        if (!values.empty()) values[to] = values_[from];
      });
      for_places(count, [&](std::uint32_t at) {
        if (digit_at(at + 1) != digit_at(at)) next[digit_at(at)] += at + 1;
      });
    }
  }

  Tiles tiles_;
  unsigned shift_;
  Buffer<K> keys_;
  Buffer<std::uint32_t> values_;
  Buffer<std::uint32_t> places_;  ///< For each digit and then each tile, where its keys go.
};

}  // namespace dc::query
