// Between Arrow C++ and us: its tables, its errors and its files.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "dotcompute/error.hpp"
#include "dotcompute/table.hpp"

namespace dc::files {

void check(const arrow::Status& status);

template <class T>
T check(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Turns whatever `work` throws into an `Error` that names the function and the file.
template <class Work>
auto naming(const char* function, const std::filesystem::path& path, Work work) {
  const std::string start = std::string(function) + ": '" + path.string() + "': ";
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.kind(), start + error.what());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::out_of_memory, start + "the table does not fit in memory");
  } catch (const std::exception& error) {
    throw Error(ErrorKind::invalid_argument, start + error.what());
  }
}

/// Joins each column's chunks, and borrows them.
Table to_table(const arrow::Table& table);
/// Checks the table and gives its string views offsets, as Arrow's writers need.
std::shared_ptr<arrow::Table> from_table(const Table& table);
std::shared_ptr<arrow::DataType> arrow_type(ColumnType type);

/// The positions of the named fields, or of all if there are no names.
std::vector<int> find_fields(const arrow::Schema& schema, const std::vector<std::string>& names);

using ChooseType = std::function<std::shared_ptr<arrow::DataType>(const std::shared_ptr<arrow::DataType>&)>;
/// Converts each column to the type that is chosen for its present one.
std::shared_ptr<arrow::Table> cast_columns(std::shared_ptr<arrow::Table> table, const ChooseType& choose);

/// Has `write` fill a new file beside `path`, and renames that into place. A failure leaves nothing behind.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::shared_ptr<arrow::io::OutputStream>&)>& write);

}  // namespace dc::files
