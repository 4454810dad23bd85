#include <bit>
#include <map>

#include "queries.hpp"

namespace {

class Sorts : public OnDevice {};
RUN_ON_DEVICES(Sorts);

TEST_P(Sorts, AreStableWholeAndAsATop) {
  for_seeds(50, [&](Random& random) {
    const std::size_t size = random.size() * random.one_of({1, 1, 3});
    const auto major = random.keys(size, random.spacing());
    const auto minor = random.values(size, [&] { return static_cast<float>(random.below(5) - 2) / 2; });
    std::vector<int> expected = counting(size);
    std::ranges::sort(expected, {}, [&](int row) { return std::tuple(major[row], -minor[row], row); });

    const auto query = random.placed(dc::from(device(), major, minor, counting(size)), device(), size)
                           .order_by(column<0>)
                           .then_by_descending(column<1>);
    EXPECT_EQ(query.select(column<2>).to_vector(), expected);
    const std::size_t count = random.one_of({0, 1, 10, 300, 1'000'000});
    expected.resize(std::min(count, size));
    EXPECT_EQ(query.take(count).select(column<2>).to_vector(), expected);
  });
}

TEST_P(Sorts, IntegersSortByThemselvesOrByAnotherKey) {
  for_seeds(25, [&](Random& random) {
    const auto values = random.keys(random.size() * 3, random.spacing());
    const auto key_of = [mask = random.one_of<I64>({-1, -1, 7})](I64 value) { return value & mask; };
    std::multimap<I64, I64> by_key;
    for (const I64 value : values) by_key.emplace(key_of(value), value);
    std::vector<I64> expected;
    expected.reserve(values.size());
    for (const auto& entry : by_key) expected.push_back(entry.second);
    EXPECT_EQ(dc::from(device(), values).order_by(key_of).to_vector(), expected);
  });
}

TEST_P(Sorts, NaNsComeLastAndEveryBitIsKept) {
  const std::vector<double> values{1, not_a_number, -0.0, -not_a_number, 0.0, 1};
  const auto expect_rows = [&](const auto& found, const std::vector<int>& rows) {
    ASSERT_EQ(found.size(), rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(get<1>(found[i]), rows[i]);
      EXPECT_EQ(std::bit_cast<I64>(get<0>(found[i])), std::bit_cast<I64>(values[rows[i]]));
    }
  };
  const auto query = dc::from(device(), values, counting(6)).order_by_descending(column<0>);
  expect_rows(query.to_vector(), {0, 5, 2, 4, 1, 3});
  expect_rows(query.take(3).to_vector(), {0, 5, 2});
}

}  // namespace
