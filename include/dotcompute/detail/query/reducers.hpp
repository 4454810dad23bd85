// A reducer turns each value into a `State` with `lift`, joins states with `merge`, and gives `finish(state, rows)`.
// One that has `merge_atomically` commutes, and its `blank()` is an identity of all zero bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

#include "dotcompute/atomic.hpp"
#include "dotcompute/detail/query/ordinals.hpp"
#include "dotcompute/detail/query/stored.hpp"

namespace dc::query {

/// `low + wraps * 2^64`, so that only the total has to fit.
struct IntegerTotal {
  std::int64_t low = 0;
  std::int64_t wraps = 0;

  template <class I>
  static IntegerTotal of(I value) {
    const auto low = static_cast<std::int64_t>(value);
    return {low, std::is_unsigned_v<I> && low < 0 ? 1 : 0};
  }

  void add(const IntegerTotal& other) {
    if (__builtin_add_overflow(low, other.low, &low)) [[unlikely]]
      wraps += other.low < 0 ? -1 : 1;
    if (other.wraps != 0) wraps += other.wraps;
  }
  template <Scope Among>
  void add_atomically(const IntegerTotal& other) {
    IntegerTotal seen{atomic_add(low, other.low, Order::relaxed, Among), 0};
    seen.add(other);
    if (seen.wraps != 0) atomic_add(wraps, seen.wraps, Order::relaxed, Among);
  }

  template <class I>
  [[nodiscard]] I as() const {
    if (wraps != of(static_cast<I>(low)).wraps) fail("a sum does not fit in 64 bits; select the values as double");
    return static_cast<I>(low);
  }
  [[nodiscard]] double real() const { return static_cast<double>(low) + (static_cast<double>(wraps) * 0x1p64); }
};

/// For integers of up to 32 bits, of which it takes 2^32 to overflow.
struct ShortTotal {
  std::int64_t total = 0;

  static ShortTotal of(std::int64_t value) { return {value}; }

  void add(const ShortTotal& other) {
    if (__builtin_add_overflow(total, other.total, &total))
      fail("a sum does not fit in 64 bits; select the values as double");
  }
  template <Scope Among>
  void add_atomically(const ShortTotal& other) {
    ShortTotal{atomic_add(total, other.total, Order::relaxed, Among)}.add(other);
  }

  template <class I>
  [[nodiscard]] I as() const {
    return static_cast<I>(total);
  }
  [[nodiscard]] double real() const { return static_cast<double>(total); }
};

/// A sum, and all that rounding took from it.
struct RealTotal {
  double sum = 0;
  double error = 0;

  static RealTotal of(double value) { return {value, -0.0}; }  // Adding -0 compiles to nothing.

  void add(const RealTotal& other) {
    const double total = sum + other.sum;
    const double added = total - sum;
    error += (sum - (total - added)) + (other.sum - added) + other.error;
    sum = total;
  }
  template <Scope Among>
  void add_atomically(const RealTotal& other) {
    RealTotal seen{atomic_add(sum, other.sum, Order::relaxed, Among), 0};
    seen.add(other);
    if (seen.error != 0) atomic_add(error, seen.error, Order::relaxed, Among);
  }

  template <class>
  [[nodiscard]] double as() const {
    return real();
  }
  /// An infinity makes the error NaN.
  [[nodiscard]] double real() const { return __builtin_isfinite(error) ? sum + error : sum; }
};

template <class V>
struct Sum {
  static_assert(IsNumber<V> && !std::is_enum_v<V> && !std::is_same_v<V, Date> && !is_a<V, std::chrono::time_point>,
                "a sum or a mean takes one column of numbers, decimals or durations; select one first");
  using N = typename Number<V>::Type;
  using Wide = std::conditional_t<
      std::is_floating_point_v<N>, double,
      std::conditional_t<std::is_unsigned_v<N> && !std::is_same_v<N, bool>, std::uint64_t, std::int64_t>>;
  using State = std::conditional_t<std::is_floating_point_v<N>, RealTotal,
                                   std::conditional_t<sizeof(N) <= 4, ShortTotal, IntegerTotal>>;

  [[nodiscard]] State blank() const { return {}; }
  [[nodiscard]] State lift(const V& value) const { return State::of(Number<V>::get(value)); }
  void merge(State& into, const State& other) const { into.add(other); }
  template <Scope Among>
  void merge_atomically(State& into, const State& other) const {
    into.template add_atomically<Among>(other);
  }

  [[nodiscard]] auto finish(const State& state, std::int64_t /*rows*/) const {
    const auto total = state.template as<Wide>();
    if constexpr (is_decimal<V>) {
      return V::from_units(total);
    } else if constexpr (is_a<V, std::chrono::duration>) {
      return std::chrono::duration<Wide, typename V::period>(total);
    } else {
      return total;
    }
  }
};

template <class V>
struct Mean : Sum<V> {
  static constexpr bool needs_rows = true;

  [[nodiscard]] auto finish(const typename Sum<V>::State& state, std::int64_t rows) const {
    const double mean = state.real() / static_cast<double>(rows);
    if constexpr (is_decimal<V>) {
      return mean / V::one;
    } else if constexpr (is_a<V, std::chrono::duration>) {
      return std::chrono::duration<double, typename V::period>(mean);
    } else {
      return mean;
    }
  }
};

/// The value that sorts first. The state is its ordinal's complement, which is zero for a NaN.
template <class V, Direction Way>
struct First {
  static_assert(IsNumber<V>,
                "min and max take one column of numbers, enums, dates or times; else use order_by and take");
  using State = typename Ordinal<V>::Word;
  static constexpr bool needs_rows = true;

  [[nodiscard]] State blank() const { return 0; }
  [[nodiscard]] State lift(const V& value) const { return Ordinal<V>::template of<Way>(value) ^ Ordinal<V>::last; }
  void merge(State& into, State other) const { into = into < other ? other : into; }
  template <Scope Among>
  void merge_atomically(State& into, State other) const {
    atomic_max(into, other, Order::relaxed, Among);
  }
  [[nodiscard]] V finish(State state, std::int64_t /*rows*/) const {
    return Ordinal<V>::template value<Way>(state ^ Ordinal<V>::last);
  }
};

template <class V>
using Min = First<V, Direction::ascending>;
template <class V>
using Max = First<V, Direction::descending>;

struct Nothing {};

/// Every tally counts its rows, so this has nothing to keep.
template <class V>
struct Count {
  using State = Nothing;

  [[nodiscard]] State blank() const { return {}; }
  [[nodiscard]] State lift(const V& /*value*/) const { return {}; }
  void merge(State /*into*/, State /*other*/) const {}
  template <Scope>
  void merge_atomically(State /*into*/, State /*other*/) const {}
  [[nodiscard]] std::int64_t finish(State /*state*/, std::int64_t rows) const { return rows; }
};

/// A user's operation. It sees the identity once, at the end. Numbers widen, so that `0` can stand for `0.0`.
template <class V, class Identity, class Op>
struct Custom {
  using State =
      std::common_type_t<std::conditional_t<std::is_arithmetic_v<V> && std::is_arithmetic_v<Identity>, V, Identity>,
                         Identity>;
  static_assert(std::is_convertible_v<V, State>, "the identity must have the type of the values; select them as that");
  static_assert(!HasText<State>, "a reduction or a scan cannot keep strings");

  State identity;
  Op op;

  [[nodiscard]] State blank() const { return identity; }
  [[nodiscard]] State lift(const V& value) const { return static_cast<State>(value); }
  void merge(State& into, const State& other) const { store(into, static_cast<State>(op(std::as_const(into), other))); }
  [[nodiscard]] State finish(const State& state, std::int64_t rows) const {
    return rows == 0 ? identity : static_cast<State>(op(identity, state));
  }
};

template <class Reducer>
concept IsAtomic = requires(const Reducer reducer, typename Reducer::State state) {
  reducer.template merge_atomically<Scope::device>(state, state);
};

/// Reducers side by side, with a count of the rows.
template <class... Reducer>
struct Tallier {
  static constexpr bool is_atomic = (... && IsAtomic<Reducer>);

  struct State {
    std::int64_t rows;
    [[no_unique_address]] std::tuple<typename Reducer::State...> parts;
  };

  std::tuple<Reducer...> reducers;

  [[nodiscard]] State blank() const {
    return each([&]<std::size_t... I> { return State{0, {std::get<I>(reducers).blank()...}}; });
  }
  [[nodiscard]] State lift(const auto&... values) const {
    return each([&]<std::size_t... I> { return State{1, {std::get<I>(reducers).lift(values)...}}; });
  }

  void merge(State& into, const State& other) const {
    if (!is_atomic && other.rows == 0) return;
    if (!is_atomic && into.rows == 0) return store(into, other);
    into.rows += other.rows;
    each([&]<std::size_t... I> {
      (..., std::get<I>(reducers).merge(std::get<I>(into.parts), std::get<I>(other.parts)));
    });
  }
  template <Scope Among>
    requires is_atomic
  void merge_atomically(State& into, const State& other) const {
    atomic_add(into.rows, other.rows, Order::relaxed, Among);
    each([&]<std::size_t... I> {
      (..., std::get<I>(reducers).template merge_atomically<Among>(std::get<I>(into.parts), std::get<I>(other.parts)));
    });
  }

  [[nodiscard]] auto finish(const State& state) const {
    return each([&]<std::size_t... I> {
      return std::tuple<decltype(std::get<I>(reducers).finish(std::get<I>(state.parts), 0))...>(
          std::get<I>(reducers).finish(std::get<I>(state.parts), state.rows)...);
    });
  }

 private:
  static decltype(auto) each(const auto& f) { return with_indices<sizeof...(Reducer)>(f); }
};

template <class... Reducer>
Tallier<Reducer...> tallier(Reducer... reducers) {
  return {{std::move(reducers)...}};
}

/// Gives a null where a reducer has no result without rows.
template <class Reducer>
struct OrNull : Reducer {
  [[nodiscard]] auto finish(const typename Reducer::State& state, std::int64_t rows) const {
    return rows != 0 ? std::optional(Reducer::finish(state, rows)) : std::nullopt;
  }
};

template <class Reducer>
auto or_null(const Reducer& reducer) {
  if constexpr (requires { Reducer::needs_rows; }) {
    return OrNull<Reducer>{reducer};
  } else {
    return reducer;
  }
}

/// Applies a reducer to the values that are not null.
template <class Reducer>
struct SkippingNulls : Tallier<Reducer> {
  using State = typename Tallier<Reducer>::State;

  [[nodiscard]] State lift(const auto& value) const { return value ? Tallier<Reducer>::lift(*value) : this->blank(); }
  [[nodiscard]] auto finish(const State& state, std::int64_t /*rows*/) const {
    return std::get<0>(Tallier<Reducer>::finish(state));
  }
};

template <class Reducer>
SkippingNulls<Reducer> skipping_nulls(const Reducer& reducer) {
  return {tallier(reducer)};
}

/// The reducer of a kind for a column of `V`.
template <template <class> class Kind, class V>
auto reducer_for() {
  if constexpr (IsOptional<V>) {
    return skipping_nulls(or_null(Kind<typename V::value_type>{}));
  } else {
    return Kind<V>{};
  }
}

template <class V, class Identity, class Op>
auto reducer_for(const Identity& identity, const Op& op) {
  if constexpr (IsOptional<V> && !IsOptional<Identity>) {
    return skipping_nulls(reducer_for<typename V::value_type>(identity, op));
  } else {
    using Reducer = Custom<V, Identity, Op>;
    return Reducer{static_cast<typename Reducer::State>(identity), op};
  }
}

}  // namespace dc::query
