#undef NDEBUG
#include <array>
#include <cassert>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "conformance.hpp"

namespace dc::test {
namespace {

using testing::Each;

TEST_P(Conformance, AReadOutOfRangeNamesItsIndexAndItem) {
  for (const std::size_t n : {1, 17, 65}) {
    const Buffer<int> x(n);
    const Buffer<int> y(n);
    device().for_each(n, [=](std::size_t i) { y[i] = x[i + 1]; });
    expect_fault("index " + std::to_string(n) + ", extent " + std::to_string(n));
  }
  const View<int, 2> grid(Buffer<int>(12), 3, 4);
  device().for_each({5, 3}, [=](int col, int row) { grid(row == 2 ? 0 : row + 1, row == 2 ? col : col % 4) += 1; });
  expect_fault("item (4, 2)");
}

TEST_P(Conformance, AFaultingWriteLandsNowhere) {
  const Buffer<int> parent(192);
  const Buffer<int> middle = parent.slice(64, 64);
  device().for_each(192, [=](int i) { middle[i - 64] = 7; });
  expect_fault("out of range");
  EXPECT_THAT(parent.slice(0, 64).to_vector(), Each(0));
  EXPECT_THAT(parent.slice(128, 64).to_vector(), Each(0));
}

TEST_P(Conformance, OffsetsDoNotWrapIntoRange) {
  const Buffer<float> x(16);
  device().for_each(16, [=](std::size_t i) { x[i + (1ULL << 62U)] = 1; });
  expect_fault("out of range");
  for (const std::size_t far : {1ULL << 30U, 1ULL << 32U, 1ULL << 46U, 1ULL << 62U}) {
    device().for_each(16, [=](std::size_t i) { x[i + far] = 1; });
    expect_fault("out of range");
  }
}

TEST_P(Conformance, EveryKindOfMemoryIsChecked) {
  DC_NEEDS_CHECKS();
  const Buffer four(std::vector{4});
  const Buffer<int> out(8);
  static constexpr std::array table{1, 2, 3, 5};
  const std::array captured{four.read()[0], 2, 3, 4};
  device().for_each(1, [=](std::size_t) { out[0] = table[four[0]]; });
  expect_fault("out of range");
  device().for_each(1, [=](std::size_t) { out[0] = captured[1000 * four[0]]; });
  expect_fault("out of range");
  device().for_each(1, [=](std::size_t) { out[0] = std::array{out[1], out[2], out[3], out[4]}[four[0]]; });
  expect_fault("out of range");
  device().launch({{1}, {4}}, [=](Item item) { out[0] = item.shared<std::array<int, 4>>()[four[0]]; });
  expect_fault("out of range");
  device().launch({{1}, {4}, 19}, [=](Item item) { out[0] = item.shared_span<int>()[four[0]]; });
  expect_fault("out of range");
  device().for_each(1, [=](std::size_t) { atomic_add(*(out.end() - 4 + four[0]), 1); });
  expect_fault("out of range");
}

TEST_P(Conformance, ASliceMadeInAKernelHasItsOwnExtent) {
  const Buffer<int> x(8);
  device().for_each(5, [=](int i) { x.slice(2, 4)[i] = 1; });
  expect_fault("index 4, extent 4");
  EXPECT_EQ(x.read()[6], 0);
}

TEST_P(Conformance, AMisalignedAccessFaults) {
  DC_NEEDS_CHECKS();
  const Buffer<char> bytes(64);
  device().for_each(2, [=](std::size_t i) { *reinterpret_cast<int*>(bytes.data() + (6 * i)) = 1; });
  expect_fault("align");
}

TEST_P(Conformance, BadDivisionsFault) {
  DC_NEEDS_CHECKS();
  const Buffer x(std::vector{INT32_MIN, -1, 0});
  const Buffer<std::uint64_t> out(1);
  device().for_each(1, [=](std::size_t) { out[0] = x[0] / x[1]; });
  expect_fault("divi");
  device().for_each(1, [=](std::size_t) { out[0] = x[1] % x[2]; });
  expect_fault("zero");
  device().for_each(1, [=](std::size_t) { out[0] = 5 / out[0]; });
  expect_fault("zero");
}

TEST_P(Conformance, FailGivesItsReason) {
  const auto unlucky = [](std::size_t i) { i == 13 ? fail(R"("unlucky" 100%s\)") : void(); };
  device().for_each(100, unlucky);
  expect_fault(R"("unlucky" 100%s\)", 2);
}

TEST_P(Conformance, AssertAndThrowFault) {
  DC_NEEDS_CHECKS();
  device().for_each(100, [](std::size_t i) { assert(i != 99); });
  expect_fault("i != 99");
  device().for_each(100, [](std::size_t i) { i == 50 ? throw std::out_of_range("too far") : void(); });
  expect_fault("");
}

TEST_P(Conformance, AGatherInALoopNamesItsFirstBadIndex) {
  std::vector<int> places = random_ints(200, 0, 9);
  places[150] = 77;
  places[152] = -1;
  const Buffer at(places);
  const Buffer starts(std::vector{0, 3, 140, 200});
  const Buffer x(std::vector<int>(10, 2));
  const Buffer<int> sums(3);
  const auto gather = [=](std::size_t row) {
    int sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; ++k) sum += x[at[k]];
    sums[row] = sum;
  };
  device().for_each(2, gather);
  EXPECT_THAT(sums.to_vector(), testing::ElementsAre(6, 274, 0));
  device().for_each(3, gather);
  expect_fault("index 77", 6);
}

TEST_P(Conformance, OneOfManyFaultsIsReportedWhole) {
  const Buffer<int> x(1);
  const std::size_t n = is_slow() ? 1000 : 1U << 22U;
  for (int launch = 0; launch < 3; ++launch) {
    device().for_each(n, [=](std::size_t i) { x[i + 1] = 0; });
    try {
      device().wait();
      ADD_FAILURE() << "no fault";
    } catch (const Error& error) {
      const std::string message = error.what();
      const auto after = [&](const std::string& word) {
        return std::stoull(message.substr(message.find(word) + word.size()));
      };
      EXPECT_EQ(after("index "), after("item ") + 1) << message;
    }
  }
}

TEST_P(Conformance, AFaultBeforeALoopOfBarriersDoesNotHang) {
  const Buffer turns(std::vector<int>(63, 3));
  const Buffer<int> out(64);
  device().launch({.groups = {1}, .group_size = {64}}, [=](Item item) {
    const int count = turns[item.local.x];
    for (int turn = 0; turn < count; ++turn) item.barrier();
    out[item.local.x] = item.group_sum(count);
  });
  expect_fault("index 63", 4);
}

TEST_P(Conformance, ALoopOfBarriersEndsOnceAllItsItemsHaveFaulted) {
  const Buffer<int> out(640);
  const std::size_t endless = SIZE_MAX / out.size();
  device().launch({.groups = {2}, .group_size = {32}}, [=](Item item) {
    for (std::size_t turn = 0; turn < endless; ++turn) {
      out[(64 * turn) + item.global.x] = 1;
      item.barrier();
    }
  });
  expect_fault("extent 640", 4);
}

}  // namespace
}  // namespace dc::test
