// Numbers as unsigned words that compare as they sort.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "dotcompute/detail/query/types.hpp"

namespace dc::query {

enum class Direction : std::uint8_t { ascending, descending };

template <IsNumber T>
struct Ordinal {
  using N = typename Number<T>::Type;
  using Word = std::conditional_t<sizeof(N) <= 4, std::uint32_t, std::uint64_t>;

  static constexpr unsigned bits = std::is_same_v<N, bool> ? 1 : 8 * sizeof(N);
  static constexpr Word sign = Word{1} << (bits - 1);
  static constexpr Word last = sign | (sign - 1);

  /// A NaN is `last` in both directions.
  template <Direction Way = Direction::ascending>
  static Word of(T value) {
    const N number = Number<T>::get(value);
    constexpr Word flip = Way == Direction::descending ? last : 0;
    if constexpr (std::is_floating_point_v<N>) {
      const auto word = std::bit_cast<Word>(number);
      const bool is_nan = (word & ~sign) > std::bit_cast<Word>(std::numeric_limits<N>::infinity());
      return is_nan ? last : word ^ ((word & sign) != 0 ? last : sign) ^ flip;
    } else {
      return (static_cast<Word>(number) & last) ^ (std::is_signed_v<N> ? sign : 0) ^ flip;
    }
  }

  /// The same, with -0 as 0.
  template <Direction Way = Direction::ascending>
  static Word of_key(T value) {
    if constexpr (std::is_floating_point_v<N>) {
      if (std::bit_cast<Word>(Number<T>::get(value)) == sign) value = Number<T>::make(0);
    }
    return of<Way>(value);
  }

  template <Direction Way = Direction::ascending>
  static T value(Word word) {
    if constexpr (Way == Direction::descending) word ^= last;
    if constexpr (std::is_floating_point_v<N>) {
      return Number<T>::make(std::bit_cast<N>(word ^ ((word & sign) != 0 ? sign : last)));
    } else {
      return Number<T>::make(static_cast<N>(word ^ (std::is_signed_v<N> ? sign : 0)));
    }
  }
};

}  // namespace dc::query
