// Random IR must verify after each pass, survive print and parse, and keep its result.
#include <gtest/gtest.h>

#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/table.hpp"
#include "random_kernel.hpp"

namespace dc::test {
namespace {

constexpr std::uint32_t seeds_per_run = 300;

void expect_same(const ir::Function& fn, Workload work, const Workload& expected) {
  ir::verify(fn);
  const std::string text = ir::print(fn);
  const ir::Function parsed = ir::parse(text);
  ASSERT_EQ(ir::print(parsed), text);
  work.interpret(parsed);
  ASSERT_EQ(work.faulted, expected.faulted) << text;
  // After a fault the output is unspecified.
  if (work.faulted) return;
  ASSERT_EQ(work.output, expected.output) << text;
}

// For more, run with --gtest_repeat=N --gtest_shuffle.
TEST(RandomIr, EachPassKeepsTheResult) {
  const bool shuffled = GTEST_FLAG_GET(shuffle);
  const auto first = shuffled ? testing::UnitTest::GetInstance()->random_seed() * seeds_per_run : 0;
  for (std::uint32_t seed = first; seed < first + seeds_per_run; ++seed) {
    const ir::Kind kind = seed % 3 == 0 ? ir::Kind::ForEach : ir::Kind::Grid;
    const ir::Function fn = random_kernel(seed, kind);
    const Workload work(seed, kind);
    Workload expected = work;
    expected.interpret(fn);
    for (const passes::NamedPass& pass : passes::all_passes()) {
      if (pass.needs_grid && kind != ir::Kind::Grid) continue;
      SCOPED_TRACE(testing::Message() << "pass " << pass.name << ", seed " << seed);
      ASSERT_NO_FATAL_FAILURE(expect_same(pass.run(fn), work, expected));
    }
  }
}

}  // namespace
}  // namespace dc::test
