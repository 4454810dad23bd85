// The C interfaces, against structs that the tests fill in.
#include "dotcompute/arrow.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "dotcompute/borrow.hpp"
#include "samples.hpp"

namespace {

using namespace samples;
using testing::HasSubstr;

template <class Struct>
void count_release(Struct* released) {
  ++*static_cast<int*>(released->private_data);
  released->release = nullptr;
}

/// A record batch of one column, "x".
struct Batch {
  Batch(const char* format, std::int64_t rows, std::vector<const void*> data) : buffers(std::move(data)) {
    field.format = format;
    field.name = "x";
    column.length = rows;
    column.null_count = -1;
    column.n_buffers = std::ssize(buffers);
    column.buffers = buffers.data();
    schema = {"+s", "", nullptr, 0, 1, &fields, nullptr, count_release, &schema_releases};
    array = {rows, 0, 0, 1, 1, &no_nulls, &columns, nullptr, count_release, &array_releases};
  }
  dc::Table import() { return dc::from_arrow(&schema, &array); }

  std::vector<const void*> buffers;
  ArrowSchema field{}, schema{}, *fields = &field;
  ArrowArray column{}, array{}, *columns = &column;
  const void* no_nulls = nullptr;
  int schema_releases = 0, array_releases = 0;
};

constexpr std::array numbers{10, 11, 12, 13, 14, 15};

TEST(Import, BorrowsUntilTheLastColumnGoes) {
  Batch batch("i", 6, {nullptr, numbers.data()});
  dc::Buffer<int> x = batch.import().column<int>("x");
  EXPECT_EQ(batch.array.release, nullptr);
  EXPECT_EQ(x.read().data(), numbers.data());
  EXPECT_EQ(batch.schema_releases, 1);
  EXPECT_EQ(batch.array_releases, 0);
  x = {};
  EXPECT_EQ(batch.array_releases, 1);
  EXPECT_THAT(error_of([&] { return batch.import(); }), HasSubstr("was released or moved"));
}

TEST(Import, AddsBothOffsetsAndBothNulls) {
  const std::uint8_t present = 0b101111;
  const std::uint8_t row_present = 0b0110;
  Batch batch("i", 3, {&present, numbers.data()});
  batch.column.offset = 2;
  batch.column.length = 4;
  batch.array.offset = 1;
  batch.array.null_count = 1;
  batch.no_nulls = &row_present;
  EXPECT_EQ(cells(batch.import(), "x"), (Cells{"13", "null", "null"}));
}

TEST(Import, CopiesAMisalignedBuffer) {
  alignas(int) std::array<char, sizeof(numbers) + 1> bytes{};
  std::memcpy(&bytes[1], numbers.data(), sizeof(numbers));
  Batch batch("i", 2, {nullptr, &bytes[1]});
  const dc::Table table = batch.import();
  EXPECT_EQ(batch.array_releases, 1);
  EXPECT_EQ(cells(table, "x"), (Cells{"10", "11"}));
}

TEST(Import, RefusesADecimalThatWouldBeTruncated) {
  const std::array<std::int64_t, 8> words{-5, -1, 99, 99, 7, 0, -1, 0};
  const std::uint8_t present = 0b1101;
  Batch batch("d:38,1", 4, {&present, words.data()});
  const dc::Table table = batch.import();
  using Value = std::optional<dc::Decimal<1>>;
  EXPECT_THAT(error_of([&] { return table.column<Value>("x"); }), HasSubstr("row 3 that does not fit in 64 bits"));
  EXPECT_EQ(table.slice(0, 3).column<Value>("x").values.stride, 2);
  EXPECT_EQ(cells(table, "x"), (Cells{"-0.5", "null", "0.7", "?"}));
}

TEST(Import, ReleasesWhatItRefuses) {
  Batch batch("i", 2, {nullptr, nullptr});
  EXPECT_EQ(error_of([&] { return batch.import(); }), "from_arrow: column 'x': its array lacks buffer 1");
  EXPECT_EQ(batch.schema_releases, 1);
  EXPECT_EQ(batch.array_releases, 1);

  Batch too_short("i", 2, {nullptr, numbers.data()});
  too_short.array.offset = 1;
  EXPECT_THAT(error_of([&] { return too_short.import(); }), HasSubstr("has 2 rows at offset 0, and 3 are needed"));
}

TEST(Import, ReportsAStreamThatFails) {
  int releases = 0;
  ArrowArrayStream stream{[](ArrowArrayStream*, ArrowSchema*) { return EIO; }, nullptr,
                          [](ArrowArrayStream*) { return "the disk is gone"; }, count_release, &releases};
  EXPECT_EQ(error_of([&] { return dc::from_arrow(&stream); }), "from_arrow: the stream failed: the disk is gone");
  EXPECT_EQ(releases, 1);
}

TEST(Export, KeepsAMovedColumnAlive) {
  auto owner = std::make_shared<int>();
  ArrowSchema schema{};
  ArrowArray array{};
  dc::to_arrow(dc::Table({{"x", dc::borrow<int>(numbers, owner)}}), &schema, &array);
  schema.release(&schema);
  ArrowArray column = *array.children[0];
  array.children[0]->release = nullptr;
  array.release(&array);
  EXPECT_EQ(array.release, nullptr);
  EXPECT_EQ(column.buffers[1], numbers.data());
  EXPECT_EQ(owner.use_count(), 2);
  column.release(&column);
  EXPECT_EQ(owner.use_count(), 1);
}

TEST(Export, EverySliceComesBack) {
  for (std::size_t offset = 0; offset <= 3; ++offset) {
    const dc::Table table = every_type().slice(offset, 3 - offset);
    ArrowArrayStream stream{};
    dc::to_arrow(table, &stream);
    EXPECT_EQ(to_string(dc::from_arrow(&stream)), to_string(table));
  }
}

TEST(Export, SharesAHeapOfSeveralBuffers) {
  using dc::detail::Text;
  constexpr std::string_view text = "across the end of buffer 0";
  const std::size_t end = std::size_t{1} << Text::buffer_bits;
  const auto heap = dc::detail::unfilled<char>(end + 100);
  heap.slice(end - 5, text.size()).copy_from(text);
  heap.slice(end + 50, text.size()).copy_from(text);
  const auto views = buffer({Text::of_long(text, end - 5), Text::of_long(text, end + 50)});
  const dc::Strings strings(
      {.layout = dc::Strings::Layout::views, .index = dc::detail::reinterpret<std::uint32_t>(views), .bytes = heap});
  ArrowSchema schema{};
  ArrowArray array{};
  dc::to_arrow(dc::Table({{"x", strings}}), &schema, &array);
  EXPECT_EQ(array.children[0]->n_buffers, 5);
  const dc::Strings back = dc::from_arrow(&schema, &array).column<std::string_view>("x");
  EXPECT_EQ(back.parts().bytes.read().data(), heap.read().data());
  EXPECT_THAT(back.to_vector(), testing::ElementsAre(text, text));
}

}  // namespace
