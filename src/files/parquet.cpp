#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include "dotcompute/files.hpp"
#include "files/bridge.hpp"

namespace dc {
namespace {

using files::check;
using Type = std::shared_ptr<arrow::DataType>;

/// Parquet numbers the leaves of its schema, of which a nested column has several.
void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

std::vector<int> leaves_of(parquet::arrow::FileReader& reader, const std::vector<std::string>& names) {
  std::shared_ptr<arrow::Schema> schema;
  check(reader.GetSchema(&schema));
  std::vector<int> leaves;
  for (const int field : files::find_fields(*schema, names)) add_leaves(reader.manifest().schema_fields[field], leaves);
  return leaves;
}

std::unique_ptr<parquet::arrow::FileReader> open_reader(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                                        const std::vector<int>& dictionary_leaves) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/true);
  properties.set_smallest_decimal_enabled(true);
  for (const int leaf : dictionary_leaves) properties.set_read_dictionary(leaf, true);
  parquet::ReaderProperties pages;
  pages.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(file, pages));
  return check(builder.properties(properties)->Build());
}

/// A file that Arrow wrote remembers how wide its decimals were, and reads back so.
Type narrow_decimal(const Type& type) {
  const auto* decimal = dynamic_cast<const arrow::DecimalType*>(type.get());
  if (decimal == nullptr || decimal->byte_width() <= 8 || decimal->precision() > 18) return type;
  return arrow::decimal64(decimal->precision(), decimal->scale());
}

}  // namespace

Table read_parquet(const std::filesystem::path& path, const ParquetOptions& options) {
  return files::naming("read_parquet", path, [&] {
    const auto file = check(arrow::io::ReadableFile::Open(path.string()));
    auto reader = open_reader(file, {});
    if (!options.dictionaries.empty()) reader = open_reader(file, leaves_of(*reader, options.dictionaries));
    const auto table = check(reader->ReadTable(leaves_of(*reader, options.columns)));
    return files::to_table(*files::cast_columns(table, narrow_decimal));
  });
}

void write_parquet(const Table& table, const std::filesystem::path& path) {
  files::naming("write_parquet", path, [&] {
    const auto columns = files::from_table(table);
    parquet::WriterProperties::Builder properties;
    properties.compression(arrow::Compression::SNAPPY)->enable_store_decimal_as_integer()->enable_page_checksum();
    files::replace_file(path, [&](const auto& file) {
      check(parquet::arrow::WriteTable(*columns, arrow::default_memory_pool(), file,
                                       parquet::DEFAULT_MAX_ROW_GROUP_LENGTH, properties.build(),
                                       parquet::ArrowWriterProperties::Builder().store_schema()->build()));
    });
  });
}

}  // namespace dc
