#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "conformance.hpp"

namespace dc::test {

[[dc::kernel]] void scale_and_offset(Item item, std::span<const int> in, std::span<int> out, int factor,
                                     std::array<short, 2> offsets) {
  if (item.global.x < in.size()) out[item.global.x] = (in[item.global.x] * factor) + offsets[item.global.x % 2];
}

namespace {

using testing::ElementsAre;

TEST_P(Conformance, AFunctionTakesBuffersOrHostMemory) {
  const Grid grid{.groups = {2}, .group_size = {2}};
  const std::array<short, 2> offsets{10, 20};
  const std::vector in{1, 2, 3};
  const Buffer<int> out(3);
  device().launch<scale_and_offset>(grid, Buffer(in), out, 2, offsets);
  EXPECT_THAT(out.to_vector(), ElementsAre(12, 24, 16));
  std::vector<int> on_host(3);
  device().launch("scale_and_offset", grid, in, on_host, 3, offsets);
  EXPECT_THAT(on_host, ElementsAre(13, 26, 19));
}

TEST_P(Conformance, ConstantTables) {
  struct Entry {
    char letter;
    std::int64_t weight;
  };
  static constexpr std::array<Entry, 3> entries{{{'a', -5}, {'b', 1LL << 40U}, {'c', 7}}};
  static constexpr auto squares = [] {
    std::array<std::uint16_t, 256> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = static_cast<std::uint16_t>(i * i);
    return table;
  }();
  expect_as_on_host(random_ints(67, 0, 255), [](int k) {
    return entries[k % 3].weight + entries[k / 100].letter + squares[k] + std::string_view("\"a\\b?\n")[k % 6];
  });
}

TEST_P(Conformance, LocalArraysAndAlgorithms) {
  const std::vector<int> values = random_ints(67 * 9);
  using Row = std::array<int, 9>;
  const auto rows = tabulate(67, [&](std::size_t i) {
    Row row{};
    std::ranges::copy(std::span(values).subspan(9 * i, 9), row.begin());
    return row;
  });
  expect_as_on_host(rows, [](Row row) {
    std::nth_element(row.begin(), row.begin() + 4, row.end());
    const int median = row[4];
    std::ranges::reverse(row);
    std::array<std::uint8_t, 5> counts{};
    for (const int x : row) ++counts[std::abs(x) % 5];
    return std::tuple(median, *std::ranges::max_element(row), std::accumulate(row.begin(), row.end(), 0), counts);
  });
}

TEST_P(Conformance, IteratorsAndSpansOfABuffer) {
  std::vector<int> sorted = random_ints(100);
  std::ranges::sort(sorted);
  const auto search = [](std::span<const int> all, int x) {
    const auto found = std::ranges::lower_bound(all, x);
    const std::span<const int> before(all.begin(), found);
    return std::pair(found - all.begin(),
                     std::ranges::count_if(before.last(before.size() / 2), [](int v) { return v % 2 != 0; }));
  };
  const Buffer table(sorted);
  const std::vector<int> keys = random_ints(67, -1100, 1100, 2);
  EXPECT_TRUE(same(map(keys, [=](int x) { return search(table, x); }),
                   tabulate(67, [&](std::size_t i) { return search(sorted, keys[i]); })));
}

TEST_P(Conformance, APointerToOneOfSeveralRoots) {
  const Buffer a(std::vector{1, 2});
  const Buffer b(std::vector{30, 40, 50});
  EXPECT_THAT(map(std::vector{0, 1, 2, 3, 4, 5},
                  [=](int k) {
                    std::array<int, 2> own{600, 700};
                    const std::array<const int*, 3> choices{a.data(), b.data() + 1, own.data()};
                    own[k % 2] += k;
                    return choices[k / 2][k % 2];
                  }),
              ElementsAre(1, 2, 40, 50, 604, 705));
}

TEST_P(Conformance, APointerThatMovesBetweenBuffersInALoop) {
  const Buffer a(std::vector{1, 2, 3, 4});
  const Buffer b = Buffer(std::vector{0, 50, 60, 70}).slice(1, 3);
  const auto walk = [=](int turns) {
    const int* at = nullptr;
    for (int turn = 0; turn < turns; ++turn) at = at == nullptr ? a.data() + 1 : *at == 3 ? b.data() : at + 1;
    return at == nullptr ? -1 : *at + (at == b.data() + 1 ? 1000 : 0);
  };
  EXPECT_THAT(map(std::vector{0, 1, 2, 3, 4, 5}, walk), ElementsAre(-1, 2, 3, 50, 1060, 70));
  DC_SKIP_IF(is_host_code(), "checks on pointers");
  EXPECT_THROW((void)map(std::vector{6}, walk), Error);
}

TEST_P(Conformance, VariantsOptionalsAndComplexNumbers) {
  using Value = std::variant<std::int8_t, std::complex<float>, std::optional<int>>;
  const std::vector<Value> values{std::int8_t{-3}, std::complex<float>(1, 2), std::optional<int>(), std::optional(9)};
  expect_as_on_host(values, [](const Value& value) {
    return std::visit(
        []<class T>(const T& x) {
          if constexpr (std::is_same_v<T, std::optional<int>>) {
            return std::complex<float>(0, static_cast<float>(x.value_or(-1)));
          } else {
            return std::complex<float>(x) * std::complex<float>(3, -4);
          }
        },
        value);
  });
}

TEST_P(Conformance, InnerLambdasCaptureByReference) {
  expect_as_on_host(random_ints(33, 0, 20), [](int n) {
    int total = 0;
    auto next = [&total, step = 0]() mutable { return total += ++step; };
    while (next() < n) {
    }
    return total;
  });
}

TEST_P(Conformance, BytesAreCopiedAndReinterpreted) {
  expect_as_on_host(random_ints(33, 0, 1 << 30), [](int x) {
    std::array<unsigned char, 16> bytes{};
    const auto real = static_cast<float>(x);
    std::memcpy(&bytes[x % 7], &real, sizeof real);
    std::memmove(&bytes[2], bytes.data(), x % 11);
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[x % 3], sizeof word);
    return word;
  });
}

TEST_P(Conformance, EachItemReadsAWindowWiderThanItsStep) {
  constexpr int count = 200;
  const auto bytes = tabulate(count + 8, [](std::size_t i) { return static_cast<std::uint8_t>(i * 7); });
  const auto windows = [](const std::uint8_t* data, int i) {
    std::uint32_t rising = 0;
    std::uint16_t falling = 0;
    std::uint64_t clamped = 0;
    std::memcpy(&rising, data + i, sizeof rising);
    std::memcpy(&falling, data + count - i, sizeof falling);
    std::memcpy(&clamped, data + std::max(i - 1, 0), sizeof clamped);
    return clamped + rising + falling;
  };
  const Buffer in(bytes);
  const Buffer<std::uint64_t> out(count);
  device().for_each(count, [=](int i) { out[i] = windows(in.data(), i); });
  EXPECT_TRUE(same(out.to_vector(),
                   tabulate(count, [&](std::size_t i) { return windows(bytes.data(), static_cast<int>(i)); })));
}

TEST_P(Conformance, PointersIntoTwoSlicesOfOneBufferCompare) {
  const Buffer<int> whole(8);
  const Buffer<int> part = whole.slice(2, 6);
  const auto relate = [=](int i) {
    return (100 * (part.data() - (whole.data() + i))) + (part.data() == whole.data() + i ? 1 : 0) +
           (part.data() < whole.data() + i ? 2 : 0);
  };
  EXPECT_THAT(map(std::vector{0, 2, 3}, relate), testing::ElementsAre(200, 1, -98));
}

TEST_P(Conformance, ViewsIndexWithStrides) {
  const Buffer numbers(std::vector{0, 1, 2, 3, 4, 5});
  const View<const int, 2> turned(numbers, {3, 2}, {1, 3});
  const View out(Buffer<int>(6), 3, 2);
  device().for_each({2, 3}, [=](int col, int row) { out(row, col) = turned(row, col); });
  EXPECT_THAT(out.buffer().to_vector(), ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST_P(Conformance, Print) {
  const Buffer x(std::vector{-1, 2, 3});
  testing::internal::CaptureStdout();
  for (int launch = 0; launch < 2; ++launch) {
    device().for_each(3, [=](std::size_t i) {
      if (i == 1) return;
      print(R"(x[{}] = {} {:.2f} {} {} 100%d "{{\}}")", i, x[i], 0.5F * static_cast<float>(x[i]), x[i] > 0, 'c');
      if (i == 0 && launch == 1) print("no values");
    });
  }
  device().wait();
  std::istringstream text(testing::internal::GetCapturedStdout());
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  const std::string first = R"(x[0] = -1 -0.50 false c 100%d "{\}")";
  const std::string last = R"(x[2] = 3 1.50 true c 100%d "{\}")";
  EXPECT_THAT(lines, testing::UnorderedElementsAre(first, first, last, last, "no values"));
}

TEST_P(Conformance, NamesThatMeanSomethingToADevice) {
  // NOLINTBEGIN(readability-identifier-naming)
  const Buffer kernel(std::vector{1, 2});
  const int threadIdx = kernel.read()[1];
  const std::vector<int> got = map(std::vector{5}, [=](int global) {
    const int half = global + kernel[0];
    const int größe = half * threadIdx;
    return größe + half;
  });
  // NOLINTEND(readability-identifier-naming)
  EXPECT_THAT(got, ElementsAre(18));
}

}  // namespace
}  // namespace dc::test
