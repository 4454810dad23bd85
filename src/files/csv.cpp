#include <arrow/csv/writer.h>
#include <arrow/table.h>

#include "dotcompute/files.hpp"
#include "files/bridge.hpp"
#include "files/csv_fields.hpp"
#include "files/csv_types.hpp"

namespace dc {
namespace {

using files::check;

files::Column parse_column(const std::string& name, const files::Column& fields, char separator,
                           const CsvOptions& options) try {
  const auto given = options.types.find(name);
  return given == options.types.end() ? files::parse_inferred(fields, separator)
                                      : files::parse_as(fields, given->second);
} catch (const Error& error) {
  throw Error(error.kind(), "column '" + name + "': " + error.what());
}

}  // namespace

Table read_csv(const std::filesystem::path& path, const CsvOptions& options) {
  return files::naming("read_csv", path, [&] {
    auto [table, separator] = files::read_fields(path, options);
    for (const auto& [name, type] : options.types) files::find_fields(*table->schema(), {name});
    table = check(table->SelectColumns(files::find_fields(*table->schema(), options.columns)));
    for (int i = 0; i < table->num_columns(); ++i) {
      const auto field = table->field(i);
      const files::Column column = parse_column(field->name(), table->column(i), separator, options);
      table = check(table->SetColumn(i, field->WithType(column->type()), column));
    }
    return files::to_table(*table);
  });
}

void write_csv(const Table& table, const std::filesystem::path& path) {
  files::naming("write_csv", path, [&] {
    const auto columns = files::from_table(table);
    files::replace_file(path, [&](const auto& file) { check(arrow::csv::WriteCSV(*columns, {}, file.get())); });
  });
}

}  // namespace dc
