#pragma once

#include <arrow/type_fwd.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "dotcompute/files.hpp"

namespace dc::files {

/// Without the spaces and tabs around it.
std::string_view trim(std::string_view field);

struct Fields {
  std::shared_ptr<arrow::Table> table;
  char separator;
};

/// Every field of a CSV file, as a string or a null. It refuses what Arrow would split wrongly without a word.
Fields read_fields(const std::filesystem::path& path, const CsvOptions& options);

}  // namespace dc::files
