#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <source_location>
#include <span>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/detail/words.hpp"

namespace dc {

struct Id {
  std::size_t x;
  std::size_t y;
  std::size_t z;
};

namespace detail {

template <class T>
concept PlainBytes = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// Its address stands for one array in group memory.
template <class... Tag>
inline char group_memory_key = 0;

/// Clang numbers the closure types that tag places afresh in each file, so the linker can merge two keys. That
/// matters only to host code, which mixes in the place to tell them apart.
const void* host_key(const void* key, std::source_location place);

template <class T, abi::Sizing Sizing, class... Tag>
T* group_memory(std::source_location place = {}) {
  static_assert(std::is_trivially_destructible_v<T>,
                "group memory is never constructed or destroyed; use a plain type");
  const void* key = &group_memory_key<T, Tag...>;
  return static_cast<T*>(dc_group_memory(dc_on_device() ? key : host_key(key, place), sizeof(T), alignof(T), Sizing));
}

template <std::uint32_t Barrier, std::uint32_t Items, bool Waits>
void named_barrier(std::source_location place) {
  static_assert(Barrier >= 1 && Barrier <= abi::last_barrier_id, "the id of a named barrier is from 1 to 15");
  static_assert(Items >= 1 && Items <= 1024, "a named barrier is for 1 to 1,024 items");
  dc_named_barrier(Barrier, Items, Waits, place.file_name(), place.line());
}

}  // namespace detail

/// One work-item of a `launch`.
///
/// All items of a group that are still running must make a barrier or `group_` call together, and likewise those of a
/// subgroup for a `subgroup_` call. Items that have returned are not waited for and contribute nothing.
struct Item {
  Id global;  ///< `group * group_size + local`.
  Id local;
  Id group;
  Id group_size;
  Id groups;

  // NOLINTBEGIN(readability-convert-member-functions-to-static): only code that has an item may call these.

  /// One uninitialised `T` for each group and each place in the source that calls this.
  template <class T, class Place = decltype([] {})>
  [[nodiscard]] T& shared(std::source_location place = std::source_location::current()) const {
    return *detail::group_memory<T, abi::Sizing::fixed, Place>(place);
  }

  /// The group's one block of `Grid::shared_bytes`, uninitialised. Every call gives the same memory.
  template <class T>
  [[nodiscard]] std::span<T> shared_span() const {
    return {detail::group_memory<T, abi::Sizing::launch>(), dc_shared_bytes() / sizeof(T)};
  }

  /// Waits for the group, and makes its writes to group memory and buffers visible within it.
  void barrier() const { dc_barrier(); }

  /// Waits for every group of the launch, and makes writes to buffers visible to all. A kernel that calls it can have
  /// at most `DeviceLimits::cooperative_groups` groups.
  void grid_barrier() const { dc_grid_barrier(); }

  /// Counts the item at the group's barrier number `Barrier`, and waits until `Items` items have been counted there.
  /// What they wrote before is then visible to it, and the barrier starts again. It faults if they cannot come.
  template <std::uint32_t Barrier, std::uint32_t Items>
  void barrier_sync(std::source_location place = std::source_location::current()) const {
    detail::named_barrier<Barrier, Items, true>(place);
  }

  /// Counts the item likewise, and goes on.
  template <std::uint32_t Barrier, std::uint32_t Items>
  void barrier_arrive(std::source_location place = std::source_location::current()) const {
    detail::named_barrier<Barrier, Items, false>(place);
  }

  /// Gives every item the total. Numbers are added in any order, and keep their type.
  template <class T>
  [[nodiscard]] T group_sum(T value) const {
    if constexpr (detail::HasWord<T>) {
      return static_cast<T>(detail::word_group_sum(static_cast<detail::Word<T>>(value)));
    } else {
      return group_reduce(value, [](const T& a, const T& b) { return a + b; });
    }
  }

  /// The total over the items that come before this one, with x varying fastest.
  template <detail::HasWord T>
  [[nodiscard]] T group_exclusive_sum(T value) const {
    return static_cast<T>(detail::word_group_exclusive_sum(static_cast<detail::Word<T>>(value)));
  }

  /// Gives every item the values combined in item order, so `op` need only be associative.
  template <detail::PlainBytes T, class Op>
  [[nodiscard]] T group_reduce(T value, Op op) const {
    const std::uint64_t present = subgroup_ballot(true);
    const auto leader = static_cast<std::size_t>(__builtin_ctzll(present));
    const bool leads = lane() == leader;
    const T part = subgroup_shuffle(combine_later_lanes(value, op, present), leader);

    // Each subgroup that still has an item gets a slot. Runs of those are combined, and then the runs.
    constexpr std::uint32_t run = 32;
    const std::uint32_t rank = subgroup_shuffle(dc_group_exclusive_sum_i32(leads ? 1 : 0), leader);
    T* slots = detail::group_memory<T, abi::Sizing::per_item, Item>();
    if (leads) ::new (static_cast<void*>(slots + rank)) T(part);
    const std::uint32_t count = dc_group_sum_i32(leads ? 1 : 0);
    const auto combine_slots = [&](std::uint32_t step) {
      barrier();
      if (rank % (step * run) != 0 || rank + step >= count || !leads) return;
      T total = slots[rank];
      for (std::uint32_t other = step; other < step * run && rank + other < count; other += step) {
        const T combined = op(total, slots[rank + other]);
        ::new (static_cast<void*>(&total)) T(combined);
      }
      ::new (static_cast<void*>(slots + rank)) T(total);
    };
    combine_slots(1);
    combine_slots(run);
    barrier();
    const T result = slots[0];
    barrier();  // The next call uses the same slots.
    return result;
  }

  /// A power of two from 1 to 64. The last subgroup of a group may have fewer items.
  [[nodiscard]] std::size_t subgroup_size() const { return dc_subgroup_size(); }
  [[nodiscard]] std::size_t lane() const { return dc_lane(); }

  void subgroup_barrier() const { dc_subgroup_barrier(); }

  template <detail::HasWord T>
  [[nodiscard]] T subgroup_sum(T value) const {
    return static_cast<T>(detail::word_subgroup_sum(static_cast<detail::Word<T>>(value)));
  }

  /// The value of the item in lane `source`, modulo the subgroup's size. It is unspecified if there is no such item.
  template <detail::PlainBytes T>
  [[nodiscard]] T subgroup_shuffle(T value, std::size_t source) const {
    constexpr std::size_t count = (sizeof(T) + 3) / 4;
    std::array<std::uint32_t, count> words{};
    __builtin_memcpy(words.data(), static_cast<const void*>(&value), sizeof(T));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((words[I] = dc_subgroup_shuffle(words[I], static_cast<std::uint32_t>(source))), ...);
    }(std::make_index_sequence<count>());
    __builtin_memcpy(static_cast<void*>(&value), words.data(), sizeof(T));
    return value;
  }

  /// Bit `n` is the predicate of lane `n`.
  [[nodiscard]] std::uint64_t subgroup_ballot(bool predicate) const { return dc_subgroup_ballot(predicate); }

  // NOLINTEND(readability-convert-member-functions-to-static)

 private:
  /// Combines this lane's value with those of the `present` lanes after it. Each step doubles how many it holds.
  template <class T, class Op>
  [[nodiscard]] T combine_later_lanes(T value, Op& op, std::uint64_t present) const {
    const std::uint32_t size = dc_subgroup_size();
    const std::uint64_t later = present >> dc_lane() >> 1U;
    std::uint32_t next = later != 0 ? dc_lane() + 1 + static_cast<std::uint32_t>(__builtin_ctzll(later)) : size;
#pragma GCC unroll 6
    for (std::uint32_t step = 0; step < 6; ++step) {
      const std::uint32_t source = next;
      const std::uint32_t after = subgroup_shuffle(next, source);
      next = source < size ? after : size;
      if (1U << step >= size) continue;
      const T other = subgroup_shuffle(value, source);
      if (source >= size) continue;
      const T combined = op(value, other);
      ::new (static_cast<void*>(&value)) T(combined);
    }
    return value;
  }
};

namespace detail {

inline Item this_item() {
  const Id local{dc_local_id(0), dc_local_id(1), dc_local_id(2)};
  const Id group{dc_group_id(0), dc_group_id(1), dc_group_id(2)};
  const Id size{dc_group_size(0), dc_group_size(1), dc_group_size(2)};
  return {.global = {(group.x * size.x) + local.x, (group.y * size.y) + local.y, (group.z * size.z) + local.z},
          .local = local,
          .group = group,
          .group_size = size,
          .groups = {dc_groups(0), dc_groups(1), dc_groups(2)}};
}

}  // namespace detail

}  // namespace dc
