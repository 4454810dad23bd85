#include <cmath>
#include <map>
#include <set>

#include "queries.hpp"

namespace {

class Groups : public OnDevice {
 protected:
  [[nodiscard]] auto totals(const auto& rows) const {
    return sorted(rows.group_by(column<0>)
                      .aggregate(dc::sum(column<1>), dc::min(column<1>), dc::max(column<1>), dc::count())
                      .to_vector());
  }
};
RUN_ON_DEVICES(Groups);

TEST_P(Groups, OneNumberAgreesWithAMap) {
  for_seeds(80, [&](Random& random) {
    const std::size_t size = random.size();
    const auto keys = random.keys(size, random.spacing());
    const auto values = random.values(size, [&] { return random.below(2000) - 1000; });
    const auto is_kept = [least = random.one_of({-1000, -1000, 0, 990, 1000})](I64, I64 value) {
      return value >= least;
    };
    std::map<I64, std::vector<I64>> groups;
    for (std::size_t i = 0; i < size; ++i) {
      if (is_kept(keys[i], values[i])) groups[keys[i]].push_back(values[i]);
    }
    std::vector<std::tuple<I64, I64, I64, I64, I64>> expected;
    expected.reserve(groups.size());
    for (const auto& [key, own] : groups)
      expected.emplace_back(key, std::reduce(own.begin(), own.end()), std::ranges::min(own), std::ranges::max(own),
                            own.size());
    EXPECT_EQ(totals(random.placed(dc::from(device(), keys, values), device(), size).where(is_kept)), expected);
  });
}

TEST_P(Groups, ACompositeKeyAndAUsersOperationAgreeWithAMap) {
  using Key = std::tuple<I64, std::optional<std::int8_t>>;
  for_seeds(40, [&](Random& random) {
    const std::size_t size = random.size();
    const auto keys = random.keys(size, random.spacing());
    const auto values = random.values(size, [&] { return static_cast<int>(random.below(1000)); });
    const auto key_of = [](I64 key, int value) {
      return Key(key, value % 4 == 0 ? std::nullopt : std::optional<std::int8_t>((value % 4) - 2));
    };
    std::map<Key, int> bits;
    for (std::size_t i = 0; i < size; ++i) bits[key_of(keys[i], values[i])] ^= values[i];
    const auto found = random.placed(dc::from(device(), keys, values), device(), size)
                           .group_by(key_of)
                           .aggregate(dc::reduce(column<1>, 0, std::bit_xor{}))
                           .to_vector();
    EXPECT_EQ(sorted(found), (std::vector<std::tuple<Key, int>>(bits.begin(), bits.end())));
  });
}

TEST_P(Groups, NoKeyIsSpecial) {
  const std::vector<I64> keys{INT64_MIN, -1, 0, INT64_MAX};
  const auto twice = dc::from(device(), std::vector<I64>{0, INT64_MAX, -1, INT64_MIN, -1, 0, INT64_MAX, INT64_MIN});
  EXPECT_EQ(sorted(twice.distinct().to_vector()), keys);
}

TEST_P(Groups, ZerosAreOneKeyAndSoAreNaNs) {
  const auto groups = dc::from(device(), std::vector{0.0, not_a_number, -0.0, -not_a_number, 1.0})
                          .group_by(column<0>)
                          .aggregate(dc::count(), dc::min(), dc::mean())
                          .order_by(column<0>)
                          .to_vector();
  ASSERT_EQ(groups.size(), 3);
  EXPECT_EQ(groups[0], std::tuple(0.0, 2, 0.0, 0.0));
  EXPECT_EQ(groups[1], std::tuple(1.0, 1, 1.0, 1.0));
  const auto [key, count, least, mean] = groups[2];
  EXPECT_EQ(count, 2);
  EXPECT_TRUE(std::isnan(key) && std::isnan(least) && std::isnan(mean));
}

TEST_P(Groups, OneGiantGroupAndOneThatOverflows) {
  const auto sums = [&](I64 rows, I64 each) {
    return dc::iota(device(), rows)
        .group_by([](I64 row) { return row < 0; })
        .aggregate(dc::sum([=](I64) { return each; }), dc::count([](I64 row) { return row % 2 == 0; }))
        .to_vector();
  };
  const I64 rows = device().id().starts_with("cpu") ? (I64{1} << 31) + 2 : 300'000;
  EXPECT_THAT(sums(rows, 3), ElementsAre(std::tuple(false, 3 * rows, rows / 2)));
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { (void)sums(50'000, I64{1} << 50); }), HasSubstr("does not fit"));
}

TEST_P(Groups, DenseKeysWithMoreTalliesThanTheCacheHolds) {
  if (device().id() != "cpu") GTEST_SKIP() << "only the CPU has dense tallies";
  constexpr I64 keys = 1'000'003;
  const auto groups =
      dc::iota(device(), 6 * keys).group_by([](I64 n) { return n * 7919 % keys; }).aggregate(dc::count());
  EXPECT_EQ(groups.where([](I64, I64 rows) { return rows == 6; }).count(), keys);
}

}  // namespace
