#include "dotcompute/files.hpp"

#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "dotcompute/arrow.hpp"
#include "folder.hpp"
#include "samples.hpp"

namespace {

namespace fs = std::filesystem;
using namespace samples;
using testing::AllOf;
using testing::HasSubstr;
using Files = InFolder;

dc::Strings as_views(std::string_view short_text, std::string_view long_text) {
  const auto views = buffer({dc::detail::Text::of_short(short_text), dc::detail::Text::of_long(long_text, 0)});
  return dc::Strings({.layout = dc::Strings::Layout::views,
                      .index = dc::detail::reinterpret<std::uint32_t>(views),
                      .bytes = dc::Buffer<char>(long_text)});
}

TEST_F(Files, EveryTypeComesBack) {
  const dc::Strings texts = as_views("short", "more than twelve bytes");
  const dc::Table views({{"text", texts}, {"kind", dc::Strings::dictionary(buffer({1, 0}), texts)}});
  for (const dc::Table& table : {every_type(), every_type().slice(0, 0), views}) {
    dc::write_parquet(table, path);
    EXPECT_EQ(to_string(dc::read_parquet(path)), to_string(table));

    dc::CsvOptions options;
    for (const auto& [name, column] : table.columns()) options.types[name] = column.type();
    dc::write_csv(table, path);
    EXPECT_EQ(to_string(dc::read_csv(path, options)), to_string(table));
  }
}

TEST_F(Files, ReadsRowGroupsAsOneColumn) {
  const auto pair = arrow::struct_({arrow::field("a", arrow::int32()), arrow::field("b", arrow::int32())});
  const auto schema = arrow::schema({{"pair", pair}, {"price", arrow::decimal128(15, 2)}, {"name", arrow::utf8()}});
  const auto column = [&](int i, const char* json) {
    return *arrow::json::ArrayFromJSONString(schema->field(i)->type(), json);
  };
  const auto source =
      arrow::Table::Make(schema, {column(0, "[[1, 2], [3, 4], null]"), column(1, R"(["1.50", "-2.00", "0.03"])"),
                                  column(2, R"(["x", "y", "x"])")});
  ASSERT_TRUE(parquet::arrow::WriteTable(*source, arrow::default_memory_pool(),
                                         *arrow::io::FileOutputStream::Open(path.string()),
                                         /*chunk_size=*/2, parquet::default_writer_properties(),
                                         parquet::ArrowWriterProperties::Builder().store_schema()->build())
                  .ok());

  EXPECT_EQ(dc::read_parquet(path).type("pair"), "struct");
  const dc::Table table = dc::read_parquet(path, {.columns = {"name", "price"}, .dictionaries = {"name"}});
  EXPECT_EQ(table.names(), (Cells{"name", "price"}));
  EXPECT_EQ(table.column<dc::Decimal<2>>("price").words.to_vector(), (std::vector<std::int64_t>{150, -200, 3}));
  const dc::Strings names = table.column<std::string_view>("name");
  EXPECT_TRUE(names.parts().is_dictionary);
  EXPECT_EQ(names.to_vector(), (Cells{"x", "y", "x"}));
  EXPECT_THAT(error_of([&] { return dc::read_parquet(path, {.columns = {"cost"}}); }),
              HasSubstr("there is no column 'cost'; the columns are 'pair', 'price', 'name'"));
}

TEST_F(Files, ErrorsNameTheFile) {
  const auto names_file_and = [&](const char* cause) { return AllOf(HasSubstr(folder.string()), HasSubstr(cause)); };
  EXPECT_THAT(error_of([&] { return dc::read_parquet(path); }), names_file_and("No such file"));
  EXPECT_THAT(error_of([&] { return dc::read_csv(path); }), names_file_and("No such file"));
  EXPECT_THAT(error_of([&] { return dc::read_csv(folder); }), names_file_and("it is a folder"));
  EXPECT_THAT(error_of([&] { dc::write_csv(every_type(), path / "x"); }), names_file_and("folder does not exist"));
  EXPECT_THAT(error_of([&] { dc::write_csv(every_type(), folder); }), names_file_and("not a regular file"));
  dc::write_parquet(every_type(), path);
  fs::resize_file(path, fs::file_size(path) / 2);
  EXPECT_THAT(error_of([&] { return dc::read_parquet(path); }), names_file_and("corrupted"));
}

TEST_F(Files, RefusesACodeOutsideItsDictionary) {
  const dc::Table table({{"x", dc::Strings::dictionary(buffer({0, 1 << 30}), dc::Strings{"a"})}});
  EXPECT_THAT(error_of([&] { dc::write_parquet(table, path); }), HasSubstr("out of bounds"));
}

TEST_F(Files, AFailedWriteKeepsTheOldFile) {
  dc::write_csv(dc::Table({{"id", buffer({7})}}), path);
  // A time in an unknown zone fails only when it is formatted, after the header is written.
  ArrowSchema schema{};
  ArrowArray array{};
  dc::to_arrow(every_type().select({"time"}), &schema, &array);
  schema.children[0]->format = "tsu:No/Where";
  EXPECT_THAT(error_of([&] { dc::write_csv(dc::from_arrow(&schema, &array), path); }), HasSubstr("No/Where"));
  EXPECT_EQ(cells(dc::read_csv(path), "id"), Cells{"7"});
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Files, WritingKeepsALinkAndThePermissions) {
  dc::write_csv(every_type(), path);
  const fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, only_owner);
  fs::create_symlink(path, folder / "link");
  dc::write_csv(dc::Table({{"id", buffer({7})}}), folder / "link");
  EXPECT_EQ(dc::read_csv(path).names(), Cells{"id"});
  EXPECT_EQ(fs::status(path).permissions(), only_owner);
}

}  // namespace
