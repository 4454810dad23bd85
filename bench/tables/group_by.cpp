// The group-by questions of db-benchmark, but for the sixth, which needs a median. Its strings are categories, so we
// group by their codes. The queries whose names end in "_strings" take them as plain text instead.
#include <dotcompute/files.hpp>
#include <dotcompute/query.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

using dc::column;
using Text = std::string_view;

/// A dictionary's codes as a key, or plain strings as they are.
struct Codes {
  static dc::Buffer<int> key(const dc::Strings& strings) { return strings.codes(); }
  static dc::Strings text(const dc::Buffer<int>& keys, const dc::Strings& strings) {
    return dc::Strings::dictionary(keys, strings.values());
  }
};
struct Plain {
  static dc::Strings key(const dc::Strings& strings) { return strings; }
  static dc::Strings text(const dc::Strings& keys, const dc::Strings& /*strings*/) { return keys; }
};

struct Data {
  Data(dc::Device on, const dc::Table& table)
      : device(std::move(on)),
        id1(table.column<Text>("id1")),
        id2(table.column<Text>("id2")),
        id3(table.column<Text>("id3")),
        id4(table.column<int>("id4")),
        id5(table.column<int>("id5")),
        id6(table.column<int>("id6")),
        v1(table.column<int>("v1")),
        v2(table.column<int>("v2")),
        v3(table.column<double>("v3")) {}

  dc::Device device;
  dc::Strings id1, id2, id3;
  dc::Buffer<int> id4, id5, id6, v1, v2;
  dc::Buffer<double> v3;
};

constexpr auto first_two = [](auto a, auto b, auto...) { return std::pair(a, b); };
constexpr auto spread_key = [](auto key, auto... rest) { return std::tuple_cat(key, std::tuple(rest...)); };

template <class As>
dc::Table q1(const Data& d) {
  const auto [id1, v1] =
      dc::from(d.device, As::key(d.id1), d.v1).group_by(column<0>).aggregate(dc::sum(column<1>)).to_buffers();
  return {{"id1", As::text(id1, d.id1)}, {"v1", v1}};
}

template <class As>
dc::Table q2(const Data& d) {
  const auto [id1, id2, v1] = dc::from(d.device, As::key(d.id1), As::key(d.id2), d.v1)
                                  .group_by(first_two)
                                  .aggregate(dc::sum(column<2>))
                                  .select(spread_key)
                                  .to_buffers();
  return {{"id1", As::text(id1, d.id1)}, {"id2", As::text(id2, d.id2)}, {"v1", v1}};
}

template <class As>
dc::Table q3(const Data& d) {
  const auto [id3, v1, v3] = dc::from(d.device, As::key(d.id3), d.v1, d.v3)
                                 .group_by(column<0>)
                                 .aggregate(dc::sum(column<1>), dc::mean(column<2>))
                                 .to_buffers();
  return {{"id3", As::text(id3, d.id3)}, {"v1", v1}, {"v3", v3}};
}

dc::Table q4(const Data& d) {
  return dc::from(d.device, d.id4, d.v1, d.v2, d.v3)
      .group_by(column<0>)
      .aggregate(dc::mean(column<1>), dc::mean(column<2>), dc::mean(column<3>))
      .to_table({"id4", "v1", "v2", "v3"});
}

dc::Table q5(const Data& d) {
  return dc::from(d.device, d.id6, d.v1, d.v2, d.v3)
      .group_by(column<0>)
      .aggregate(dc::sum(column<1>), dc::sum(column<2>), dc::sum(column<3>))
      .to_table({"id6", "v1", "v2", "v3"});
}

dc::Table q7(const Data& d) {
  const auto [id3, range] = dc::from(d.device, d.id3.codes(), d.v1, d.v2)
                                .group_by(column<0>)
                                .aggregate(dc::max(column<1>), dc::min(column<2>))
                                .select([](int id, int most, int least) { return std::tuple(id, most - least); })
                                .to_buffers();
  return {{"id3", Codes::text(id3, d.id3)}, {"range_v1_v2", range}};
}

dc::Table q8(const Data& d) {
  using Two = std::array<double, 2>;
  constexpr double none = -std::numeric_limits<double>::infinity();
  const auto largest_two = [](Two a, Two b) {
    return Two{std::max(a[0], b[0]), std::max({std::min(a[0], b[0]), a[1], b[1]})};
  };
  const auto always = [](auto...) { return true; };
  return dc::from(d.device, d.id6, d.v3)
      .group_by(column<0>)
      .aggregate(dc::reduce([](int, double v) { return Two{v, none}; }, Two{none, none}, largest_two))
      .join(dc::iota(d.device, 2), always, always, [](int id, Two two, auto i) { return std::tuple(id, two[i]); })
      .where([](int, double v) { return v != none; })
      .to_table({"id6", "largest2_v3"});
}

dc::Table q9(const Data& d) {
  const auto [id2, id4, r2] =
      dc::from(d.device, d.id2.codes(), d.id4, d.v1, d.v2)
          .select([](int a, int b, std::int64_t x, std::int64_t y) {
            return std::tuple(std::pair(a, b), x, y, x * x, y * y, x * y);
          })
          .group_by(column<0>)
          .aggregate(dc::count(), dc::sum(column<1>), dc::sum(column<2>), dc::sum(column<3>), dc::sum(column<4>),
                     dc::sum(column<5>))
          .select([](auto key, double n, double x, double y, double xx, double yy, double xy) {
            const double covariance = (n * xy) - (x * y);
            return std::tuple(key.first, key.second,
                              covariance * covariance / ((n * xx) - (x * x)) / ((n * yy) - (y * y)));
          })
          .to_buffers();
  return {{"id2", Codes::text(id2, d.id2)}, {"id4", id4}, {"r2", r2}};
}

template <class As>
dc::Table q10(const Data& d) {
  const auto [id1, id2, id3, id4, id5, id6, v3, count] =
      dc::from(d.device, d.v3, As::key(d.id1), As::key(d.id2), As::key(d.id3), d.id4, d.id5, d.id6)
          .group_by([](double, auto... ids) { return std::tuple(ids...); })
          .aggregate(dc::sum(column<0>), dc::count())
          .select(spread_key)
          .to_buffers();
  return {{"id1", As::text(id1, d.id1)},
          {"id2", As::text(id2, d.id2)},
          {"id3", As::text(id3, d.id3)},
          {"id4", id4},
          {"id5", id5},
          {"id6", id6},
          {"v3", v3},
          {"count", count}};
}

}  // namespace

std::vector<TableQuery> group_by(const dc::Device& device, const std::filesystem::path& folder) {
  const Data coded(device, dc::read_parquet(folder / "x.parquet", {.dictionaries = {"id1", "id2", "id3"}}));
  const Data plain(device, dc::read_parquet(folder / "x.parquet"));
  const auto on = [](const Data& data, dc::Table (*query)(const Data&)) { return [=] { return query(data); }; };
  return {{"q1", on(coded, q1<Codes>)},
          {"q2", on(coded, q2<Codes>)},
          {"q3", on(coded, q3<Codes>)},
          {"q4", on(coded, q4)},
          {"q5", on(coded, q5)},
          {"q7", on(coded, q7)},
          {"q8", on(coded, q8)},
          {"q9", on(coded, q9)},
          {"q10", on(coded, q10<Codes>)},
          {"q1_strings", on(plain, q1<Plain>)},
          {"q2_strings", on(plain, q2<Plain>)},
          {"q3_strings", on(plain, q3<Plain>)},
          {"q10_strings", on(plain, q10<Plain>)}};
}

}  // namespace bench
