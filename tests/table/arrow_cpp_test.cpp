// The C interfaces, against Arrow C++.
#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>

#include "dotcompute/arrow.hpp"
#include "samples.hpp"

namespace {

using namespace samples;
using testing::HasSubstr;
using Array = std::shared_ptr<arrow::Array>;
using Type = std::shared_ptr<arrow::DataType>;

Array array_of(const Type& type, const char* json) { return *arrow::json::ArrayFromJSONString(type, json); }

Array dictionary_of(const Type& index, const char* codes, const Array& values) {
  return *arrow::DictionaryArray::FromArrays(array_of(index, codes), values);
}

/// Each chunk is a batch of the column "x".
ArrowArrayStream stream_of(const arrow::ArrayVector& chunks) {
  const auto column = std::make_shared<arrow::ChunkedArray>(chunks);
  const auto table = arrow::Table::Make(arrow::schema({arrow::field("x", column->type())}), {column});
  ArrowArrayStream stream{};
  EXPECT_TRUE(arrow::ExportRecordBatchReader(std::make_shared<arrow::TableBatchReader>(table), &stream).ok());
  return stream;
}

dc::Table imported(const arrow::ArrayVector& chunks) {
  ArrowArrayStream stream = stream_of(chunks);
  return dc::from_arrow(&stream);
}

std::shared_ptr<arrow::RecordBatch> exported(const dc::Table& table) {
  ArrowSchema schema{};
  ArrowArray array{};
  dc::to_arrow(table, &schema, &array);
  auto batch = *arrow::ImportRecordBatch(&array, &schema);
  EXPECT_EQ(batch->ValidateFull().ToString(), "OK");
  return batch;
}

arrow::ArrayVector shared_layouts() {
  constexpr const char* counts = "[1, null, 3, 4, 5, 6, 7, 8, null, 10]";
  constexpr const char* texts = R"(["a", null, "", "more than twelve bytes", "e", "f", "g", "h", null, ""])";
  constexpr const char* prices = R"(["1.25", null, "-3.00", "0.01", "5.00", "6.00", "7.00", "8.00", null, "0.00"])";
  arrow::ArrayVector arrays{
      array_of(arrow::boolean(), "[true, null, false, true, true, false, false, true, null, true]"),
      array_of(arrow::decimal64(9, 2), prices), array_of(arrow::decimal128(30, 2), prices),
      dictionary_of(arrow::int32(), "[0, null, 3, 3, 0, 2, 2, 0, null, 1]",
                    array_of(arrow::utf8(), R"(["a", "b", "", "d"])"))};
  for (const Type& type :
       {arrow::int8(), arrow::uint16(), arrow::int64(), arrow::float16(), arrow::float32(), arrow::date32(),
        arrow::timestamp(arrow::TimeUnit::NANO, "Europe/Paris"), arrow::timestamp(arrow::TimeUnit::SECOND),
        arrow::duration(arrow::TimeUnit::MILLI), arrow::time64(arrow::TimeUnit::MICRO)}) {
    arrays.push_back(array_of(type, counts));
  }
  for (const Type& type : {arrow::utf8(), arrow::large_utf8(), arrow::utf8_view(), arrow::binary(),
                           arrow::large_binary(), arrow::binary_view()}) {
    arrays.push_back(array_of(type, texts));
  }
  return arrays;
}

TEST(ArrowCpp, RoundTripsShareTheBuffers) {
  for (const Array& array : shared_layouts()) {
    SCOPED_TRACE(array->type()->ToString());
    const auto& before = array->data()->buffers;
    const auto back = exported(imported({array}))->column(0);
    ASSERT_EQ(back->data()->buffers.size(), before.size());
    for (std::size_t i = 0; i < before.size(); ++i) EXPECT_EQ(back->data()->buffers[i]->data(), before[i]->data());
  }
}

TEST(ArrowCpp, SlicesOfEitherSideRoundTrip) {
  for (const Array& array : shared_layouts()) {
    for (int offset = 0; offset < array->length(); ++offset) {
      SCOPED_TRACE(array->type()->ToString() + " from " + std::to_string(offset));
      const Array expected = array->Slice(offset);
      EXPECT_TRUE(exported(imported({expected}))->column(0)->Equals(expected));
      EXPECT_TRUE(exported(imported({array}).slice(offset, expected->length()))->column(0)->Equals(expected));
    }
  }
}

TEST(ArrowCpp, JoinsBatches) {
  for (const Array& array : shared_layouts()) {
    const dc::Table joined = imported({array->Slice(0, 3), array->Slice(3, 0), array->Slice(3, 4), array->Slice(7)});
    EXPECT_EQ(to_string(joined), to_string(imported({array}))) << array->type()->ToString();
    EXPECT_EQ(exported(joined)->num_rows(), array->length());
    EXPECT_EQ(imported({array->Slice(0, 0)}).type("x"), joined.type("x"));
  }
}

TEST(ArrowCpp, ReaderBorrowsEachBatch) {
  const arrow::ArrayVector chunks{array_of(arrow::int32(), "[1, 2]"), array_of(arrow::int32(), "[3]")};
  ArrowArrayStream stream = stream_of(chunks);
  dc::ArrowReader reader(&stream);
  for (const Array& chunk : chunks) {
    EXPECT_EQ(reader.next().value().column<int>("x").read().data(), chunk->data()->GetValues<int>(1));
  }
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(reader.rest().names(), Cells{"x"});
}

TEST(ArrowCpp, ConvertsOtherLayouts) {
  const auto x = [](const Array& array) { return cells(imported({array}), "x"); };
  const char* codes = "[2, null, 1, 0]";
  EXPECT_EQ(x(dictionary_of(arrow::int8(), codes, array_of(arrow::utf8(), R"(["a", null, "c"])"))),
            (Cells{"c", "null", "null", "a"}));
  EXPECT_EQ(x(dictionary_of(arrow::uint64(), codes, array_of(arrow::float64(), "[0.5, null, 2.5]"))),
            (Cells{"2.5", "null", "null", "0.5"}));
  EXPECT_EQ(x(dictionary_of(arrow::int16(), codes, array_of(arrow::boolean(), "[true, false, true]"))),
            (Cells{"true", "null", "false", "true"}));
  EXPECT_EQ(x(array_of(arrow::decimal32(5, 2), R"(["-1.25", null])")), (Cells{"-1.25", "null"}));
  EXPECT_EQ(x(array_of(arrow::date64(), "[-86400000, null]")), (Cells{"1969-12-31", "null"}));
  EXPECT_EQ(x(array_of(arrow::time32(arrow::TimeUnit::SECOND), "[61]")), Cells{"61 s"});
  EXPECT_EQ(x(array_of(arrow::null(), "[null, null]")), (Cells{"null", "null"}));
}

TEST(ArrowCpp, JoinsTheDataBuffersOfViews) {
  arrow::StringViewBuilder builder;
  builder.SetBlockSize(64);
  Cells texts;
  for (char c = 'a'; c <= 'z'; ++c) ASSERT_TRUE(builder.Append(texts.emplace_back(c - 'a' + 1, c)).ok());
  const Array array = *builder.Finish();
  ASSERT_GT(array->data()->buffers.size(), 3);
  EXPECT_EQ(imported({array}).column<std::string_view>("x").to_vector(), texts);
}

TEST(ArrowCpp, ATypeThatWeLackSpoilsOnlyItsColumn) {
  const dc::Table lists = imported({array_of(arrow::list(arrow::int32()), "[[1], []]")});
  const dc::Table table({{"list", lists["x"]}, {"id", buffer({1, 2})}});
  EXPECT_EQ(to_string(table.slice(1, 1)), "list  id\n   ?   2\n");
  EXPECT_THAT(error_of([&] { return table.column<int>("list"); }), HasSubstr("column 'list' has the type list"));
  EXPECT_THAT(error_of([&] { return exported(table); }), HasSubstr("leave it out with select"));
}

TEST(ArrowCpp, AcceptsOurOwnColumns) {
  EXPECT_EQ(exported(every_type())->num_columns(), 10);
  EXPECT_EQ(exported(every_type().slice(3, 0))->num_rows(), 0);
  const dc::Strings shifted(
      {.index = buffer<std::uint32_t>({1000, 1002}), .bytes = buffer({'h', 'i'}), .origin = 1000});
  const auto batch = exported(dc::Table({{"a", shifted}, {"b", buffer({dc::Decimal<0>(INT64_MIN)})}}));
  EXPECT_TRUE(batch->column(0)->Equals(array_of(arrow::utf8(), R"(["hi"])")));
  EXPECT_TRUE(batch->column(1)->Equals(array_of(arrow::decimal128(38, 0), R"(["-9223372036854775808"])")));
}

}  // namespace
