// Rows in buffers. A value is stored as it is, but for its strings, which become `Text` and bytes in a heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>

#include "dotcompute/atomic.hpp"
#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/query/keys.hpp"

namespace dc::query {

template <class T>
struct CellOf : MapParts<T, CellOf> {};
template <>
struct CellOf<std::string_view> {
  using Type = detail::Text;
};
/// A long string's second word is its place in the heap.
template <std::size_t Words, std::size_t Texts>
struct CellOf<Key<Words, Texts>> {
  using Type = Key<Words>;
};

/// How a `T` lies in a buffer.
template <class T>
using Cell = typename CellOf<T>::Type;

template <class T>
concept HasText = !std::is_same_v<Cell<T>, T>;

template <class T>
struct OwnedOf : MapParts<T, OwnedOf> {};
template <>
struct OwnedOf<std::string_view> {
  using Type = std::string;
};

/// How a `T` is given to the host.
template <class T>
using Owned = typename OwnedOf<T>::Type;

/// Bytes for long strings. `used` goes on counting once they are full, and so says how many it would take.
struct Heap {
  Buffer<char> bytes;
  Buffer<std::uint64_t> used;

  template <bool IsNeeded>
  static Heap empty() {
    return {{}, Buffer<std::uint64_t>(IsNeeded ? 1 : 0)};
  }
};

/// One item's claim on a heap.
struct Pen {
  static constexpr std::uint64_t thread_claim_bytes = 4096;

  std::uint64_t claim_bytes = 0;  ///< The least that it takes at once.
  std::uint64_t next = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool has_overrun(const Heap& heap) const { return end > heap.bytes.size(); }

  std::uint64_t write(const Heap& heap, std::string_view text) {
    if (text.size() > detail::Text::most_bytes) fail("a string in a query has 2 GiB or more");
    if (end - next < text.size()) {
      const std::uint64_t bytes = std::max<std::uint64_t>(text.size(), claim_bytes);
      next = atomic_add(heap.used[0], bytes);
      end = next + bytes;
    }
    if (!has_overrun(heap)) {
      char* target = heap.bytes.data() + next;
      for_pieces(text.size(), [&](std::size_t at) { __builtin_memcpy(target + at, text.data() + at, 8); });
    }
    return std::exchange(next, next + text.size());
  }
};

template <class T>
Cell<T> freeze(const T& value, const Heap& heap, Pen& pen) {
  if constexpr (!HasText<T>) {
    return value;
  } else if constexpr (IsText<T>) {
    if (value.size() <= detail::Text::most_inside) return detail::Text::of_short(value);
    return detail::Text::of_long(value, pen.write(heap, value));
  } else if constexpr (IsComposite<T> || IsOptional<T>) {
    return map_parts<Cell<T>>(value, [&](const auto& part, auto) { return freeze(part, heap, pen); });
  } else {
    Cell<T> cell{value.words};
    with_indices<std::tuple_size_v<decltype(value.texts)>>([&]<std::size_t... I> {
      (..., (cell.words[(2 * I) + 1] = value.is_long(I) ? detail::Text::tail_for(pen.write(heap, value.texts[I]))
                                                        : value.words[(2 * I) + 1]));
    });
    return cell;
  }
}

/// `T` is what was stored, or its `Owned`. The views in it point into `cell` or the heap.
template <class T, class C>
T thaw(const C& cell, const char* heap) {
  if constexpr (std::is_same_v<T, C>) {
    return cell;
  } else if constexpr (std::is_same_v<C, detail::Text>) {
    return T(cell.view(heap));
  } else if constexpr (IsComposite<C> || IsOptional<C>) {
    return map_parts<T>(cell, [&](const auto& part, auto to) { return thaw<typename decltype(to)::type>(part, heap); });
  } else {
    T key{cell.words};
    with_indices<std::tuple_size_v<decltype(key.texts)>>([&]<std::size_t... I> {
      (..., (key.texts[I] = reinterpret_cast<const detail::Text&>(cell.words[2 * I]).view(heap)));
      (..., (key.words[(2 * I) + 1] = key.is_long(I) ? 0 : key.words[(2 * I) + 1]));
    });
    return key;
  }
}

/// Whether `cell` would thaw to `key`.
template <std::size_t Words, std::size_t Texts>
bool holds(const Key<Words>& cell, const Key<Words, Texts>& key, const char* heap) {
  if constexpr (Texts == 0) {
    return cell == key;
  } else {
    if (cell == Key<Words>{key.words} && !key.has_long()) [[likely]]
      return true;
    return thaw<Key<Words, Texts>>(cell, heap) == key;
  }
}

/// Mends a cell after its heap has been moved `bytes` further on.
template <class T>
void move_texts(Cell<T>& cell, std::uint64_t bytes) {
  const auto mend = [&](std::uint64_t head, std::uint64_t& tail) {
    const detail::Text text{head, tail};
    if (text.is_long()) tail = detail::Text::tail_for(text.position() + bytes);
  };
  if constexpr (!HasText<T>) {
    return;
  } else if constexpr (IsText<T>) {
    mend(cell.head, cell.tail);
  } else if constexpr (IsOptional<T>) {
    if (cell) move_texts<typename T::value_type>(*cell, bytes);
  } else if constexpr (IsComposite<T>) {
    with_indices<std::tuple_size_v<T>>(
        [&]<std::size_t... I> { (..., move_texts<std::tuple_element_t<I, T>>(std::get<I>(cell), bytes)); });
  } else {
    for (std::size_t i = 0; i < T().texts.size(); ++i) mend(cell.words[2 * i], cell.words[(2 * i) + 1]);
  }
}

/// A stored column whose values have strings.
template <class T>
struct Cells {
  using value_type = T;

  Buffer<Cell<T>> cells;
  Buffer<char> heap;

  [[nodiscard]] std::size_t size() const { return cells.size(); }
  [[nodiscard]] Cells slice(std::size_t first, std::size_t count) const { return {cells.slice(first, count), heap}; }
  T operator[](std::size_t row) const { return thaw<T>(cells.data()[row], heap.data()); }
};

template <class T>
using Stored = std::conditional_t<HasText<T>, Cells<T>, Buffer<T>>;

template <class T>
Stored<T> stored(const Buffer<Cell<T>>& cells, const Buffer<char>& heap) {
  if constexpr (HasText<T>) {
    return {cells, heap};
  } else {
    return cells;
  }
}

template <class T>
Buffer<T> cells_of(const Buffer<T>& column) {
  return column;
}
template <class T>
Buffer<Cell<T>> cells_of(const Cells<T>& column) {
  return column.cells;
}
template <class T>
Buffer<char> heap_of(const Buffer<T>& /*column*/) {
  return {};
}
template <class T>
Buffer<char> heap_of(const Cells<T>& column) {
  return column.heap;
}

/// Assignment may be deleted, or not a plain copy.
template <class T>
void store(T& target, const std::type_identity_t<T>& value) {
  ::new (static_cast<void*>(&target)) T(value);
}

}  // namespace dc::query
