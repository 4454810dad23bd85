// Seven queries of TPC-H, with its validation parameters. Each joins in the order that is written.
#include <dotcompute/files.hpp>
#include <dotcompute/query.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

using dc::column;
using dc::Date;
using Key = std::int64_t;
using Money = dc::Decimal<2>;
using Text = std::string_view;

struct Tables {
  dc::Device device;
  dc::Table lineitem, orders, customer, part, supplier, nation, region;

  template <class... T>
  [[nodiscard]] auto scan(const dc::Table& table, std::conditional_t<true, const char*, T>... names) const {
    return dc::from(device, table.column<T>(names)...);
  }
};

constexpr auto discounted(Money price, Money discount) { return price * (1 - discount); }

dc::Table q1(const Tables& t) {
  return t
      .scan<Date, Text, Text, Money, Money, Money, Money>(t.lineitem, "l_shipdate", "l_returnflag", "l_linestatus",
                                                          "l_quantity", "l_extendedprice", "l_discount", "l_tax")
      .where([](Date shipped, auto...) { return shipped <= Date(1998, 9, 2); })
      .select([](Date, Text flag, Text status, Money quantity, Money price, Money discount, Money tax) {
        const auto net = discounted(price, discount);
        return std::tuple(std::pair(flag, status), quantity, price, net, net * (1 + tax), discount);
      })
      .group_by(column<0>)
      .aggregate(dc::sum(column<1>), dc::sum(column<2>), dc::sum(column<3>), dc::sum(column<4>), dc::mean(column<1>),
                 dc::mean(column<2>), dc::mean(column<5>), dc::count())
      .order_by(column<0>)
      .select([](auto key, auto... rest) { return std::tuple(key.first, key.second, rest...); })
      .to_table({"l_returnflag", "l_linestatus", "sum_qty", "sum_base_price", "sum_disc_price", "sum_charge", "avg_qty",
                 "avg_price", "avg_disc", "count_order"});
}

dc::Table q3(const Tables& t) {
  static constexpr Date day(1995, 3, 15);
  const auto builders = t.scan<Key, Text>(t.customer, "c_custkey", "c_mktsegment").where([](Key, Text segment) {
    return segment == "BUILDING";
  });
  const auto orders =
      t.scan<Key, Date, int, Key>(t.orders, "o_orderkey", "o_orderdate", "o_shippriority", "o_custkey")
          .where([](Key, Date ordered, auto...) { return ordered < day; })
          .join(builders.select(column<0>), column<3>, column<0>,
                [](Key key, Date ordered, int priority, auto...) { return std::tuple(key, ordered, priority); });
  return t.scan<Key, Date, Money, Money>(t.lineitem, "l_orderkey", "l_shipdate", "l_extendedprice", "l_discount")
      .where([](Key, Date shipped, auto...) { return shipped > day; })
      .join(orders, column<0>, column<0>,
            [](Key key, Date, Money price, Money discount, Key, Date ordered, int priority) {
              return std::tuple(std::tuple(key, ordered, priority), discounted(price, discount));
            })
      .group_by(column<0>)
      .aggregate(dc::sum(column<1>))
      .select([](auto key, auto revenue) { return std::tuple(get<0>(key), revenue, get<1>(key), get<2>(key)); })
      .order_by_descending(column<1>)
      .then_by(column<2>)
      .take(10)
      .to_table({"l_orderkey", "revenue", "o_orderdate", "o_shippriority"});
}

dc::Table q5(const Tables& t) {
  const auto asia =
      t.scan<Key, Text>(t.region, "r_regionkey", "r_name").where([](Key, Text name) { return name == "ASIA"; });
  const auto nations =
      t.scan<Key, Text, Key>(t.nation, "n_nationkey", "n_name", "n_regionkey").semi_join(asia, column<2>, column<0>);
  const auto customers =
      t.scan<Key, Key>(t.customer, "c_custkey", "c_nationkey").semi_join(nations, column<1>, column<0>);
  const auto orders =
      t.scan<Key, Date, Key>(t.orders, "o_orderkey", "o_orderdate", "o_custkey")
          .where([](Key, Date ordered, Key) { return ordered >= Date(1994, 1, 1) && ordered < Date(1995, 1, 1); })
          .join(customers, column<2>, column<0>,
                [](Key key, Date, Key, Key, Key nation) { return std::tuple(key, nation); });
  const auto both = [](Key supplier, Key nation, auto...) { return std::pair(supplier, nation); };
  return t.scan<Key, Key, Money, Money>(t.lineitem, "l_orderkey", "l_suppkey", "l_extendedprice", "l_discount")
      .join(orders, column<0>, column<0>,
            [](Key, Key supplier, Money price, Money discount, Key, Key nation) {
              return std::tuple(supplier, nation, price, discount);
            })
      .semi_join(t.scan<Key, Key>(t.supplier, "s_suppkey", "s_nationkey"), both, both)
      .join(nations, column<1>, column<0>,
            [](Key, Key, Money price, Money discount, Key, Text name, Key) {
              return std::tuple(name, discounted(price, discount));
            })
      .group_by(column<0>)
      .aggregate(dc::sum(column<1>))
      .order_by_descending(column<1>)
      .to_table({"n_name", "revenue"});
}

template <class T>
dc::Table one_value(const char* name, T value) {
  return {{name, dc::Buffer(std::array{value})}};
}

dc::Table q6(const Tables& t) {
  return one_value("revenue", t.scan<Date, Money, Money, Money>(t.lineitem, "l_shipdate", "l_discount", "l_quantity",
                                                                "l_extendedprice")
                                  .where([](Date shipped, Money discount, Money quantity, Money) {
                                    return shipped >= Date(1994, 1, 1) && shipped < Date(1995, 1, 1) &&
                                           discount >= Money(0.05) && discount <= Money(0.07) && quantity < 24;
                                  })
                                  .select([](Date, Money discount, Money, Money price) { return price * discount; })
                                  .sum());
}

dc::Table q12(const Tables& t) {
  const auto late = t.scan<Date, Date, Date, Text, Key>(t.lineitem, "l_receiptdate", "l_commitdate", "l_shipdate",
                                                        "l_shipmode", "l_orderkey")
                        .where([](Date received, Date promised, Date shipped, auto...) {
                          return received >= Date(1994, 1, 1) && received < Date(1995, 1, 1) && promised < received &&
                                 shipped < promised;
                        })
                        .where([](Date, Date, Date, Text mode, Key) { return mode == "MAIL" || mode == "SHIP"; })
                        .select([](Date, Date, Date, Text mode, Key key) { return std::tuple(key, mode); });
  return t.scan<Key, Text>(t.orders, "o_orderkey", "o_orderpriority")
      .join(late, column<0>, column<0>,
            [](Key, Text priority, Key, Text mode) {
              return std::tuple(mode, priority == "1-URGENT" || priority == "2-HIGH");
            })
      .group_by(column<0>)
      .aggregate(dc::count(column<1>), dc::count([](Text, bool is_high) { return !is_high; }))
      .order_by(column<0>)
      .to_table({"l_shipmode", "high_line_count", "low_line_count"});
}

dc::Table q14(const Tables& t) {
  using Revenue = dc::Decimal<4>;
  const auto [promoted, all] =
      t.scan<Date, Key, Money, Money>(t.lineitem, "l_shipdate", "l_partkey", "l_extendedprice", "l_discount")
          .where([](Date shipped, auto...) { return shipped >= Date(1995, 9, 1) && shipped < Date(1995, 10, 1); })
          .join(t.scan<Key, Text>(t.part, "p_partkey", "p_type"), column<1>, column<0>,
                [](Date, Key, Money price, Money discount, Key, Text type) {
                  const Revenue revenue = discounted(price, discount);
                  return std::tuple(type.starts_with("PROMO") ? revenue : 0, revenue);
                })
          .aggregate(dc::sum(column<0>), dc::sum(column<1>));
  return one_value("promo_revenue", 100 * static_cast<double>(promoted) / static_cast<double>(all));
}

dc::Table q18(const Tables& t) {
  const auto lines = t.scan<Key, Money>(t.lineitem, "l_orderkey", "l_quantity");
  const auto large =
      lines.group_by(column<0>).aggregate(dc::sum(column<1>)).where([](Key, Money total) { return total > 300; });
  const auto orders = t.scan<Key, Date, Money, Key>(t.orders, "o_orderkey", "o_orderdate", "o_totalprice", "o_custkey")
                          .semi_join(large, column<0>, column<0>);
  const auto named =
      t.scan<Text, Key>(t.customer, "c_name", "c_custkey")
          .join(orders, column<1>, column<3>, [](Text name, Key customer, Key order, Date day, Money price, Key) {
            return std::tuple(name, customer, order, day, price);
          });
  return lines
      .join(named, column<0>, column<2>,
            [](Key, Money quantity, auto... key) { return std::tuple(std::tuple(key...), quantity); })
      .group_by(column<0>)
      .aggregate(dc::sum(column<1>))
      .select([](auto key, Money total) { return std::tuple_cat(key, std::tuple(total)); })
      .order_by_descending(column<4>)
      .then_by(column<3>)
      .take(100)
      .to_table({"c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "sum_qty"});
}

}  // namespace

std::vector<TableQuery> tpch(const dc::Device& device, const std::filesystem::path& folder) {
  const auto read = [&](const std::string& name) { return dc::read_parquet(folder / (name + ".parquet")); };
  const Tables tables{device,       read("lineitem"), read("orders"), read("customer"),
                      read("part"), read("supplier"), read("nation"), read("region")};
  const auto on_tables = [&](dc::Table (*query)(const Tables&)) { return [=] { return query(tables); }; };
  return {{"q1", on_tables(q1)},   {"q3", on_tables(q3)},   {"q5", on_tables(q5)},  {"q6", on_tables(q6)},
          {"q12", on_tables(q12)}, {"q14", on_tables(q14)}, {"q18", on_tables(q18)}};
}

}  // namespace bench
