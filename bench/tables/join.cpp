// The join questions of db-benchmark. Each result has every column of both sides. Its strings are categories, so we
// use their codes. "q4_strings" takes its key as text instead.
#include <dotcompute/files.hpp>
#include <dotcompute/query.hpp>
#include <numeric>

#include "workloads.hpp"

namespace bench {
namespace {

using dc::column;
using Text = std::string_view;

/// Gives a column of codes its strings again.
dc::AnyColumn named(const dc::Nullable<dc::Buffer<int>>& codes, const dc::Strings& like) {
  return dc::Nullable{dc::Strings::dictionary(codes.values, like.values()), codes.present};
}

struct Side {
  dc::Table table;

  [[nodiscard]] dc::Buffer<int> id(const char* name) const { return table.column<int>(name); }
  [[nodiscard]] dc::Strings text(const char* name) const { return table.column<Text>(name); }
  [[nodiscard]] dc::Buffer<int> codes(const char* name) const { return text(name).codes(); }
  [[nodiscard]] dc::Buffer<double> value() const { return table.column<double>(table.names().back()); }
};

struct Data {
  dc::Device device;
  Side x, small, medium, big;

  [[nodiscard]] auto left(const auto&... more) const {
    return dc::from(device, x.id("id1"), x.id("id2"), x.id("id3"), x.codes("id4"), x.codes("id5"), x.codes("id6"),
                    x.value(), more...);
  }

  /// `result` has the columns of `left`, then those of `right` but for its key.
  [[nodiscard]] dc::Table table(const dc::Table& result, const Side& right, const std::string& key) const {
    std::vector<dc::NamedColumn> columns;
    for (const Side* side : {&x, &right}) {
      for (const std::string& name : side->table.names()) {
        if (side == &right && name == key) continue;
        const std::string& at = result.columns()[columns.size()].name;
        const bool is_text = side->table[name].type() == dc::column_type<Text>;
        columns.push_back(
            {side == &right ? name + "_right" : name,
             is_text ? named(result.column<std::optional<int>>(at), side->text(name.c_str())) : result[at]});
      }
    }
    return dc::Table(std::move(columns));
  }
};

std::vector<std::string> numbers(int count) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

/// The right side's key comes first.
constexpr auto without_right_key = [](int a, int b, int c, int d, int e, int f, double v, auto, auto... right) {
  return std::tuple(a, b, c, d, e, f, v, right...);
};

dc::Table q1(const Data& d) {
  const auto right = dc::from(d.device, d.small.id("id1"), d.small.codes("id4"), d.small.value());
  return d.table(d.left().join(right, column<0>, column<0>, without_right_key).to_table(numbers(9)), d.small, "id1");
}

auto medium_by_id2(const Data& d) {
  return dc::from(d.device, d.medium.id("id2"), d.medium.id("id1"), d.medium.codes("id4"), d.medium.codes("id5"),
                  d.medium.value());
}

dc::Table q2(const Data& d) {
  return d.table(d.left().join(medium_by_id2(d), column<1>, column<0>, without_right_key).to_table(numbers(11)),
                 d.medium, "id2");
}

dc::Table q3(const Data& d) {
  const auto padded = [](int a, int b, int c, int e, int f, int g, double v, const auto& right) {
    const auto part = [&](auto pick) { return right ? std::optional(std::apply(pick, *right)) : std::nullopt; };
    return std::tuple(a, b, c, e, f, g, v, part(column<1>), part(column<2>), part(column<3>), part(column<4>));
  };
  return d.table(d.left().left_join(medium_by_id2(d), column<1>, column<0>, padded).to_table(numbers(11)), d.medium,
                 "id2");
}

auto medium_by_id5(const Data& d) {
  return dc::from(d.device, d.medium.text("id5"), d.medium.id("id1"), d.medium.id("id2"), d.medium.codes("id4"),
                  d.medium.value());
}

/// The two sides number their strings differently, so the right side first finds the left side's codes.
dc::Table q4(const Data& d) {
  const dc::Strings words = d.x.text("id5").values();
  std::vector<int> codes(words.size());
  std::iota(codes.begin(), codes.end(), 0);
  const auto right = medium_by_id5(d).join(
      dc::from(d.device, words, codes), column<0>, column<0>,
      [](Text, int a, int b, int c, double v, Text, int code) { return std::tuple(code, a, b, c, v); });
  return d.table(d.left().join(right, column<4>, column<0>, without_right_key).to_table(numbers(11)), d.medium, "id5");
}

dc::Table q4_strings(const Data& d) {
  const auto without_keys = [](int a, int b, int c, int e, int f, int g, double v, Text, Text, auto... rest) {
    return std::tuple(a, b, c, e, f, g, v, rest...);
  };
  return d.table(
      d.left(d.x.text("id5")).join(medium_by_id5(d), column<7>, column<0>, without_keys).to_table(numbers(11)),
      d.medium, "id5");
}

dc::Table q5(const Data& d) {
  const auto right = dc::from(d.device, d.big.id("id3"), d.big.id("id1"), d.big.id("id2"), d.big.codes("id4"),
                              d.big.codes("id5"), d.big.codes("id6"), d.big.value());
  return d.table(d.left().join(right, column<2>, column<0>, without_right_key).to_table(numbers(13)), d.big, "id3");
}

}  // namespace

std::vector<TableQuery> join(const dc::Device& device, const std::filesystem::path& folder) {
  const auto read = [&](const std::string& name, std::vector<std::string> categories) {
    return Side{dc::read_parquet(folder / (name + ".parquet"), {.dictionaries = std::move(categories)})};
  };
  const Data data{device, read("x", {"id4", "id5", "id6"}), read("small", {"id4"}), read("medium", {"id4", "id5"}),
                  read("big", {"id4", "id5", "id6"})};
  const auto on_data = [&](dc::Table (*query)(const Data&)) { return [=] { return query(data); }; };
  return {{"q1", on_data(q1)}, {"q2", on_data(q2)}, {"q3", on_data(q3)},
          {"q4", on_data(q4)}, {"q5", on_data(q5)}, {"q4_strings", on_data(q4_strings)}};
}

}  // namespace bench
