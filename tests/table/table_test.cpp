#include "samples.hpp"

namespace {

using namespace samples;
using testing::HasSubstr;

TEST(Table, SharesBuffers) {
  const auto ids = buffer({1, 2, 3, 4});
  const dc::Table table({{"id", ids}, {"name", dc::Strings{"a", "b", "c", "d"}}});
  EXPECT_EQ(table.names(), (Cells{"id", "name"}));
  EXPECT_EQ(table.column<int>("id").read().data(), ids.read().data());
  const dc::Table part = table.select({"name", "id"}).slice(1, 2);
  EXPECT_EQ(part.rows(), 2);
  EXPECT_EQ(part.column<std::optional<int>>("id").values.read().data(), ids.read().data() + 1);
  EXPECT_EQ(part.column<std::string_view>("name").to_vector(), (Cells{"b", "c"}));
}

TEST(Table, NamesItsTypes) {
  const dc::Table table = every_type();
  Cells types;
  for (const std::string& name : table.names()) types.push_back(table.type(name));
  EXPECT_EQ(types, (Cells{"int8", "uint64", "float64", "bool", "date", "decimal(2)", "timestamp(us)", "duration(ms)",
                          "string", "string"}));
  EXPECT_EQ(table.column<bool>("flag").bytes.to_vector(), std::vector<std::uint8_t>{0b101});
  EXPECT_EQ(table.column<dc::Decimal<2>>("price").words.to_vector(), (std::vector<std::int64_t>{125, -5, 100'000}));
  EXPECT_EQ(table.column<Microtime>("time").read()[2], Microtime());
}

TEST(Table, ConvertsTypesThatArrowLacks) {
  using namespace std::chrono;
  const dc::Table table({{"minutes", buffer({minutes(2)})},
                         {"day", buffer({sys_days(days(1))})},
                         {"hour", buffer<std::optional<sys_time<hours>>>({sys_time<hours>(hours(25))})},
                         {"brain", buffer<dc::bf16>({1.5F})}});
  EXPECT_EQ(table.column<seconds>("minutes").read()[0], seconds(120));
  EXPECT_EQ(table.column<dc::Date>("day").read()[0], dc::Date(1970, 1, 2));
  EXPECT_EQ(table.column<sys_seconds>("hour").read()[0], sys_seconds(hours(25)));
  EXPECT_EQ(table.column<float>("brain").read()[0], 1.5F);
}

TEST(Table, ReadsOnlyTheFirstWordOfEachDecimal) {
  const dc::Table table({{"two", dc::Decimals<1>{buffer<std::int64_t>({-5, 0, 7, 9}), 2}},
                         {"three", dc::Decimals<1>{buffer<std::int64_t>({-5, 1, 1, 7, 1, 1}), 3}}});
  EXPECT_EQ(cells(table, "two"), (Cells{"-0.5", "0.7"}));
  EXPECT_EQ(cells(table, "three"), (Cells{"-0.5", "0.7"}));
}

TEST(Table, CountsTheNullsOfASlice) {
  std::vector<std::optional<int>> values(40, 1);
  values[3] = values[17] = values[39] = std::nullopt;
  const dc::Table table({{"x", dc::Buffer(values)}});
  EXPECT_EQ(table["x"].null_count(), 3);
  EXPECT_EQ(table.slice(3, 36)["x"].null_count(), 2);
  EXPECT_EQ(table.slice(4, 13).column<int>("x").size(), 13);
}

TEST(Table, SaysWhatIsWrong) {
  const auto two = buffer({1, 2});
  EXPECT_THAT(error_of([&] { return dc::Table({{"a", two}, {"b", buffer({1})}}); }),
              HasSubstr("column 'b' has 1 rows but column 'a' has 2"));
  EXPECT_THAT(error_of([&] { return dc::Table({{"a", two}, {"a", two}}); }), HasSubstr("two columns are named 'a'"));
  EXPECT_THAT(error_of([&] { return dc::AnyColumn(dc::Nullable{two, {buffer<std::uint8_t>({1}), 0, 3}}); }),
              HasSubstr("2 values but 3 bits"));

  const dc::Table table = every_type().select({"price", "real"});
  EXPECT_EQ(error_of([&] { return table.column<int>("id"); }),
            "there is no column 'id'; the columns are 'price', 'real'");
  EXPECT_EQ(error_of([&] { return table.column<dc::Decimal<3>>("price"); }),
            "column 'price' has the type decimal(2), not decimal(3); ask for dc::Decimal<2>");
  EXPECT_EQ(error_of([&] { return table.column<double>("real"); }),
            "column 'real' is null in 1 of its 3 rows; ask for std::optional<double>");
  EXPECT_THROW((void)table.slice(2, 2), dc::Error);
}

TEST(Table, Prints) {
  EXPECT_EQ(to_string(every_type().select({"kind", "real", "time", "wait", "flag", "text"}), 2),
            "kind  real                        time     wait   flag  text\n"
            "grün   0.1  2024-02-29 12:00:00.000000  2.000 s   true\n"
            "red   null  1969-12-31 23:59:59.999999  0.000 s  false  null\n"
            "(1 more row)\n");
  EXPECT_EQ(cells(every_type(), "text")[2], "a \"long\" one,\\non two lines");
  EXPECT_EQ(to_string(dc::Table()), "(no columns)\n");
}

}  // namespace
