#include "files/csv_fields.hpp"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/csv/reader.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "files/bridge.hpp"

namespace dc::files {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view line_ends = "\r\n";

/// It ends with a line end, without which Arrow does not see a lone header.
std::string load(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) throw std::runtime_error("it is a folder");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  std::ostringstream contents;
  contents << file.rdbuf();
  std::string text = std::move(contents).str();
  if (!text.ends_with('\n') && !text.ends_with('\r')) text += '\n';
  return text;
}

void expect_utf8(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).find('\0') != npos) {
    throw std::runtime_error("it is UTF-16 or UTF-32; save it as UTF-8");
  }
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(text)) throw std::runtime_error("it is not UTF-8 text; save it as UTF-8");
}

/// From the first line that is neither skipped nor blank.
std::string_view body_of(std::string_view text, std::size_t skip_lines) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (; skip_lines != 0 && !text.empty(); --skip_lines) {
    text.remove_prefix(text.find_first_of(line_ends));
    text.remove_prefix(text.starts_with(line_ends) ? 2 : 1);
  }
  const std::size_t start = text.find_first_not_of(line_ends);
  if (start == npos) throw std::runtime_error("it has no lines to read");
  return text.substr(start);
}

/// The usual separators that the first line has outside quotes.
std::string separators_in(std::string_view text) {
  std::string found;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted = is_quoted != (c == '"');
    if (is_quoted) continue;
    if (line_ends.find(c) != npos) break;
    if (std::string_view(",;\t|").find(c) != npos && found.find(c) == npos) found += c;
  }
  return found;
}

std::string quoted(char separator) { return separator == '\t' ? "a tab" : std::string{'\'', separator, '\''}; }

char find_separator(std::string_view text) {
  const std::string found = separators_in(text);
  if (found.size() > 1) {
    throw std::runtime_error("its first line has both " + quoted(found[0]) + " and " + quoted(found[1]) +
                             "; set the option 'separator', or 'skip_lines' if that line is a title");
  }
  return found.empty() ? ',' : found[0];
}

std::shared_ptr<arrow::Table> split(std::string_view text, char separator, BlankLines blanks,
                                    const CsvOptions& options) {
  arrow::csv::ReadOptions reading;
  reading.autogenerate_column_names = !options.header;
  reading.block_size = 16 << 20;  // A row must fit in a block.
  arrow::csv::ParseOptions parsing;
  parsing.delimiter = separator;
  parsing.newlines_in_values = true;
  parsing.ignore_empty_lines = blanks != BlankLines::null;
  arrow::csv::ConvertOptions converting;
  converting.default_column_type = arrow::utf8();
  converting.check_utf8 = false;
  converting.null_values = options.nulls;
  converting.null_values.emplace_back();
  converting.strings_can_be_null = true;
  converting.quoted_strings_can_be_null = false;

  const auto input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
  auto table =
      check(arrow::csv::TableReader::Make(arrow::io::default_io_context(), input, reading, parsing, converting))
          ->Read();
  if (table.status().message().find("columns, got") != npos) {
    throw std::runtime_error(table.status().message() + "; each row needs as many fields as the first line, split at " +
                             quoted(separator) + "; see the options 'separator' and 'skip_lines'");
  }
  return check(std::move(table));
}

/// A quote that is not closed takes the lines after it into its field. A stray one, as in `5" nail`, takes none.
void expect_closed_quotes(const arrow::Table& table, std::string_view text) {
  if (std::ranges::count(text, '"') % 2 == 0) return;
  for (int i = 0; i < table.num_columns(); ++i) {
    std::size_t row = 0;
    for (const auto& chunk : table.column(i)->chunks()) {
      for (const auto field : static_cast<const arrow::StringArray&>(*chunk)) {
        ++row;
        if (field.value_or("").find_first_of(line_ends) == npos) continue;
        throw std::runtime_error("a quote is never closed; the first field of column '" + table.field(i)->name() +
                                 "' that runs over a line end is in row " + std::to_string(row));
      }
    }
  }
}

/// A title above a table that is not split at commas leaves one column, whose first value is the real header.
void expect_no_title(const arrow::Table& table, std::string_view text) {
  if (table.num_columns() != 1 || table.num_rows() == 0) return;
  const std::string found = separators_in(body_of(text, 1));
  if (found.empty()) return;
  throw std::runtime_error("its first line has no separator and the next has " + quoted(found[0]) +
                           "; set the option 'skip_lines' if the first is a title, or else 'separator'");
}

/// The first column may have no name, as the index that pandas and R write has none. Another that has neither a name
/// nor a value is from a separator at the end of each line.
std::shared_ptr<arrow::Table> with_tidy_names(const arrow::Table& table) {
  std::vector<int> kept;
  std::vector<std::string> names;
  for (int i = 0; i < table.num_columns(); ++i) {
    const std::string_view name = trim(table.field(i)->name());
    if (i == 0 || !name.empty()) {
      kept.push_back(i);
      names.emplace_back(name);
    } else if (table.column(i)->null_count() != table.num_rows()) {
      throw std::runtime_error("column " + std::to_string(i + 1) +
                               " has no name; name it, or set the option 'skip_lines' if the first line is a title");
    }
  }
  return check(check(table.SelectColumns(kept))->RenameColumns(names));
}

}  // namespace

std::string_view trim(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  return field.substr(0, field.find_last_not_of(" \t") + 1);
}

Fields read_fields(const std::filesystem::path& path, const CsvOptions& options) {
  const std::string contents = load(path);
  expect_utf8(contents);
  const std::string_view text = body_of(contents, options.skip_lines);
  const char separator = options.separator ? *options.separator : find_separator(text);
  auto table = split(text, separator, BlankLines::skip, options);
  if (!options.separator && options.header) expect_no_title(*table, text);
  if (table->num_columns() == 1 && options.blank_lines != BlankLines::skip) {
    const auto with_blanks = split(text, separator, BlankLines::null, options);
    if (options.blank_lines == BlankLines::refuse && with_blanks->num_rows() != table->num_rows()) {
      throw std::runtime_error(
          "it has one column and blank lines, which may be nulls; set the option 'blank_lines', "
          "or 'separator' or 'skip_lines' if it should have more columns");
    }
    table = with_blanks;
  }
  expect_closed_quotes(*table, text);
  return {with_tidy_names(*table), separator};
}

}  // namespace dc::files
