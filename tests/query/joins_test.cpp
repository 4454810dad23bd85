#include <map>

#include "queries.hpp"

namespace {

class Joins : public OnDevice {};
RUN_ON_DEVICES(Joins);

/// Two sides of keys and row numbers, with what a plain loop makes of them.
struct Sides {
  explicit Sides(Random& random) {
    const I64 spacing = random.spacing();
    left = random.keys(random.size(), spacing);
    right = random.keys(std::min<std::size_t>(random.size(), 20'000), spacing);
    // No key repeats so often that the pairs would be too many to check.
    const std::size_t most_repeats = random.one_of({1, 1, 4});
    std::erase_if(right, [&](I64 key) {
      if (rows.count(key) == most_repeats) return true;
      rows.emplace(key, static_cast<int>(rows.size()));
      return false;
    });
  }

  std::vector<I64> left;
  std::vector<I64> right;
  std::multimap<I64, int> rows;
};

TEST_P(Joins, EachKindAgreesWithLoops) {
  for_seeds(80, [&](Random& random) {
    const Sides sides(random);
    std::vector<std::tuple<int, int>> inner;
    std::vector<std::tuple<int, int>> outer;
    std::array<std::vector<int>, 2> by_presence;
    for (int row = 0; const I64 key : sides.left) {
      for (auto [at, end] = sides.rows.equal_range(key); at != end; ++at)
        outer.push_back(inner.emplace_back(row, at->second));
      if (!sides.rows.contains(key)) outer.emplace_back(row, -1);
      by_presence[sides.rows.contains(key) ? 1 : 0].push_back(row++);
    }

    const std::size_t size = sides.left.size();
    const auto left = random.placed(dc::from(device(), sides.left, counting(size)), device(), size);
    const auto right = dc::from(device(), sides.right, counting(sides.right.size()));
    const auto pairs = left.join(right, column<0>, column<0>, [](I64, int a, I64, int b) { return std::tuple(a, b); });
    EXPECT_EQ(sorted(pairs.to_vector()), inner);
    EXPECT_EQ(pairs.count(), std::ssize(inner));
    const auto or_none = [](I64, int a, std::optional<std::tuple<I64, int>> b) {
      return std::tuple(a, b ? get<1>(*b) : -1);
    };
    EXPECT_EQ(sorted(left.left_join(right, column<0>, column<0>, or_none).to_vector()), outer);
    EXPECT_EQ(left.semi_join(right, column<0>, column<0>).select(column<1>).to_vector(), by_presence[1]);
    EXPECT_EQ(left.anti_join(right, column<0>, column<0>).select(column<1>).to_vector(), by_presence[0]);
  });
}

TEST_P(Joins, AChainOfStepsAgreesWithLoops) {
  for_seeds(40, [&](Random& random) {
    const Sides sides(random);
    const auto others = random.values(random.below(40), [&] { return static_cast<int>(random.below(9)); });
    const auto is_kept = [by = static_cast<int>(random.below(3)) + 1](int row) { return row % by == 0; };
    std::map<I64, I64> totals;
    for (const I64 key : sides.left) {
      for (auto [at, end] = sides.rows.equal_range(key); at != end; ++at) {
        const I64 matches = is_kept(at->second) ? std::ranges::count(others, at->second % 7) : 0;
        if (matches != 0) totals[key] += matches * at->second;
      }
    }
    const auto right =
        dc::from(device(), sides.right, counting(sides.right.size())).where([=](I64, int row) { return is_kept(row); });
    const auto found =
        random.placed(dc::from(device(), sides.left), device(), sides.left.size())
            .join(right, column<0>, column<0>, [](I64 key, I64, int row) { return std::tuple(key, row); })
            .join(
                dc::from(device(), others), [](I64, int row) { return row % 7; }, column<0>,
                [](I64 key, int row, int) { return std::tuple(key, row); })
            .group_by(column<0>)
            .aggregate(dc::sum(column<1>))
            .to_vector();
    EXPECT_EQ(sorted(found), (std::vector<std::tuple<I64, I64>>(totals.begin(), totals.end())));
  });
}

TEST_P(Joins, KeysMatchByValue) {
  const auto extremes = dc::from(device(), std::vector<I64>{INT64_MIN, -1, 0, INT64_MAX});
  EXPECT_EQ(extremes.join(extremes, column<0>, column<0>, column<1>).count(), 4);
  const auto unsigned_keys = dc::from(device(), std::vector<std::uint64_t>{UINT64_MAX, 0, std::uint64_t{1} << 63U});
  EXPECT_THAT(extremes.semi_join(unsigned_keys, column<0>, column<0>).to_vector(), ElementsAre(0));
}

TEST_P(Joins, AnOutputThatCannotFitIsRefused) {
  const auto same = dc::from(device(), std::vector<I64>(1'000'000));
  const auto pairs = same.join(same, column<0>, column<0>, column<1>);
  EXPECT_THAT(error_of(dc::ErrorKind::out_of_memory, [&] { (void)pairs.to_buffer(); }),
              AllOf(HasSubstr("does not fit"), HasSubstr("repeats on both sides")));
  EXPECT_EQ(pairs.count(), 1'000'000'000'000);
  EXPECT_THAT(pairs.take(2).to_vector(), ElementsAre(0, 0));
}

}  // namespace
