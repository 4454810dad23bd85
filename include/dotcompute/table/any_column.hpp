#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "dotcompute/columns.hpp"
#include "dotcompute/table/column_type.hpp"

namespace dc {

namespace detail {

/// A column in Arrow's layout. Its type says which one of `fixed`, `bits` and `strings` has the values.
struct ColumnParts {
  ColumnType type;
  std::size_t rows = 0;
  Buffer<std::byte> fixed{};
  std::size_t width = 0;  ///< The bytes of `fixed` for each row.
  Bits bits{};
  Strings strings{};
  Bits present{};  ///< With no rows, no value is null.
  /// Arrow's name for the type, if it came from there, which also has a precision or a time zone. All layouts of
  /// strings are "u", or "z" for binary ones.
  std::string format{};
};

/// The nearest type that Arrow has. It loses nothing.
template <class T>
T arrow_value(T value) {
  return value;
}
inline float arrow_value(bf16 value) { return value; }
inline Date arrow_value(std::chrono::sys_days day) { return day; }
template <std::integral Rep, class Period>
auto arrow_value(std::chrono::duration<Rep, Period> time) {
  constexpr std::intmax_t per_second = 1 % Period::den == 0           ? 1
                                       : 1'000 % Period::den == 0     ? 1'000
                                       : 1'000'000 % Period::den == 0 ? 1'000'000
                                                                      : 1'000'000'000;
  return std::chrono::duration<std::int64_t, std::ratio<1, per_second>>(time);
}
template <class Duration>
auto arrow_value(std::chrono::sys_time<Duration> time) {
  return std::chrono::sys_time<decltype(arrow_value(Duration()))>(time);
}

template <class T, class Convert>
auto converted(const Buffer<T>& values, Convert convert) {
  Buffer<std::invoke_result_t<Convert, T>> result(values.size());
  std::ranges::transform(values.read(), result.write().begin(), convert);
  return result;
}

ColumnParts parts_of(const Bits& column);
ColumnParts parts_of(const Strings& column);
ColumnParts parts_of(const Buffer<bool>& column);
ColumnParts decimal_parts(const Buffer<std::int64_t>& words, std::size_t stride, int scale);
/// Also makes null the rows that are clear in `present`.
ColumnParts with_nulls(ColumnParts parts, const Bits& present);

template <int Scale>
ColumnParts parts_of(const Decimals<Scale>& column) {
  return decimal_parts(column.words, column.stride, Scale);
}

template <class T>
ColumnParts parts_of(const Buffer<T>& column) {
  static_assert(!std::same_as<T, std::string_view>, "a buffer cannot keep strings alive; use dc::Strings");
  if constexpr (std::same_as<decltype(arrow_value(std::declval<T>())), T>) {
    return {.type = column_type<T>, .rows = column.size(), .fixed = reinterpret<std::byte>(column), .width = sizeof(T)};
  } else {
    return parts_of(converted(column, [](T value) { return arrow_value(value); }));
  }
}

template <class T>
ColumnParts parts_of(const Buffer<std::optional<T>>& column) {
  return with_nulls(parts_of(converted(column, [](std::optional<T> value) { return value.value_or(T()); })),
                    parts_of(converted(column, [](std::optional<T> value) { return value.has_value(); })).bits);
}

template <class Column>
ColumnParts parts_of(const Nullable<Column>& column) {
  return with_nulls(parts_of(column.values), column.present);
}

/// The column whose values a kernel sees as `T`.
template <class T>
struct Typed {
  using Value = T;
  static Buffer<T> from(const ColumnParts& parts) { return reinterpret<T>(parts.fixed); }
};
template <>
struct Typed<bool> {
  using Value = bool;
  static Bits from(const ColumnParts& parts) { return parts.bits; }
};
template <>
struct Typed<std::string_view> {
  using Value = std::string_view;
  static Strings from(const ColumnParts& parts) { return parts.strings; }
};
template <int Scale>
struct Typed<Decimal<Scale>> {
  using Value = Decimal<Scale>;
  static Decimals<Scale> from(const ColumnParts& parts) {
    return {reinterpret<std::int64_t>(parts.fixed), parts.width / sizeof(std::int64_t)};
  }
};
template <class T>
struct Typed<std::optional<T>> {
  using Value = T;
  static auto from(const ColumnParts& parts) { return Nullable{Typed<T>::from(parts), parts.present}; }
};

}  // namespace detail

/// `Buffer<T>`, `Bits`, `Decimals`, `Strings` or a `Nullable` of one: whichever gives a kernel a `T`.
template <class T>
using ColumnOf = decltype(detail::Typed<T>::from({}));

/// A shared handle to a column of any type. Any thread may use it.
class AnyColumn {
 public:
  /// Shares the column's buffers if their layout is Arrow's, and otherwise waits for them and converts on the host.
  template <class Column>
    requires requires(const Column& column) { detail::parts_of(column); }
  AnyColumn(const Column& column) : AnyColumn(detail::parts_of(column)) {}
  explicit AnyColumn(detail::ColumnParts parts);

  [[nodiscard]] std::size_t size() const { return parts().rows; }
  [[nodiscard]] ColumnType type() const { return parts().type; }
  [[nodiscard]] AnyColumn slice(std::size_t offset, std::size_t count) const;
  /// The first call counts them.
  [[nodiscard]] std::size_t null_count() const;

  /// Shares the buffers. Throws if a `T` cannot hold every value, and calls the column `name` in the message.
  template <class T>
  [[nodiscard]] ColumnOf<T> as(std::string_view name = "") const {
    using Value = typename detail::Typed<T>::Value;
    expect(column_type<Value>, !std::same_as<T, Value>, name);
    return detail::Typed<T>::from(parts());
  }

  [[nodiscard]] const detail::ColumnParts& parts() const;

 private:
  struct State;

  void expect(ColumnType wanted, bool is_optional, std::string_view name) const;

  std::shared_ptr<State> state_;
};

}  // namespace dc
