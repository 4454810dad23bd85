#include "dotcompute/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "table/column_type.hpp"
#include "table/errors.hpp"

namespace dc {

Table::Table(std::vector<NamedColumn> columns)
    : columns_(std::make_shared<const std::vector<NamedColumn>>(std::move(columns))) {
  std::unordered_set<std::string_view> seen;
  for (const auto& [name, column] : *columns_) {
    if (!seen.insert(name).second) table::refuse("two columns are named '{}'; rename one", name);
    if (column.size() != rows()) {
      table::refuse("column '{}' has {} rows but column '{}' has {}; a table's columns have one length", name,
                    column.size(), columns_->front().name, rows());
    }
  }
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names;
  for (const NamedColumn& named : columns()) names.push_back(named.name);
  return names;
}

std::string Table::type(std::string_view name) const { return table::type_name((*this)[name].parts()); }

const AnyColumn& Table::operator[](std::string_view name) const {
  const auto found = std::ranges::find(columns(), name, &NamedColumn::name);
  if (found != columns().end()) return found->column;
  if (columns().empty()) table::refuse("there is no column '{}', nor any other", name);
  table::refuse("there is no column '{}'; the columns are '{}'", name, fmt::format("{}", fmt::join(names(), "', '")));
}

Table Table::slice(std::size_t offset, std::size_t count) const {
  if (offset > rows() || count > rows() - offset) detail::throw_bad_slice(offset, count, rows());
  std::vector<NamedColumn> parts = columns();
  for (NamedColumn& part : parts) part.column = part.column.slice(offset, count);
  return Table(std::move(parts));
}

Table Table::select(const std::vector<std::string>& names) const {
  std::vector<NamedColumn> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) chosen.push_back({name, (*this)[name]});
  return Table(std::move(chosen));
}

}  // namespace dc
