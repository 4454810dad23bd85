// What `dc::from` takes as a column, and what a query's ends give back.
#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dotcompute/detail/query/collect.hpp"
#include "dotcompute/table.hpp"

namespace dc::query {

template <class T>
concept IsColumn = !detail::HostRange<T> && requires(const T column, std::size_t n) {
  typename T::value_type;
  { column.slice(n, column.size()) } -> std::same_as<T>;
  column[n];
};

/// Host memory is borrowed anew for each run, so that no device keeps an old copy of it.
template <class T>
struct Borrowed {
  std::span<const T> values;

  [[nodiscard]] std::size_t size() const { return values.size(); }
  [[nodiscard]] auto open() const {
    if constexpr (std::is_same_v<T, std::string> || IsText<T>) {
      return Strings(values);
    } else {
      static_assert(!IsOptional<T> || !(HasText<T> || std::is_same_v<T, std::optional<std::string>>),
                    "pass strings with nulls as a dc::Nullable of dc::Strings");
      return borrow(values);
    }
  }
};

template <class Column>
struct Kept {
  Column column;

  [[nodiscard]] std::size_t size() const { return column.size(); }
  [[nodiscard]] const Column& open() const { return column; }
};

/// A temporary container could not be borrowed for long enough, so it is moved into the query.
template <class Range>
struct Owning : Borrowed<std::ranges::range_value_t<Range>> {
  explicit Owning(std::shared_ptr<const Range> kept) : Owning::Borrowed{*kept}, range(std::move(kept)) {}

  std::shared_ptr<const Range> range;
};

template <class Argument>
auto input(Argument&& argument) {
  using Type = std::remove_cvref_t<Argument>;
  if constexpr (IsColumn<Type>) {
    return Kept<Type>{std::forward<Argument>(argument)};
  } else {
    static_assert(detail::HostRange<Argument>,
                  "a column is a dc::Buffer, a column of a table, or a contiguous range such as a std::vector");
    if constexpr (std::ranges::borrowed_range<Argument>) {
      return Borrowed<std::ranges::range_value_t<Argument>>{{std::ranges::data(argument), std::ranges::size(argument)}};
    } else {
      return Owning<Type>(std::make_shared<const Type>(std::forward<Argument>(argument)));
    }
  }
}

/// A stored column on the host, for reading.
template <class T>
struct HostColumn {
  HostView<const Cell<T>> cells;
  HostView<const char> heap;

  explicit HostColumn(const Stored<T>& column) : cells(cells_of(column).read()), heap(heap_of(column).read()) {}

  Owned<T> operator[](std::size_t row) const { return thaw<Owned<T>>(cells.data()[row], heap.data()); }
};

template <class... Column>
auto to_vector(const Source<Column...>& rows) {
  using Value = Row<Owned<typename Column::value_type>...>;
  if constexpr (std::is_same_v<Source<Column...>, Source<Buffer<Value>>>) {
    return std::get<0>(rows.columns).to_vector();
  } else {
    std::vector<Value> values;
    values.reserve(rows.rows());
    const auto read = [&](const HostColumn<typename Column::value_type>&... columns) {
      for (std::size_t row = 0; row < rows.rows(); ++row) values.emplace_back(columns[row]...);
    };
    std::apply([&](const Column&... columns) { read(HostColumn<typename Column::value_type>(columns)...); },
               rows.columns);
    return values;
  }
}

/// A stored column as users know it.
template <class T>
Buffer<T> published(const Buffer<T>& column) {
  return column;
}
Strings published(const Cells<std::string_view>& column);
Nullable<Strings> published(const Cells<std::optional<std::string_view>>& column);

template <class T>
void published(const Cells<T>& /*column*/) {
  static_assert(!HasText<T>, "a buffer cannot hold a composite with strings in it; select its parts as columns");
}

/// A table keeps a column's nulls apart from its values.
template <class T>
auto with_null_apart(const T& value) {
  if constexpr (IsOptional<T>) {
    return std::tuple(value.value_or(typename T::value_type()), value.has_value());
  } else {
    return std::tuple<T>(value);
  }
}

/// Each column that `has_nulls` takes two of `parts`: its values, and which of those are present.
Table table_of(const std::vector<std::string>& names, const std::vector<bool>& has_nulls,
               const std::vector<AnyColumn>& parts);

template <class Pipe, class... T>
Table to_table(const Placement& placement, const Pipe& pipe, const std::vector<std::string>& names,
               List<T...> /*columns*/) {
  check_names(names.size(), sizeof...(T));
  const auto rows = [&] {
    if constexpr ((... || IsOptional<T>)) {
      return collect(placement,
                     select(pipe, [](const T&... values) { return std::tuple_cat(with_null_apart(values)...); }));
    } else {
      return collect(placement, pipe);
    }
  }();
  return table_of(
      names, {IsOptional<T>...},
      std::apply([](const auto&... columns) { return std::vector<AnyColumn>{AnyColumn(published(columns))...}; },
                 rows.columns));
}

}  // namespace dc::query
