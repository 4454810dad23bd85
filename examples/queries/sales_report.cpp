// Prints a report on a CSV or Parquet file of sales, which has the columns of sales.csv.
#include <cstdio>
#include <dotcompute/files.hpp>
#include <dotcompute/query.hpp>

namespace {

using dc::column;
using Money = dc::Decimal<2>;
using Text = std::string_view;

dc::Table read(const std::filesystem::path& file) {
  if (file.extension() == ".parquet") return dc::read_parquet(file);
  return dc::read_csv(file, {.types = {{"price", dc::column_type<Money>}, {"discount", dc::column_type<Money>}}});
}

void print(const char* title, const dc::Table& table) { std::printf("%s\n%s\n", title, to_string(table).c_str()); }

void report(const dc::Table& table) {
  const auto sales =
      dc::from(dc::Device::open(), table.column<dc::Date>("day"), table.column<Text>("region"),
               table.column<Text>("product"), table.column<std::int64_t>("count"), table.column<Money>("price"),
               table.column<std::optional<Money>>("discount"))
          .select([](dc::Date day, Text region, Text product, std::int64_t count, Money price, auto discount) {
            return std::tuple(day, region, product, count, price * count * (1 - discount.value_or(0)));
          });
  const auto revenue = dc::sum(column<4>);

  print("Regions", sales.group_by(column<1>)
                       .aggregate(dc::count(), revenue)
                       .order_by(column<0>)
                       .to_table({"region", "sales", "revenue"}));
  print("Months", sales.group_by([](dc::Date day, auto...) { return dc::Date(day.year(), day.month(), 1); })
                      .aggregate(revenue, dc::max(column<4>))
                      .order_by(column<0>)
                      .to_table({"from", "revenue", "largest sale"}));
  print("Best products", sales.group_by(column<2>)
                             .aggregate(dc::sum(column<3>), revenue)
                             .order_by_descending(column<2>)
                             .then_by(column<0>)
                             .take(3)
                             .to_table({"product", "sold", "revenue"}));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FILE\n", argv[0]);
    return 2;
  }
  try {
    report(read(argv[1]));
  } catch (const dc::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
