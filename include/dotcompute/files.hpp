// CSV and Parquet files. Link `DotCompute::Files`, or give dotcompute-c++ `--dc-files`. docs/tables.md is the manual.
// Each function blocks, and throws a `dc::Error` that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dotcompute/table.hpp"  // IWYU pragma: export

namespace dc {

struct ParquetOptions {
  std::vector<std::string> columns{};       ///< Which to read, and in what order. With none, all.
  std::vector<std::string> dictionaries{};  ///< The string columns to read as dictionaries.
};

enum class BlankLines : std::uint8_t { refuse, skip, null };

struct CsvOptions {
  std::vector<std::string> columns{};  ///< Which to read, and in what order. With none, all.
  std::optional<char> separator{};     ///< Without it, the comma, semicolon, tab or bar that the first line has.
  bool header = true;                  ///< Without one, the columns are "f0", "f1" and so on.
  std::size_t skip_lines = 0;          ///< At the top, such as a title.
  /// As in `{{"price", dc::column_type<dc::Decimal<2>>}}`. Another column gets a type that loses none of its values.
  std::map<std::string, ColumnType> types{};
  std::vector<std::string> nulls{};  ///< What stands for a null besides an empty field, such as "NA".
  /// In a file of one column, where a blank line is also how a null is written. Other files' are skipped.
  BlankLines blank_lines = BlankLines::refuse;
};

[[nodiscard]] Table read_parquet(const std::filesystem::path& path, const ParquetOptions& options = {});
[[nodiscard]] Table read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

// These write under another name and rename, so the path has the whole old file or the whole new one.
void write_parquet(const Table& table, const std::filesystem::path& path);
void write_csv(const Table& table, const std::filesystem::path& path);

}  // namespace dc
