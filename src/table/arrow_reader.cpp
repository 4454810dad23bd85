// Record batches and streams of them, as tables.
#include <system_error>
#include <vector>

#include "dotcompute/arrow.hpp"
#include "table/arrow_import.hpp"
#include "table/concatenate.hpp"
#include "table/errors.hpp"

namespace dc {
namespace {

using table::refuse;

/// Moves one of Arrow's structs to an owner that releases it. The owner is null if there is nothing to move.
template <class Struct>
std::shared_ptr<Struct> take_over(Struct* source) {
  if (source == nullptr || source->release == nullptr) return nullptr;
  auto* moved = new Struct(*source);
  source->release = nullptr;
  return {moved, [](Struct* owned) {
            owned->release(owned);
            delete owned;
          }};
}

/// Without a batch, the table has no rows.
Table import_batch(const ArrowSchema& schema, const std::shared_ptr<ArrowArray>& batch) {
  const std::string_view format = schema.format == nullptr ? "" : schema.format;
  if (format != "+s") refuse("from_arrow: a table is an array of structs ('+s'), and this has the format '{}'", format);
  const ArrowArray none{};
  const ArrowArray& rows = batch ? *batch : none;
  if (batch && rows.n_children != schema.n_children) {
    refuse("from_arrow: the schema has {} columns but the array has {}", schema.n_children, rows.n_children);
  }
  if (rows.length < 0 || rows.offset < 0)
    refuse("from_arrow: the array has {} rows at offset {}", rows.length, rows.offset);
  const Bits present = table::import_present(rows, batch);

  std::vector<NamedColumn> columns;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    const ArrowSchema& field = *schema.children[i];
    const std::string name = field.name == nullptr ? "" : field.name;
    try {
      auto parts = table::import_column(field, batch ? *rows.children[i] : none, rows.offset, rows.length, batch);
      // A null struct is null in every column.
      columns.push_back({name, AnyColumn(detail::with_nulls(std::move(parts), present))});
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("from_arrow: column '{}': {}", name, error.what()));
    }
  }
  return Table(std::move(columns));
}

void check(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  refuse("from_arrow: the stream failed: {}", message != nullptr ? message : std::generic_category().message(status));
}

}  // namespace

Table from_arrow(ArrowSchema* schema, ArrowArray* array) {
  const auto fields = take_over(schema);
  const auto batch = take_over(array);
  if (!fields || !batch) refuse("from_arrow: the {} is null, or was released or moved", fields ? "array" : "schema");
  return import_batch(*fields, batch);
}

Table from_arrow(ArrowArrayStream* stream) { return ArrowReader(stream).rest(); }

ArrowReader::ArrowReader(ArrowArrayStream* stream) : stream_(take_over(stream)) {
  if (!stream_) refuse("from_arrow: the stream is null, or was released or moved");
  ArrowSchema schema{};
  check(*stream_, stream_->get_schema(stream_.get(), &schema));
  schema_ = take_over(&schema);
  if (!schema_) refuse("from_arrow: the stream gave no schema");
}

std::optional<Table> ArrowReader::next() {
  if (!stream_) return std::nullopt;
  ArrowArray array{};
  check(*stream_, stream_->get_next(stream_.get(), &array));
  if (const auto batch = take_over(&array)) return import_batch(*schema_, batch);
  stream_.reset();
  return std::nullopt;
}

Table ArrowReader::rest() {
  std::vector<Table> batches;
  while (const std::optional<Table> batch = next()) {
    if (batch->rows() != 0) batches.push_back(*batch);
  }
  if (batches.empty()) return import_batch(*schema_, nullptr);
  if (batches.size() == 1) return batches.front();

  std::vector<NamedColumn> columns = batches.front().columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<table::ColumnParts> pieces;
    pieces.reserve(batches.size());
    for (const Table& batch : batches) pieces.push_back(batch.columns()[i].column.parts());
    columns[i].column = AnyColumn(table::concatenate(pieces));
  }
  return Table(std::move(columns));
}

}  // namespace dc
