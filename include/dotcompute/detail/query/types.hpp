// What a query needs to know of the types in its rows.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "dotcompute/columns/date.hpp"
#include "dotcompute/columns/decimal.hpp"
#include "dotcompute/half.hpp"

namespace dc::query {

/// The types of a query's columns.
template <class... T>
struct List {};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... T, template <class...> class Template>
inline constexpr bool is_a<Template<T...>, Template> = true;

template <class T>
inline constexpr bool is_array = false;
template <class T, std::size_t N>
inline constexpr bool is_array<std::array<T, N>> = true;

template <class T>
inline constexpr bool is_decimal = false;
template <int Scale>
inline constexpr bool is_decimal<Decimal<Scale>> = true;

template <class T>
concept IsText = std::is_same_v<T, std::string_view>;
template <class T>
concept IsOptional = is_a<T, std::optional>;
template <class T>
concept IsComposite = is_a<T, std::pair> || is_a<T, std::tuple> || is_array<T>;

/// Calls `f.template operator()<0, 1, ... Count - 1>()`.
template <std::size_t Count, class F>
constexpr decltype(auto) with_indices(const F& f) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) -> decltype(auto) {
    return f.template operator()<I...>();
  }(std::make_index_sequence<Count>());
}

/// A pair, tuple, array or optional with `Map` applied to the type of each part.
template <class T, template <class> class Map>
struct MapParts {
  using Type = T;
};
template <template <class...> class Whole, class... T, template <class> class Map>
  requires IsComposite<Whole<T...>> || IsOptional<Whole<T...>>
struct MapParts<Whole<T...>, Map> {
  using Type = Whole<typename Map<T>::Type...>;
};
template <class T, std::size_t N, template <class> class Map>
struct MapParts<std::array<T, N>, Map> {
  using Type = std::array<typename Map<T>::Type, N>;
};

/// Converts each part of a composite or an optional with `f(part, std::type_identity<its new type>)`.
template <class To, class From, class F>
To map_parts(const From& from, const F& f) {
  if constexpr (IsOptional<From>) {
    return from ? To(f(*from, std::type_identity<typename To::value_type>())) : std::nullopt;
  } else {
    return with_indices<std::tuple_size_v<From>>(
        [&]<std::size_t... I> { return To{f(std::get<I>(from), std::tuple_element<I, To>())...}; });
  }
}

template <class T>
struct PlainOf : MapParts<std::remove_cvref_t<T>, PlainOf> {};

/// `T` without references, even those of `std::tie`.
template <class T>
using Plain = typename PlainOf<T>::Type;

/// What a lambda gives for a row.
template <class F, class Columns>
struct ResultOf;
template <class F, class... T>
struct ResultOf<F, List<T...>> {
  static_assert(
      std::is_invocable_v<const F&, const T&...>,
      "this lambda cannot be called with the query's row: it takes one parameter for each column, by value or "
      "const reference, and is not mutable");
  using Type = Plain<std::invoke_result_t<const F&, const T&...>>;
};
template <class F, class Columns>
using Result = typename ResultOf<F, Columns>::Type;

template <class... T>
struct RowOf {
  using Type = std::tuple<T...>;
};
template <class T>
struct RowOf<T> {
  using Type = T;
};

/// A row as one value.
template <class... T>
using Row = typename RowOf<T...>::Type;

struct WholeRow {
  template <class... T>
  Row<T...> operator()(const T&... columns) const {
    return Row<T...>(columns...);
  }
};

/// A type that is one number: `Type`, which `get` and `make` convert to and from.
template <class T>
struct Number {};

template <class T, class N>
struct CastNumber {
  using Type = N;
  static N get(T value) { return static_cast<N>(value); }
  static T make(N number) { return static_cast<T>(number); }
};

template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
struct Number<T> : CastNumber<T, T> {};
template <class T>
  requires std::is_enum_v<T>
struct Number<T> : CastNumber<T, std::underlying_type_t<T>> {};
template <>
struct Number<f16> : CastNumber<f16, float> {};
template <>
struct Number<bf16> : CastNumber<bf16, float> {};

template <>
struct Number<Date> {
  using Type = std::int32_t;
  static Type get(Date date) { return date.days; }
  static Date make(Type days) { return Date::from_days(days); }
};
template <int Scale>
struct Number<Decimal<Scale>> {
  using Type = std::int64_t;
  static Type get(Decimal<Scale> value) { return value.units; }
  static Decimal<Scale> make(Type units) { return Decimal<Scale>::from_units(units); }
};
template <class Count, class Unit>
struct Number<std::chrono::duration<Count, Unit>> {
  using Type = Count;
  static Type get(std::chrono::duration<Count, Unit> time) { return time.count(); }
  static auto make(Type count) { return std::chrono::duration<Count, Unit>(count); }
};
template <class Clock, class Duration>
struct Number<std::chrono::time_point<Clock, Duration>> {
  using Type = typename Duration::rep;
  static Type get(std::chrono::time_point<Clock, Duration> time) { return time.time_since_epoch().count(); }
  static auto make(Type count) { return std::chrono::time_point<Clock, Duration>(Duration(count)); }
};

template <class T>
concept IsNumber = requires { typename Number<T>::Type; };

}  // namespace dc::query
