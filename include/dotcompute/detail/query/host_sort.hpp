// The sorts of `cpu`, on Highway's vector sort. Each takes `threads` threads if the input is large.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace dc::query {

/// `T` is an integer of 16, 32 or 64 bits, by its name in <cstdint>.
template <class T>
void sort_on_host(std::span<T> values, std::size_t threads);

/// Fills `order` with the numbers of its rows, sorted stably. `words` has the first word of every row, then the second.
void order_on_host(std::span<const std::uint64_t> words, std::span<std::uint32_t> order, std::size_t threads);

}  // namespace dc::query
