// Steps that keep the order of rows, and the ends.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <map>

#include "queries.hpp"

namespace {

class Rows : public OnDevice {};
RUN_ON_DEVICES(Rows);

TEST_P(Rows, FiltersWindowsAndEndsAgreeWithLoops) {
  for_seeds(60, [&](Random& random) {
    const std::size_t size = random.size();
    const auto x = random.values(size, [&] { return static_cast<int>(random.below(1000)); });
    const auto y = random.values(size, [&] { return random.below(2000) - 1000; });
    const int bound = random.one_of({0, 1, 30, 500, 1000});
    const I64 odd_one = random.below(7);
    const auto is_low = [=](int a, I64) { return a < bound; };
    const auto mix = [](int a, I64 b) { return (a * b) + 7; };
    const auto is_usual = [=](I64 value) { return value % 7 != odd_one; };
    std::vector<I64> expected;
    for (std::size_t i = 0; i < size; ++i) {
      if (is_low(x[i], y[i]) && is_usual(mix(x[i], y[i]))) expected.push_back(mix(x[i], y[i]));
    }

    const auto query =
        random.placed(dc::from(device(), x, y), device(), size).where(is_low).select(mix).where(is_usual);
    EXPECT_EQ(query.to_vector(), expected);
    EXPECT_EQ(query.count(), std::ssize(expected));
    const I64 total = std::reduce(expected.begin(), expected.end());
    const auto [sum, least, most, mean] = query.aggregate(dc::sum(), dc::min(), dc::max(), dc::mean());
    EXPECT_EQ(sum, total);
    if (expected.empty()) {
      EXPECT_FALSE(least || most || mean);
    } else {
      EXPECT_EQ(least, std::ranges::min(expected));
      EXPECT_EQ(most, std::ranges::max(expected));
      EXPECT_EQ(mean, static_cast<double>(total) / static_cast<double>(expected.size()));
    }
    const auto is_large = [limit = random.below(900'000)](I64 value) { return value > limit; };
    EXPECT_EQ(query.any(is_large), std::ranges::any_of(expected, is_large));

    const I64 count = random.below(std::ssize(expected) + 3);
    const auto middle = expected.begin() + std::min(count, std::ssize(expected));
    EXPECT_EQ(query.take(count).to_vector(), std::vector(expected.begin(), middle));
    EXPECT_EQ(query.skip(count).to_vector(), std::vector(middle, expected.end()));
  });
}

/// Products of these do not commute. Those of determinant 1 keep it, which zeros or other padding would not have.
struct Matrix {
  std::uint32_t a = 1, b = 0, c = 0, d = 1;

  bool operator==(const Matrix&) const = default;
};
constexpr auto times = [](const Matrix& x, const Matrix& y) {
  if ((x.a * x.d) - (x.b * x.c) != 1 || (y.a * y.d) - (y.b * y.c) != 1) dc::fail("not a matrix of the input");
  return Matrix{(x.a * y.a) + (x.b * y.c), (x.a * y.b) + (x.b * y.d), (x.c * y.a) + (x.d * y.c),
                (x.c * y.b) + (x.d * y.d)};
};

TEST_P(Rows, ReductionsAndScansGoFromLeftToRight) {
  bool is_first = true;
  for_seeds(20, [&](Random& random) {
    const std::size_t size = std::exchange(is_first, false) ? 1537 : random.size();
    const auto matrices = random.values(size, [&] {
      const auto n = static_cast<std::uint32_t>(random.below(50));
      return random.below(2) == 0 ? Matrix{1, n, 0, 1} : Matrix{1, 0, n, 1};
    });
    const auto key_of = [](const Matrix& matrix) { return matrix.b % 5; };
    Matrix product;
    std::map<std::uint32_t, Matrix> products;
    std::vector<Matrix> running;
    std::vector<Matrix> running_by_key;
    for (const Matrix& matrix : matrices) {
      running.push_back(product = times(product, matrix));
      running_by_key.push_back(products[key_of(matrix)] = times(products[key_of(matrix)], matrix));
    }
    const auto query = random.placed(dc::from(device(), matrices), device(), size);
    EXPECT_EQ(query.reduce(Matrix{}, times), product);
    EXPECT_EQ(query.inclusive_scan(Matrix{}, times).to_vector(), running);
    EXPECT_EQ(query.scan_by(key_of, Matrix{}, times).to_vector(), running_by_key);
  });
}

TEST_P(Rows, NoStepSeesARowThatWasRemoved) {
  const auto query = dc::from(device(), std::vector{0, 2, 0, 5})
                         .where([](int d) { return d != 0; })
                         .where([](int d) { return 10 / d > 0; })
                         .select([](int d) { return 10 / d; });
  EXPECT_THAT(query.to_vector(), ElementsAre(5, 2));
  EXPECT_EQ(query.sum(), 7);
}

TEST_P(Rows, AFaultInALambdaIsAnError) {
  const dc::Buffer<int> table(counting(10));
  const auto looked_up = [&](int last) {
    return dc::from(device(), std::vector{1, 2, last}).select([=](int at) { return table[at]; }).sum();
  };
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { (void)looked_up(10); }), HasSubstr("rows_test.cpp"));
  EXPECT_EQ(looked_up(9), 12);
}

TEST_P(Rows, OnlyTheTotalOfIntegersHasToFit) {
  const auto of = [&](std::vector<I64> values) { return dc::from(device(), std::move(values)); };
  EXPECT_EQ(of({INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN, 5}).sum(), 3);
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { (void)of({INT64_MAX, 1}).sum(); }), HasSubstr("does not fit"));
  EXPECT_THAT(error_of(dc::ErrorKind::fault, [&] { (void)of({INT64_MIN, -1}).sum(); }), HasSubstr("does not fit"));
  EXPECT_EQ(of({INT64_MAX, INT64_MAX}).mean(), 0x1p63);
  EXPECT_EQ(of({}).sum(), 0);
  EXPECT_EQ(of({}).mean(), std::nullopt);
  EXPECT_THAT(dc::from(device(), std::vector{INT32_MAX, INT32_MAX}).inclusive_scan().to_vector(),
              ElementsAre(INT32_MAX, I64{2} * INT32_MAX));
}

TEST_P(Rows, FloatsDoNotDriftAndKeepSpecialValues) {
  const auto of = [&](std::vector<double> values) { return dc::from(device(), std::move(values)); };
  std::vector<double> tiny(100'000, 1);
  tiny.front() = 1e18;
  tiny.back() = -1e18;
  EXPECT_EQ(of(tiny).sum(), 99'998);
  EXPECT_EQ(of({1, infinity}).sum(), infinity);
  EXPECT_TRUE(std::isnan(of({infinity, -infinity}).sum()));
  EXPECT_TRUE(std::isnan(of({1, not_a_number}).sum()));
  EXPECT_EQ(of({not_a_number, 1, infinity}).min(), 1);
  EXPECT_TRUE(std::isnan(of({not_a_number}).min().value_or(0)));
  EXPECT_EQ(of({0.5, 0.25}).reduce(0, std::plus{}), 0.75);
}

TEST_P(Rows, CountsPastThirtyOneBits) {
  if (device().id().starts_with("sim")) GTEST_SKIP() << "it would take minutes";
  constexpr I64 rows = (I64{1} << 31) + 77;
  const auto last = dc::iota(device(), rows).where([](I64 row) { return row >= rows - 2; });
  EXPECT_EQ(last.sum(), (2 * rows) - 3);
  EXPECT_THAT(last.to_vector(), ElementsAre(rows - 2, rows - 1));
}

TEST_P(Rows, AQueryKeepsBuffersAndReadsHostRangesAnew) {
  std::vector<I64> host{1, 2};
  const auto borrowing = dc::from(device(), host);
  const auto keeping = dc::from(device(), dc::Buffer<I64>(host));
  EXPECT_EQ(borrowing.sum(), 3);
  host[0] = 10;
  EXPECT_EQ(borrowing.sum(), 12);
  keeping.to_buffer().fill(0);
  borrowing.to_buffer().fill(0);
  EXPECT_EQ(keeping.sum(), 3);
  EXPECT_THAT(host, ElementsAre(10, 2));
}

TEST_P(Rows, BadArgumentsAreNamed) {
  const auto refusal = [](const auto& work) { return error_of(dc::ErrorKind::invalid_argument, work); };
  const auto query = dc::from(device(), std::vector<I64>{1, 2});
  EXPECT_THAT(refusal([&] { (void)dc::from(device(), counting(3), counting(4)); }),
              HasSubstr("column 0 has 3 rows and column 1 has 4"));
  EXPECT_THAT(refusal([&] { (void)query.take(-1); }), HasSubstr("-1"));
  EXPECT_THAT(refusal([&] { (void)query.to_table({"a", "b"}); }), HasSubstr("2 names for a query of 1 columns"));
  EXPECT_THAT(refusal([&] { (void)query.split({}); }), HasSubstr("at least one device"));
  EXPECT_THAT(refusal([&] { (void)query.split({{device(), -1}}); }), HasSubstr("negative"));
  EXPECT_THAT(refusal([&] { (void)query.split({{device(), 0}}); }), HasSubstr("above zero"));
  EXPECT_THAT(refusal([&] { (void)query.split({{device(), 1}, device()}); }), HasSubstr("for every device"));
}

TEST(Explain, ListsThePasses) {
  const dc::Device cpu = dc::Device::open("cpu");
  const auto is_even = [](I64 n) { return n % 2 == 0; };
  const auto evens = dc::iota(cpu, 10).where(is_even);
  const auto query = dc::iota(cpu, 50)
                         .semi_join(evens, column<0>, column<0>)
                         .group_by(is_even)
                         .aggregate(dc::count())
                         .order_by(column<1>)
                         .take(3);
  EXPECT_EQ(query.explain(),
            "pass 1: read 10 rows -> where -> select -> index\n"
            "pass 2: read 50 rows -> semi join with pass 1 -> group\n"
            "pass 3: read pass 2 -> top\n"
            "pass 4: read pass 3 -> end\n"
            "on " +
                cpu.id() + "\n");
}

}  // namespace
