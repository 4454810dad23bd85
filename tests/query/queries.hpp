// What the tests of queries share. A query's shape is slow to compile and its data is not, so tests vary the data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <dotcompute/query.hpp>
#include <limits>
#include <random>
#include <vector>

#include "on_device.hpp"

using dc::column;
using I64 = std::int64_t;
using Text = std::string_view;
using ::testing::IsEmpty;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::ranges::sort(values);
  return values;
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}

  I64 below(I64 end) { return static_cast<I64>(bits_() % static_cast<std::uint64_t>(end)); }

  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[below(std::ssize(values))];
  }

  /// Near the sizes at which the engine changes its ways.
  std::size_t size() { return one_of<I64>({0, 1, 2, 30, 255, 1023, 2047, 8191, 16'383, 70'000}) + below(3); }

  auto values(std::size_t count, const auto& make) {
    std::vector<decltype(make())> values(count);
    std::ranges::generate(values, make);
    return values;
  }

  /// Few or many; dense or far apart; even, skewed or in order; and now and then with one stray.
  std::vector<I64> keys(std::size_t count, I64 spacing) {
    const I64 distinct = one_of<I64>({1, 3, 100, 3000, 1'000'000});
    const bool is_skewed = below(3) == 0;
    auto keys = values(count, [&] { return (is_skewed && below(4) != 0 ? 1 : below(distinct) - 2) * spacing; });
    if (below(3) == 0) std::ranges::sort(keys);
    if (count != 0 && below(3) == 0) keys[below(std::ssize(keys))] = one_of<I64>({INT64_MIN, INT64_MAX, -5000});
    return keys;
  }
  I64 spacing() { return one_of<I64>({1, 1, 37, I64{1} << 32}); }

  /// The query as it is, in chunks, or shared with the CPU by given or measured weights.
  template <class Query>
  Query placed(const Query& query, const dc::Device& device, std::size_t rows) {
    const dc::Device cpu = dc::Device::open("cpu");
    switch (below(6)) {
      case 0: return query.in_chunks((rows * 5) + 1);
      case 1: return query.split({{cpu, 1}, {device, 2}});
      case 2: return query.split({device, cpu});
      default: return query;
    }
  }

 private:
  std::mt19937_64 bits_;
};

void for_seeds(int count, const auto& check) {
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    check(random);
  }
}
