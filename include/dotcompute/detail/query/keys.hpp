// A key of any type as a few words, which hash and compare alike on every device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "dotcompute/detail/query/ordinals.hpp"
#include "dotcompute/detail/text.hpp"

namespace dc::query {

inline constexpr std::uint64_t mixer = 0x9e37'79b9'7f4a'7c15;

/// Both halves of the product. With a multiplier of 1 it gives `word` back.
inline std::uint64_t fold_product(std::uint64_t word, std::uint64_t multiplier = mixer) {
  const auto product = static_cast<__uint128_t>(word) * multiplier;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// Calls `f(at)` for eight-byte pieces that cover `size` bytes, of which there are at least eight.
template <class F>
void for_pieces(std::size_t size, const F& f) {
  for (std::size_t at = 0; at < size; at += 8) f(std::min(at, size - 8));
}

inline bool same_long_text(std::string_view a, std::string_view b) {
  std::uint64_t difference = 0;
  for_pieces(a.size(), [&](std::size_t at) {
    difference |= detail::load_bytes<std::uint64_t>(a.data() + at) ^ detail::load_bytes<std::uint64_t>(b.data() + at);
  });
  return difference == 0;
}

/// Each string takes two of the first words: a `Text` if it is short, or else its size with a hash, and zero. Numbers
/// follow as ordinals, most significant first.
template <std::size_t Words, std::size_t Texts = 0>
struct Key {
  std::array<std::uint64_t, Words> words{};
  std::array<std::string_view, Texts> texts{};  ///< A short one is here only once the key has been stored and thawed.

  [[nodiscard]] bool is_long(std::size_t text) const { return detail::Text{words[2 * text], 0}.is_long(); }
  /// Whether it may point into its row, as opposed to a buffer.
  [[nodiscard]] bool may_borrow_row() const {
    return with_indices<Texts>(
        [&]<std::size_t... I> { return (... || (is_long(I) && dc_peek(texts[I].data()).low == 0)); });
  }
  [[nodiscard]] bool has_long() const {
    return with_indices<Texts>([&]<std::size_t... I> { return (... || is_long(I)); });
  }
};
template <std::size_t Words>
struct Key<Words, 0> {
  std::array<std::uint64_t, Words> words{};
};

template <std::size_t Words, std::size_t Texts>
bool operator==(const Key<Words, Texts>& a, const Key<Words, Texts>& b) {
  if (with_indices<Words>([&]<std::size_t... I> { return (... | (a.words[I] ^ b.words[I])) != 0; })) return false;
  if constexpr (Texts == 0) {
    return true;
  } else {
    return with_indices<Texts>(
        [&]<std::size_t... I> { return (... && (!a.is_long(I) || same_long_text(a.texts[I], b.texts[I]))); });
  }
}

template <std::size_t Words, std::size_t Texts>
std::uint64_t hash(const Key<Words, Texts>& key, std::uint64_t multiplier = mixer) {
  // One product takes two words.
  std::uint64_t mixed = Words % 2 != 0 ? fold_product(key.words[Words - 1], multiplier) : 0;
  with_indices<Words / 2>([&]<std::size_t... I> {
    (..., (mixed = fold_product(mixed ^ key.words[2 * I] ^ 0xd6e8'feb8'6659'fd93, key.words[(2 * I) + 1] ^ mixer)));
  });
  return mixed;
}

/// One key of a sort.
template <class K, Direction Way>
struct Directed {
  using Type = K;
  static constexpr Direction way = Way;
  K key;
};

template <class K>
concept IsDirected = std::is_same_v<K, Directed<typename K::Type, K::way>>;

/// How much of a `Key` is taken.
struct Place {
  std::size_t bit = 0;
  std::size_t text = 0;
};

/// Where a `K` ends that starts at `at`. Of a composite, only the first `Parts` count. No number spans two words.
template <class K, std::size_t Parts = SIZE_MAX>
consteval Place place_after(Place at) {
  if constexpr (IsText<K>) {
    return {at.bit, at.text + 1};
  } else if constexpr (IsNumber<K>) {
    const std::size_t left = 64 - (at.bit % 64);
    return {at.bit + (left < Ordinal<K>::bits ? left : 0) + Ordinal<K>::bits, at.text};
  } else if constexpr (IsOptional<K>) {
    return place_after<typename K::value_type>(place_after<bool>(at));
  } else if constexpr (IsDirected<K>) {
    return place_after<typename K::Type>(at);
  } else {
    static_assert(
        IsComposite<K>,
        "a key is a number, an enum, a date, a decimal, a time or a std::string_view, or an optional, pair, "
        "tuple or array of those; return a struct's fields as a std::tuple, and a literal as a std::string_view");
    constexpr std::size_t count = std::min(Parts, std::tuple_size_v<K>);
    if constexpr (count == 0) {
      return at;
    } else {
      return place_after<std::tuple_element_t<count - 1, K>>(place_after<K, count - 1>(at));
    }
  }
}

/// Where a number lies in a `Key`.
struct Field {
  std::size_t word = 0;
  std::size_t shift = 0;
  std::uint64_t mask = 0;
  bool is_float = false;

  [[nodiscard]] std::uint64_t of(const auto& key) const { return (key.words[word] >> shift) & mask; }
};

template <class Whole>
class Packing {
  static constexpr Place end = place_after<Whole>({});

 public:
  static constexpr std::size_t texts = end.text;
  static constexpr std::size_t words = std::max<std::size_t>((2 * texts) + ((end.bit + 63) / 64), 1);
  using Packed = Key<words, texts>;

  static Packed pack(const Whole& key) {
    Packed packed;
    put<Place{}, Direction::ascending>(packed, key);
    return packed;
  }

  static Whole unpack(const Packed& packed) { return get<Place{}, Whole>(packed); }

  /// Calls `visit(field)` for each of the key's numbers.
  template <Place At = Place{}, class K = Whole>
  static constexpr void each_field(const auto& visit) {
    if constexpr (IsNumber<K>) {
      visit(field<At, K>);
    } else if constexpr (IsOptional<K>) {
      visit(field<At, bool>);
      each_field<place_after<bool>(At), typename K::value_type>(visit);
    } else if constexpr (IsComposite<K>) {
      with_indices<std::tuple_size_v<K>>(
          [&]<std::size_t... I> { (..., each_field<place_after<K, I>(At), std::tuple_element_t<I, K>>(visit)); });
    }
  }

 private:
  /// A lone word is filled from its low end, so that close keys are close words.
  template <Place At, class K, std::size_t LastBit = place_after<K>(At).bit - 1>
  static constexpr Field field{(2 * texts) + (LastBit / 64), std::min<std::size_t>(end.bit, 64) - 1 - (LastBit % 64),
                               Ordinal<K>::last, std::is_floating_point_v<typename Ordinal<K>::N>};

  template <Place At, Direction Way, class K>
  static void put(Packed& packed, const K& key) {
    if constexpr (IsText<K>) {
      const bool is_long = key.size() > detail::Text::most_inside;
      const detail::Text text = is_long ? digest(packed.texts[At.text] = key) : detail::Text::of_short(key);
      packed.words[2 * At.text] = text.head;
      packed.words[(2 * At.text) + 1] = text.tail;
    } else if constexpr (IsNumber<K>) {
      packed.words[field<At, K>.word] |= std::uint64_t{Ordinal<K>::template of_key<Way>(key)} << field<At, K>.shift;
    } else if constexpr (IsOptional<K>) {
      put<At, Direction::ascending>(packed, !key.has_value());
      if (key) put<place_after<bool>(At), Way>(packed, *key);
    } else if constexpr (IsDirected<K>) {
      put<At, K::way>(packed, key.key);
    } else {
      with_indices<std::tuple_size_v<K>>(
          [&]<std::size_t... I> { (..., put<place_after<K, I>(At), Way>(packed, std::get<I>(key))); });
    }
  }

  template <Place At, class K>
  static K get(const Packed& packed) {
    if constexpr (IsText<K>) {
      return packed.texts[At.text];
    } else if constexpr (IsNumber<K>) {
      const std::uint64_t word = packed.words[field<At, K>.word] >> field<At, K>.shift;
      return Ordinal<K>::value(static_cast<typename Ordinal<K>::Word>(word & Ordinal<K>::last));
    } else if constexpr (IsOptional<K>) {
      return get<At, bool>(packed) ? K() : K(get<place_after<bool>(At), typename K::value_type>(packed));
    } else {
      return with_indices<std::tuple_size_v<K>>(
          [&]<std::size_t... I> { return K{get<place_after<K, I>(At), std::tuple_element_t<I, K>>(packed)...}; });
    }
  }

  static detail::Text digest(std::string_view text) {
    if (text.size() > detail::Text::most_bytes) fail("a string in a query has 2 GiB or more");
    std::uint64_t mixed = mixer;
    for_pieces(text.size(), [&](std::size_t at) {
      mixed = fold_product(mixed ^ detail::load_bytes<std::uint64_t>(text.data() + at));
    });
    return {text.size() | (mixed << 32U), 0};
  }
};

template <class K>
using Packed = typename Packing<K>::Packed;

/// The `To` that equals `key`, if there is one. A null equals nothing.
template <class To, class From>
std::optional<To> matching_key(const From& key) {
  if constexpr (IsOptional<From>) {
    return key ? matching_key<To>(*key) : std::nullopt;
  } else if constexpr (IsOptional<To>) {
    const auto value = matching_key<typename To::value_type>(key);
    return value ? std::optional<To>(std::in_place, *value) : std::nullopt;
  } else if constexpr (IsComposite<From> && IsComposite<To>) {
    static_assert(std::tuple_size_v<From> == std::tuple_size_v<To>, "a join's two keys need the same number of parts");
    return with_indices<std::tuple_size_v<To>>([&]<std::size_t... I> {
      const std::tuple<std::optional<std::tuple_element_t<I, To>>...> parts(
          matching_key<std::tuple_element_t<I, To>>(std::get<I>(key))...);
      return (... && std::get<I>(parts)) ? std::optional<To>(To{*std::get<I>(parts)...}) : std::nullopt;
    });
  } else if constexpr (std::is_same_v<To, From>) {
    return key;
  } else {
    constexpr bool are_integers = std::is_integral_v<To> && std::is_integral_v<From>;
    static_assert(are_integers || (std::is_floating_point_v<To> && std::is_floating_point_v<From>),
                  "a join's two keys must have one type, or both be integers, or both be floats; convert one of them");
    const auto converted = static_cast<To>(key);
    const bool is_same = are_integers
                             ? static_cast<From>(converted) == key && (converted < To{}) == (key < From{})
                             : Ordinal<From>::of_key(static_cast<From>(converted)) == Ordinal<From>::of_key(key);
    return is_same ? std::optional(converted) : std::nullopt;
  }
}

}  // namespace dc::query
