// Each algorithm against a plain loop. One file, since the algorithms share kernels that are slow to compile.
#include <algorithm>
#include <bit>
#include <cmath>
#include <dotcompute/algorithms.hpp>
#include <list>
#include <map>

#include "inputs.hpp"

namespace {

namespace alg = dc::algorithms;

class Algorithms : public OnDevice {};
RUN_ON_DEVICES(Algorithms);

/// The map from x to `scale * x + shift`. Composing these is associative, and does not commute.
struct Affine {
  std::uint32_t scale = 1;
  std::uint32_t shift = 0;

  bool operator==(const Affine&) const = default;
};
constexpr auto compose = [](Affine a, Affine b) { return Affine{a.scale * b.scale, (a.shift * b.scale) + b.shift}; };

TEST_P(Algorithms, ReduceAndScanKeepOrder) {
  each_input([&](const Input& input) {
    const auto maps = input.draw([](auto& random) { return Affine{word(random) | 1U, word(random)}; });
    std::vector<Affine> before;
    std::vector<Affine> with;
    std::vector<Affine> totals;
    for (const auto& segment : input.cut(maps)) {
      Affine total;
      for (const Affine map : segment) {
        before.push_back(total);
        with.push_back(total = compose(total, map));
      }
      totals.push_back(total);
    }
    const dc::Buffer<Affine> values(maps);
    const dc::Buffer<int> offsets(input.offsets);
    EXPECT_EQ(alg::segmented_reduce(device(), values, offsets, Affine{}, compose).to_vector(), totals);
    EXPECT_EQ(alg::segmented_inclusive_scan(device(), values, offsets, Affine{}, compose).to_vector(), with);
    EXPECT_EQ(alg::segmented_exclusive_scan(device(), values, offsets, Affine{}, compose).to_vector(), before);
    if (!input.is_whole()) return;
    EXPECT_EQ(alg::reduce(device(), values, Affine{}, compose), totals[0]);
    EXPECT_EQ(alg::inclusive_scan(device(), values, Affine{}, compose).to_vector(), with);
    EXPECT_EQ(alg::exclusive_scan(device(), values, Affine{}, compose).to_vector(), before);
  });
}

TEST_P(Algorithms, BadOffsetsAreNamed) {
  const auto error_for = [&](const std::vector<int>& offsets) {
    return error_of(dc::ErrorKind::invalid_argument, [&] {
      (void)alg::segmented_reduce(device(), dc::Buffer<Affine>(5), dc::Buffer<int>(offsets), Affine{}, compose);
    });
  };
  EXPECT_THAT(error_for({}), HasSubstr("offsets of segments are empty"));
  EXPECT_THAT(error_for({0}), AllOf(HasSubstr("offset 0 is 0"), HasSubstr("number of values, 5")));
  EXPECT_THAT(error_for({1, 5}), HasSubstr("offset 0 is 1"));
  EXPECT_THAT(error_for({0, 3, 2, 1, 5}), HasSubstr("offset 2 is 2"));
  EXPECT_THAT(error_for({0, -1, 5}), HasSubstr("offset 1 is -1"));
  EXPECT_THAT(error_for({0, 9, 5}), HasSubstr("offset 1 is 9"));
  EXPECT_THAT(error_for({0, 2, 4}), HasSubstr("offset 2 is 4"));
}

/// Few distinct numbers, among them both zeros and NaN.
float awkward_float(std::mt19937& random) {
  const int n = static_cast<int>(random() % 24) - 12;
  if (n == 11) return NAN;
  if (n == -12) return -INFINITY;
  return n == 10 ? -0.0F : static_cast<float>(n) / 2;
}

std::vector<std::uint32_t> bits(const std::vector<float>& values) {
  std::vector<std::uint32_t> words(values.size());
  std::ranges::transform(values, words.begin(), [](float x) { return std::bit_cast<std::uint32_t>(x); });
  return words;
}

/// Applies `change` to each segment on the host, and compares.
void expect_segments(const alg::Segmented<float, int>& found, const Input& input, const std::vector<float>& values,
                     const auto& change) {
  std::vector<float> expected;
  std::vector<int> offsets{0};
  for (std::vector<float>& segment : input.cut(values)) {
    change(segment);
    expected.insert(expected.end(), segment.begin(), segment.end());
    offsets.push_back(static_cast<int>(expected.size()));
  }
  EXPECT_EQ(bits(found.values.to_vector()), bits(expected));
  EXPECT_EQ(found.offsets.to_vector(), offsets);
}

alg::Segmented<float, int> as_one_segment(const dc::Buffer<float>& values) {
  return {values, dc::Buffer<int>({0, static_cast<int>(values.size())})};
}

TEST_P(Algorithms, CompactAndUniqueKeepOrder) {
  const auto is_positive = [](float x) { return x > 0; };
  const auto compact = [&](std::vector<float>& all) { std::erase_if(all, std::not_fn(is_positive)); };
  const auto unique = [](std::vector<float>& all) { all.erase(std::unique(all.begin(), all.end()), all.end()); };
  each_input([&](const Input& input) {
    const auto host = input.draw(awkward_float);
    const dc::Buffer<float> values(host);
    const dc::Buffer<int> offsets(input.offsets);
    expect_segments(alg::segmented_compact(device(), values, offsets, is_positive), input, host, compact);
    expect_segments(alg::segmented_unique(device(), values, offsets), input, host, unique);
    if (!input.is_whole()) return;
    expect_segments(as_one_segment(alg::compact(device(), values, is_positive)), input, host, compact);
    expect_segments(as_one_segment(alg::unique(device(), values)), input, host, unique);
  });
}

/// With libstdc++ 12, Clang warns inside `std::stable_sort`.
template <class T>
void sort_stably(std::vector<T>& values, const auto& less) {
  std::list<T> list(values.begin(), values.end());
  list.sort(less);
  std::ranges::copy(list, values.begin());
}

bool falls(float a, float b) { return a > b || (std::isnan(b) && !std::isnan(a)); }

auto keep_largest(std::size_t k) {
  return [k](std::vector<float>& all) {
    sort_stably(all, falls);
    all.resize(std::min(k, all.size()));
  };
}

TEST_P(Algorithms, SortsOfFloatsAreStableWithNanLast) {
  each_input([&](const Input& input) {
    const auto host = input.draw(awkward_float);
    const dc::Buffer<float> values(host);
    const dc::Buffer<int> offsets(input.offsets);
    for (const std::size_t k : {0, 3}) {
      expect_segments(alg::segmented_top_k(device(), values, offsets, k), input, host, keep_largest(k));
      if (input.is_whole())
        expect_segments(as_one_segment(alg::top_k(device(), values, k)), input, host, keep_largest(k));
    }
    alg::segmented_sort(device(), values, offsets, alg::descending);
    expect_segments({values, offsets}, input, host, keep_largest(SIZE_MAX));
    if (!input.is_whole()) return;
    values.copy_from(host);
    alg::sort(device(), values, alg::descending);
    expect_segments({values, offsets}, input, host, keep_largest(SIZE_MAX));
  });
}

TEST_P(Algorithms, SortsIntegersInASliceAndByKey) {
  const auto last_digit = [](int x) { return x % 10; };
  for (const std::size_t size : sizes) {
    SCOPED_TRACE(size);
    auto host = Input::whole(size + 2).draw([](auto& random) { return static_cast<int>(word(random)); });
    const auto inside = std::span(host).subspan(1, size);
    const dc::Buffer<int> all(host);
    alg::sort(device(), all.slice(1, size));
    std::ranges::sort(inside);
    EXPECT_EQ(all.to_vector(), host);
    alg::sort(device(), all.slice(1, size), alg::descending);
    std::ranges::reverse(inside);
    EXPECT_EQ(all.to_vector(), host);

    std::vector<int> rows = counting(host.size());
    const dc::Buffer<int> moved(rows);
    alg::sort_by_key(device(), all, moved, alg::ascending.by(last_digit));
    sort_stably(rows, [&](int a, int b) { return last_digit(host[a]) < last_digit(host[b]); });
    sort_stably(host, [&](int a, int b) { return last_digit(a) < last_digit(b); });
    EXPECT_EQ(all.to_vector(), host);
    EXPECT_EQ(moved.to_vector(), rows);
  }
  EXPECT_THAT(
      error_of(
          dc::ErrorKind::invalid_argument,
          [&] { alg::sort_by_key(device(), dc::Buffer<int>(2), dc::Buffer<int>(3), alg::ascending.by(last_digit)); }),
      HasSubstr("2 keys but 3 values"));
}

TEST_P(Algorithms, HistogramsLeaveOutWhatHasNoBin) {
  constexpr int bins = 7;
  each_input([&](const Input& input) {
    const auto host = input.draw(awkward_float);
    std::vector<std::int64_t> counts;
    for (const auto& segment : input.cut(host)) {
      for (int low = -3; low < bins - 3; ++low)
        counts.push_back(std::ranges::count_if(segment, [&](double x) { return x >= low && x < low + 1; }));
    }
    const dc::Buffer<float> values(host);
    EXPECT_EQ(alg::segmented_histogram(device(), values, dc::Buffer<int>(input.offsets), bins, {-3, 4}).to_vector(),
              counts);
    if (!input.is_whole()) return;
    const auto bin_of = [](float x) { return std::isfinite(x) ? static_cast<int>(std::floor(x)) + 3 : -1; };
    EXPECT_EQ(alg::histogram(device(), values, bins, bin_of).to_vector(), counts);
  });
}

TEST_P(Algorithms, HistogramsRefuseBadBins) {
  const auto error_for = [&](dc::ErrorKind kind, std::size_t bins, alg::Range range) {
    return error_of(kind, [&] {
      (void)alg::segmented_histogram(device(), dc::Buffer<float>(1), dc::Buffer<int>({0, 0, 1}), bins, range);
    });
  };
  EXPECT_THAT(error_for(dc::ErrorKind::invalid_argument, 0, {0, 1}), HasSubstr("at least one bin"));
  EXPECT_THAT(error_for(dc::ErrorKind::invalid_argument, 4, {1, 1}), HasSubstr("range is [1, 1)"));
  EXPECT_THAT(error_for(dc::ErrorKind::invalid_argument, 4, {0, INFINITY}), HasSubstr("range is [0, inf)"));
  EXPECT_THAT(error_for(dc::ErrorKind::limit, SIZE_MAX / 2, {0, 1}), HasSubstr("a histogram has 2 x"));
}

TEST_P(Algorithms, HashTableFindsTheFirstPairOfAKey) {
  for (const std::size_t size : sizes) {
    for (const int spacing : {1, 10'007}) {
      SCOPED_TRACE(testing::Message() << size << " keys, spaced by " << spacing);
      const auto key = [&](auto& random) { return (static_cast<int>(random() % (size + 9)) - 4) * spacing; };
      const auto host = Input::whole(size).draw(key);
      const auto wanted = Input::whole(size + 50).draw(key);
      std::multimap<int, int> pairs;
      for (const int row : counting(size)) pairs.emplace(host[row], row);
      std::vector<int> firsts;
      std::vector<int> counts;
      for (const int each : wanted) {
        firsts.push_back(pairs.contains(each) ? pairs.lower_bound(each)->second : -1);
        counts.push_back(pairs.contains(each) ? static_cast<int>(pairs.count(each)) : -1);
      }

      const dc::Buffer<int> keys(host);
      const alg::HashTable table(device(), keys, dc::Buffer<int>(counting(size)));
      keys.fill(0);
      const dc::Buffer<int> probes(wanted);
      EXPECT_EQ(table.size(), size);
      EXPECT_EQ(table.lookup(device(), probes, -1).to_vector(), firsts);
      EXPECT_TRUE(std::ranges::equal(table.lookup(device(), probes).to_vector(), firsts, {},
                                     [](std::optional<int> found) { return found.value_or(-1); }));
      device().for_each(probes.size(), [=](std::size_t i) {
        probes[i] = table.contains(probes[i]) ? static_cast<int>(table.count(probes[i])) : -1;
      });
      EXPECT_EQ(probes.to_vector(), counts);
    }
  }
}

}  // namespace
