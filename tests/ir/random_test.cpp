// Random IR must verify after each pass, survive print and parse, and keep its result.
#include <gtest/gtest.h>

#include "ir/interpreter.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/hoist_checks.hpp"
#include "passes/table.hpp"
#include "random_kernel.hpp"

namespace dc::test {
namespace {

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

TEST(RandomIr, EachPassKeepsTheResult) {
  for (const std::uint32_t seed : seeds(300)) {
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

TEST(RandomIr, TheFastVersionAgreesWhereItsGuardHolds) {
  std::size_t held = 0;
  for (const std::uint32_t seed : seeds(300)) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const ir::Kind kind = seed % 2 == 0 ? ir::Kind::ForEach : ir::Kind::Grid;
    const ir::Function fn = random_kernel(seed, kind);
    const Workload work(seed, kind);
    Workload expected = work;
    expected.interpret(fn);
    const auto [guard, fast] = passes::hoist_checks(fn);
    ir::verify(guard);
    if (ir::interpret_helper(guard, {}, work.launch(), {{}, work.extent}) == 0) continue;
    ++held;
    ASSERT_NO_FATAL_FAILURE(expect_same(fast, work, expected));
  }
  EXPECT_GT(held, 150);
}

}  // namespace
}  // namespace dc::test
