#include "files/bridge.hpp"

#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>
#include <random>
#include <system_error>

#include "dotcompute/arrow.hpp"

namespace dc::files {

namespace fs = std::filesystem;

namespace {

std::shared_ptr<arrow::DataType> without_views(const std::shared_ptr<arrow::DataType>& type) {
  if (const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(type.get())) {
    return arrow::dictionary(dictionary->index_type(), without_views(dictionary->value_type()));
  }
  if (type->id() == arrow::Type::STRING_VIEW) return arrow::large_utf8();
  return type->id() == arrow::Type::BINARY_VIEW ? arrow::large_binary() : type;
}

}  // namespace

void check(const arrow::Status& status) {
  if (status.ok()) return;
  throw Error(status.IsOutOfMemory() ? ErrorKind::out_of_memory : ErrorKind::invalid_argument,
              status.detail() ? status.message() + ": " + status.detail()->ToString() : status.message());
}

Table to_table(const arrow::Table& table) {
  ArrowArrayStream stream{};
  check(
      arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(check(table.CombineChunks())), &stream));
  return from_arrow(&stream);
}

std::shared_ptr<arrow::Table> from_table(const Table& table) {
  if (table.columns().empty()) throw std::runtime_error("the table has no columns");
  ArrowArrayStream stream{};
  to_arrow(table, &stream);
  auto columns = check(check(arrow::ImportRecordBatchReader(&stream))->ToTable());
  // The writers trust a dictionary's codes and a string's offsets, and a file with a bad string cannot be read.
  check(columns->ValidateFull());
  return cast_columns(columns, without_views);
}

std::shared_ptr<arrow::DataType> arrow_type(ColumnType type) {
  const std::string format = detail::arrow_format(type);
  ArrowSchema schema{};
  schema.format = format.c_str();
  schema.release = [](ArrowSchema* released) { released->release = nullptr; };
  return check(arrow::ImportType(&schema));
}

std::vector<int> find_fields(const arrow::Schema& schema, const std::vector<std::string>& names) {
  std::vector<int> positions(names.empty() ? schema.num_fields() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string& name : names) {
    const std::vector<int> found = schema.GetAllFieldIndices(name);
    if (found.empty()) {
      std::string message = "there is no column '" + name + "'; the columns are";
      for (const auto& field : schema.fields()) message += " '" + field->name() + "',";
      message.pop_back();
      throw std::runtime_error(message);
    }
    positions.insert(positions.end(), found.begin(), found.end());
  }
  return positions;
}

std::shared_ptr<arrow::Table> cast_columns(std::shared_ptr<arrow::Table> table, const ChooseType& choose) {
  for (int i = 0; i < table->num_columns(); ++i) {
    const std::shared_ptr<arrow::Field> field = table->field(i);
    const std::shared_ptr<arrow::DataType> type = choose(field->type());
    if (type->Equals(field->type())) continue;
    const auto cast = arrow::compute::Cast(table->column(i), type);
    if (!cast.ok()) check(cast.status().WithMessage("column '", field->name(), "': ", cast.status().message()));
    table = check(table->SetColumn(i, field->WithType(type), cast->chunked_array()));
  }
  return table;
}

void replace_file(const fs::path& path,
                  const std::function<void(const std::shared_ptr<arrow::io::OutputStream>&)>& write) {
  // A rename would replace a link or a device rather than write to it.
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) throw std::runtime_error("it is not a regular file");
  if (!fs::is_directory(target.parent_path())) throw std::runtime_error("its folder does not exist");

  std::random_device random;
  const fs::path draft = target.parent_path() / (".dotcompute-" + std::to_string(random()) + std::to_string(random()));
  try {
    const auto file = check(arrow::io::FileOutputStream::Open(draft.string()));
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    write(file);
    if (fsync(file->file_descriptor()) != 0) throw std::system_error(errno, std::generic_category());
    check(file->Close());
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace dc::files
