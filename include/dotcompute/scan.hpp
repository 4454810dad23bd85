// Running sums over a whole buffer, in two launches: one for the total of each chunk, and one that scans the chunks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "dotcompute/buffer.hpp"
#include "dotcompute/device.hpp"
#include "dotcompute/error.hpp"
#include "dotcompute/item.hpp"
#include "dotcompute/kernel.hpp"

namespace dc {

namespace detail {

/// How a buffer is cut up. Each chunk adds up the totals of those before it, so there are few.
struct Chunks {
  std::size_t elements;
  std::size_t size;

  Chunks(std::size_t all, std::size_t most, std::size_t step)
      : elements(all), size((all + (most * step) - 1) / (most * step) * step) {}

  [[nodiscard]] std::size_t count() const { return (elements + size - 1) / size; }
  [[nodiscard]] std::size_t end(std::size_t chunk) const { return std::min((chunk + 1) * size, elements); }
};

/// On the CPU a chunk is one loop, and a row, since threads take whole rows.
template <bool Inclusive, class T>
void scan_on_threads(const Device& device, const Buffer<T>& in, const Buffer<T>& out) {
  const Chunks chunks(in.size(), device.info().compute_units, std::size_t{1} << 16U);
  const Buffer<T> totals(chunks.count() - 1);
  device.for_each({1, totals.size()}, [=](std::size_t, std::size_t chunk) {
    T total{};
    for (const T value : in.slice(chunk * chunks.size, chunks.size)) total += value;
    totals[chunk] = total;
  });
  device.for_each({1, chunks.count()}, add_flag<abi::serial>([=](std::size_t, std::size_t chunk) {
                    T sum{};
                    for (std::size_t before = 0; before < chunk; ++before) sum += totals[before];
                    for (std::size_t i = chunk * chunks.size; i < chunks.end(chunk); ++i) {
                      const T value = in[i];
                      out[i] = Inclusive ? sum + value : sum;
                      sum += value;
                    }
                  }));
}

/// Elsewhere a chunk is a group's, which walks it a tile at a time.
template <bool Inclusive, class T>
void scan_in_groups(const Device& device, const Buffer<T>& in, const Buffer<T>& out) {
  constexpr std::size_t each = 4;
  const std::size_t items = std::min<std::size_t>(256, device.info().limits.group_items);
  const Chunks chunks(in.size(), 8 * device.info().compute_units, items * each);
  const Buffer<T> totals(chunks.count() - 1);
  device.launch({.groups = totals.size(), .group_size = items}, add_flag<abi::no_cpu_code>([=](Item item) {
                  T total{};
                  for (std::size_t i = item.local.x; i < chunks.size; i += items)
                    total += in[(item.group.x * chunks.size) + i];
                  total = item.group_sum(total);
                  if (item.local.x == 0) totals[item.group.x] = total;
                }));
  device.launch({.groups = chunks.count(), .group_size = items}, add_flag<abi::no_cpu_code>([=](Item item) {
                  T carry{};
                  for (std::size_t before = item.local.x; before < item.group.x; before += items)
                    carry += totals[before];
                  carry = item.group_sum(carry);
                  const std::size_t end = chunks.end(item.group.x);
                  for (std::size_t tile = item.group.x * chunks.size; tile < end; tile += items * each) {
                    const std::size_t first = tile + (item.local.x * each);
                    std::array<T, each> values{};
                    T own{};
                    for (std::size_t k = 0; k < each; ++k) own += values[k] = first + k < end ? in[first + k] : T{};
                    T sum = carry + item.group_exclusive_sum(own);
                    carry += item.group_sum(own);
                    for (std::size_t k = 0; k < each; sum += values[k++]) {
                      if (first + k < end) out[first + k] = Inclusive ? sum + values[k] : sum;
                    }
                  }
                }));
}

template <bool Inclusive, class T>
void scan(const Device& device, const Buffer<T>& in, const Buffer<T>& out) {
  static_assert(HasWord<T>, "a running sum takes integers, float or double");
  if (in.size() != out.size()) throw_size_mismatch("a running sum", in.size(), out.size());
  const auto [low, high] = std::minmax(in.handle().offset_bytes, out.handle().offset_bytes);
  if (in.handle().storage == out.handle().storage && low != high && high - low < in.size() * sizeof(T)) {
    throw Error(ErrorKind::invalid_argument,
                "a running sum's buffers overlap in part; pass one buffer twice, or two that are apart");
  }
  if (in.empty()) return;
  device.info().kind == DeviceKind::cpu ? scan_on_threads<Inclusive>(device, in, out)
                                        : scan_in_groups<Inclusive>(device, in, out);
}

}  // namespace detail

/// Makes `out[i]` the sum of the elements of `in` before `i`. The two may be the same buffer. Integers wrap, and floats
/// are added in an order that depends on the device.
template <class T>
void exclusive_sum(const Device& device, const Buffer<T>& in, const Buffer<T>& out) {
  detail::scan<false>(device, in, out);
}

/// The same, with `in[i]` too.
template <class T>
void inclusive_sum(const Device& device, const Buffer<T>& in, const Buffer<T>& out) {
  detail::scan<true>(device, in, out);
}

}  // namespace dc
