#include "dotcompute/detail/query/inputs.hpp"

namespace dc::query {

Table table_of(const std::vector<std::string>& names, const std::vector<bool>& has_nulls,
               const std::vector<AnyColumn>& parts) {
  std::vector<NamedColumn> columns;
  auto part = parts.begin();
  for (std::size_t i = 0; i < names.size(); ++i) {
    AnyColumn values = *part++;
    if (has_nulls[i]) values = AnyColumn(detail::with_nulls(values.parts(), part++->parts().bits));
    columns.push_back({names[i], std::move(values)});
  }
  return Table(std::move(columns));
}

}  // namespace dc::query
