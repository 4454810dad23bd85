// Strings, nulls, dates and decimals, as keys and as values.
#include <map>
#include <string>

#include "queries.hpp"

namespace {

class Columns : public OnDevice {};
RUN_ON_DEVICES(Columns);

/// Of lengths on both sides of what is stored in place, with long shared starts, zeros and high bytes.
std::vector<std::string> words(Random& random, std::size_t count) {
  const I64 distinct = random.one_of<I64>({2, 50, 100'000});
  const auto longest = random.one_of<std::size_t>({14, 70});
  return random.values(count, [&] {
    const I64 n = random.below(distinct);
    const std::array<std::string, 4> starts{"", std::string(3, '\0'), "\xc3\xa9l\xc3\xa9phant",
                                            std::string(longest, 'x')};
    return n == 0 ? std::string() : starts[n % 4] + std::to_string(n / 4);
  });
}

/// Plain, or as a dictionary that has each string twice.
dc::Strings stored(Random& random, const std::vector<std::string>& strings) {
  if (random.below(2) == 0) return dc::Strings(strings);
  std::vector<std::string> values = strings;
  values.insert(values.end(), strings.begin(), strings.end());
  std::vector<int> codes = counting(strings.size());
  for (int& code : codes) code += static_cast<int>(random.below(2) * std::ssize(strings));
  return dc::Strings::dictionary(dc::Buffer<int>(codes), dc::Strings(values));
}

TEST_P(Columns, StringsGroupSortAndJoin) {
  for_seeds(30, [&](Random& random) {
    const std::size_t size = std::min<std::size_t>(random.size(), 20'000);
    const auto left = words(random, size);
    const auto right = words(random, random.below(300));
    std::map<std::string, I64> counts;
    std::vector<std::string> matched;
    for (const std::string& word : left) {
      ++counts[word];
      if (std::ranges::count(right, word) != 0) matched.push_back(word);
    }
    const auto query = random.placed(dc::from(device(), stored(random, left)), device(), 4 * size);
    EXPECT_EQ(query.group_by(column<0>).aggregate(dc::count()).order_by(column<0>).to_vector(),
              (std::vector<std::tuple<std::string, I64>>(counts.begin(), counts.end())));
    EXPECT_EQ(query.semi_join(dc::from(device(), right), column<0>, column<0>).to_buffer().to_vector(), matched);

    std::vector<std::string> last = left;
    std::ranges::sort(last, std::greater{});
    last.resize(std::min<std::size_t>(size, 20));
    EXPECT_EQ(query.order_by_descending(column<0>).take(20).to_vector(), last);
  });
}

TEST_P(Columns, AShortKeyIsNotChangedByTheBytesAfterIt) {
  std::vector<std::string> texts;
  for (const char letter : {'\0', 'a', '\0', 'a'}) {
    for (std::size_t size = 15; size != 0; --size) texts.emplace_back(size, letter);
  }
  const auto keys = dc::from(device(), texts);
  const auto twice = [](const auto& query) {
    return query.group_by(column<0>).aggregate(dc::count()).where([](Text, I64 n) { return n == 2; }).count();
  };
  EXPECT_EQ(twice(keys), 30);
  EXPECT_EQ(twice(dc::from(device(), keys.to_buffer())), 30);
}

TEST_P(Columns, AKeyMayPointIntoARowThatAStepMade) {
  using Name = std::array<char, 80>;
  const auto rows = dc::iota(device(), 4900).select([](I64 n) {
    Name name{};
    name[13] = static_cast<char>('a' + (n * 3 % 7));
    return name;
  });
  for (const std::size_t size : {14, 80}) {
    const auto key = [=](const Name& name) { return Text(name.data(), size); };
    const auto groups = rows.group_by(key).aggregate(dc::count());
    EXPECT_THAT(groups.select(column<1>).to_vector(), AllOf(testing::SizeIs(7), testing::Each(700)));
    const auto few = rows.take(14);
    EXPECT_THAT(few.order_by(key).select([](const Name& name) { return name[13]; }).take(3).to_vector(),
                ElementsAre('a', 'a', 'b'));
    const auto is_same = [=](const Name& name, std::optional<Text> found) { return found == key(name); };
    EXPECT_THAT(few.left_join(few.select(key), key, column<0>, is_same).to_vector(),
                AllOf(testing::SizeIs(28), testing::Each(true)));
  }
}

TEST(Decimals, CompareExactlyAcrossScales) {
  using Cents = dc::Decimal<2>;
  EXPECT_TRUE(Cents(100) > dc::Decimal<18>(0.5) && dc::Decimal<18>(0.5) > Cents(-100));
  EXPECT_TRUE(Cents(5) < INT64_MAX && INT64_MIN < Cents(-5) && Cents(5) <= UINT64_MAX && UINT64_MAX != Cents(-1));
  EXPECT_TRUE(Cents(0.5) == dc::Decimal<18>(0.5) && 3 >= Cents(3) && !(Cents(3.01) <= 3));
}

TEST_P(Columns, AStringSortsBeforeItselfWithZerosAfterIt) {
  using Maybe = std::optional<Text>;
  const dc::Strings texts{Text("a\0", 2), "null", "a", "", "a", Text("\0", 1), "\xff"};
  const auto rows =
      dc::iota(device(), texts.size()).select([=](I64 n) { return std::tuple(n == 1 ? Maybe() : texts[n], n); });
  EXPECT_THAT(rows.order_by(column<0>).then_by_descending(column<1>).select(column<1>).to_vector(),
              ElementsAre(3, 5, 4, 2, 0, 6, 1));
  EXPECT_THAT(rows.order_by_descending(column<0>).select(column<1>).to_vector(), ElementsAre(6, 0, 2, 4, 5, 3, 1));
}

TEST_P(Columns, NullsAreSkippedSortLastAndMatchNothing) {
  using Maybe = std::optional<int>;
  constexpr std::nullopt_t null = std::nullopt;
  const auto rows =
      dc::from(device(), std::vector<Maybe>{1, null, 1, null, 2}, std::vector<Maybe>{4, 5, null, 7, null});
  EXPECT_THAT(rows.group_by(column<0>)
                  .aggregate(dc::sum(column<1>), dc::max(column<1>), dc::count(column<1>), dc::count())
                  .order_by_descending(column<0>)
                  .to_vector(),
              ElementsAre(std::tuple(Maybe(2), 0, Maybe(), 0, 1), std::tuple(Maybe(1), 4, Maybe(4), 1, 2),
                          std::tuple(Maybe(), 12, Maybe(7), 2, 2)));
  EXPECT_EQ(rows.join(rows, column<0>, column<0>, column<0>).count(), 5);
  EXPECT_EQ(rows.select(column<1>).mean(), 16.0 / 3);
}

TEST_P(Columns, ALeftJoinsNullsReachATable) {
  const auto right = dc::iota(device(), 11).where([](I64 n) { return n % 3 == 1; }).select([](I64 n) {
    return std::tuple(n, static_cast<double>(n) / 2, n > 5);
  });
  const auto padded = [](I64 n, auto found) {
    return std::tuple(found ? std::optional(get<1>(*found)) : std::nullopt, n,
                      found ? std::optional<Text>(get<2>(*found) ? "far from the start" : "near") : std::nullopt);
  };
  const dc::Table table = dc::iota(device(), 11)
                              .left_join(right, column<0>, column<0>, padded)
                              .order_by(column<1>)
                              .to_table({"half", "n", "where"});
  EXPECT_EQ(table["half"].null_count(), 7);
  EXPECT_EQ(to_string(table.slice(3, 2)), "half  n  where\nnull  3  null\n   2  4  near\n");
  EXPECT_EQ(to_string(table.slice(9, 2)), "half   n  where\nnull   9  null\n   5  10  far from the start\n");
}

TEST_P(Columns, ADecimalThatOverflowsIsAFault) {
  using Whole = dc::Decimal<0>;
  const auto total = [&](I64 a, I64 b) {
    return dc::from(device(), std::vector{a}, std::vector{b})
        .group_by(column<0>)
        .aggregate(dc::sum([](I64 x, I64 y) { return (100 - Whole(x)) * (Whole(y) + 100); }))
        .select(column<1>)
        .to_vector()[0]
        .units;
  };
  EXPECT_EQ(total(100 - INT64_MAX, -99), INT64_MAX);
  EXPECT_EQ(total(101, INT64_MAX - 100), -INT64_MAX);
  EXPECT_EQ(total(100 + (I64{1} << 32), (I64{1} << 31) - 100), INT64_MIN);
  for (const auto& [a, b] :
       {std::pair<I64, I64>{99 - INT64_MAX, -99}, {101, INT64_MAX - 99}, {100 - (I64{1} << 32), (I64{1} << 31) - 100}})
    EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { total(a, b); }), HasSubstr("does not fit"));
}

TEST_P(Columns, ATableOfDatesAndDecimalsGivesATable) {
  using Cents = dc::Decimal<2>;
  const dc::Table sales({{"day", dc::Buffer<dc::Date>({{2024, 2, 29}, {1969, 12, 31}, {2024, 1, 5}})},
                         {"price", dc::Buffer<Cents>({Cents(0.1), Cents(-3), Cents(0.2)})}});
  const auto by_year = dc::from(device(), sales.column<dc::Date>("day"), sales.column<Cents>("price"))
                           .group_by([](dc::Date day, Cents) { return day.year(); })
                           .aggregate(dc::min(column<0>), dc::sum([](dc::Date, Cents price) { return price * price; }))
                           .order_by(column<1>);
  EXPECT_EQ(to_string(by_year.to_table({"year", "first", "squares"})),
            "year       first  squares\n"
            "1969  1969-12-31   9.0000\n"
            "2024  2024-01-05   0.0500\n");
}

}  // namespace
