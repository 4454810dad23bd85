#include <fstream>

#include "dotcompute/files.hpp"
#include "folder.hpp"
#include "samples.hpp"

namespace {

using namespace samples;
using namespace std::string_literals;
using testing::HasSubstr;

class Csv : public InFolder {
 protected:
  dc::Table read(const std::string& text, const dc::CsvOptions& options = {}) {
    std::ofstream(path, std::ios::binary) << text;
    return dc::read_csv(path, options);
  }
  std::string error(const std::string& text, const dc::CsvOptions& options = {}) {
    return error_of([&] { return read(text, options); });
  }
  /// The type that these fields get, and then their values.
  Cells inferred(const Cells& fields) {
    std::string text = "id,x\n";
    for (const std::string& field : fields) text += "1," + field + "\n";
    const dc::Table table = read(text);
    Cells result = cells(table, "x");
    result.insert(result.begin(), table.type("x"));
    return result;
  }
};

TEST_F(Csv, ReadsFilesAsPeopleSaveThem) {
  const std::string clean = to_string(read("id,name\n1,Zoë\n2,\"a,;\"\"b\"\"\n\"\n"));
  EXPECT_EQ(clean, "id  name\n 1  Zoë\n 2  a,;\"b\"\\n\n");
  const std::string last = "\"a,;\"\"b\"\"\n\"";
  for (const std::string& text : {
           "\xEF\xBB\xBFid,name\r\n1,Zoë\r\n2," + last + "\r\n",
           "id,name\r1,Zoë\r2," + last,
           "\n\nid,name\n\n1,Zoë\n2," + last + "\n\n\n",
           "id , name,\n1,Zoë,\n2," + last + ",",
           "id;name\n1;Zoë\n2;" + last,
           "id\tname\n1\tZoë\n2\t" + last,
           "\"id\",\"name\"\n\"1\",\"Zoë\"\n\" 2 \"," + last,
       }) {
    EXPECT_EQ(to_string(read(text)), clean) << text;
  }
  EXPECT_EQ(cells(read("id,name\n1,5\" nail\n2,x\n"), "name"), (Cells{"5\" nail", "x"}));
  EXPECT_EQ(read("id,name").names(), (Cells{"id", "name"}));
}

TEST_F(Csv, InfersOnlyTypesThatLoseNothing) {
  EXPECT_EQ(inferred({"-1", "", "\"\"", "0"}), (Cells{"int64", "-1", "null", "null", "0"}));
  EXPECT_EQ(inferred({"18446744073709551615"}), (Cells{"uint64", "18446744073709551615"}));
  EXPECT_EQ(inferred({"1", ".5", "1e300", "-inf"}), (Cells{"float64", "1", "0.5", "1e+300", "-inf"}));
  EXPECT_EQ(inferred({"TRUE", "false"}), (Cells{"bool", "true", "false"}));
  EXPECT_EQ(inferred({"2024-02-29"}), (Cells{"date", "2024-02-29"}));
  EXPECT_EQ(inferred({"2024-02-29T12:00:00+01:00"}), (Cells{"timestamp(us)", "2024-02-29 11:00:00.000000"}));
  EXPECT_EQ(inferred({"2024-02-29 12:00:00.123456789"}), (Cells{"timestamp(ns)", "2024-02-29 12:00:00.123456789"}));
  EXPECT_EQ(inferred({"NA", "", "\"\""}), (Cells{"string", "NA", "null", ""}));
  for (const char* text : {"01234", "+4930123", "0x10", "123456789012345678901", "9007199254740993", "12E999", "NA"}) {
    EXPECT_EQ(inferred({"0.5", text}), (Cells{"string", "0.5", text}));
  }
  const dc::Table european = read("a;b;c\n1.234;1.234;1,5\n999;0.5;2\n");
  EXPECT_EQ((Cells{european.type("a"), european.type("b"), european.type("c")}),
            (Cells{"string", "float64", "string"}));
  EXPECT_EQ(inferred({"2023-02-29"}), (Cells{"string", "2023-02-29"}));
  EXPECT_EQ(inferred({"01/02/2024"}), (Cells{"string", "01/02/2024"}));
}

TEST_F(Csv, SeesATypeChangeInTheLastBlock) {
  std::string text = "a,b,padding\n";
  while (text.size() < 17 << 20) text += "1,2," + std::string(1000, '.') + "\n";
  const dc::Table table = read(text + "1.5,x,\n");
  EXPECT_EQ(table.column<double>("a").read().back(), 1.5);
  EXPECT_EQ(table.column<std::string_view>("b").to_vector().front(), "2");
}

TEST_F(Csv, TakesOptions) {
  const dc::Table table = read("Prices, 2024\r\n007:1.5:NA\r\n8:2:3\r\n",
                               {.columns = {"f2", "f1", "f0"},
                                .separator = ':',
                                .header = false,
                                .skip_lines = 1,
                                .types = {{"f0", dc::column_type<int>}, {"f1", dc::column_type<dc::Decimal<2>>}},
                                .nulls = {"NA"}});
  EXPECT_EQ(to_string(table), "  f2    f1  f0\nnull  1.50   7\n   3  2.00   8\n");
  EXPECT_EQ(cells(read("x\n1\n\n2\n", {.blank_lines = dc::BlankLines::null}), "x"), (Cells{"1", "null", "2"}));
  EXPECT_EQ(cells(read("x\n1\n\n2\n", {.blank_lines = dc::BlankLines::skip}), "x"), (Cells{"1", "2"}));
}

TEST_F(Csv, RefusesAValueThatItsTypeCannotHold) {
  const auto refusal = [&](const std::string& field, dc::ColumnType type) {
    return error("x\n" + field, {.types = {{"x", type}}});
  };
  EXPECT_THAT(refusal("300", dc::column_type<std::int8_t>),
              testing::AllOf(HasSubstr("column 'x'"), HasSubstr("'300'")));
  for (const char* field : {"1.255", "123456789012345678", "18446744073709551617.00", "1e30"}) {
    EXPECT_THAT(refusal(field, dc::column_type<dc::Decimal<2>>), HasSubstr("column 'x'")) << field;
  }
}

TEST_F(Csv, NamesTheCause) {
  EXPECT_THAT(error(""), HasSubstr("no lines"));
  EXPECT_THAT(error("\xFF\xFEx\0\n\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(error("x\0\n\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(error("name\nZo\xEB\n"), HasSubstr("not UTF-8"));
  EXPECT_THAT(error("1,5;2,5\n"), HasSubstr("both ',' and ';'"));
  EXPECT_THAT(error("a,b\n1,2,3\n"), HasSubstr("Expected 2 columns, got 3: 1,2,3"));
  EXPECT_THAT(error("a,b\n1,\"x\n2,y\n"), HasSubstr("never closed"));
  EXPECT_THAT(error("a,b\n1,\"x\n2,\"y\"\n"), HasSubstr("column 'b' that runs over a line end is in row 1"));
  EXPECT_THAT(error("Title,\na,b\n"), HasSubstr("column 2 has no name"));
  EXPECT_THAT(error("Title\na;b\n1;2\n"), HasSubstr("'skip_lines'"));
  EXPECT_THAT(error("a,a\n1,2\n"), HasSubstr("two columns are named 'a'"));
  EXPECT_THAT(error("x\n1\n\n2\n"), HasSubstr("'blank_lines'"));
  EXPECT_THAT(error("a\n1\n", {.types = {{"b", dc::column_type<int>}}}), HasSubstr("there is no column 'b'"));
}

}  // namespace
