// Named columns. docs/tables.md is the manual.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/columns.hpp"            // IWYU pragma: export
#include "dotcompute/table/any_column.hpp"   // IWYU pragma: export
#include "dotcompute/table/column_type.hpp"  // IWYU pragma: export

namespace dc {

struct NamedColumn {
  std::string name;
  AnyColumn column;
};

/// A shared handle to columns of one length, which any thread may use. Do not write to a buffer that a table shares.
class Table {
 public:
  Table() : Table(std::vector<NamedColumn>()) {}
  /// Throws if the lengths differ, or if two names do not.
  explicit Table(std::vector<NamedColumn> columns);
  Table(std::initializer_list<NamedColumn> columns) : Table(std::vector(columns)) {}

  [[nodiscard]] std::size_t rows() const { return columns().empty() ? 0 : columns().front().column.size(); }
  [[nodiscard]] const std::vector<NamedColumn>& columns() const { return *columns_; }
  [[nodiscard]] std::vector<std::string> names() const;
  /// As in "int32", "decimal(2)" or "timestamp(ms)".
  [[nodiscard]] std::string type(std::string_view name) const;

  /// Throws, with the names that there are, if this is not one.
  [[nodiscard]] const AnyColumn& operator[](std::string_view name) const;

  /// Shares the column whose values a kernel sees as `T`. One with nulls needs a `std::optional`.
  template <class T>
  [[nodiscard]] ColumnOf<T> column(std::string_view name) const {
    return (*this)[name].template as<T>(name);
  }

  // These share the buffers.
  [[nodiscard]] Table slice(std::size_t offset, std::size_t count) const;
  [[nodiscard]] Table select(const std::vector<std::string>& names) const;

 private:
  std::shared_ptr<const std::vector<NamedColumn>> columns_;
};

/// The names and the first rows in aligned columns, and then how many rows are left out. Each line ends in a newline.
[[nodiscard]] std::string to_string(const Table& table, std::size_t most_rows = 20);

}  // namespace dc
