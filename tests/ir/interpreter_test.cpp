#include "ir/interpreter.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/text.hpp"
#include "ir/verify.hpp"

namespace dc::ir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Runs one group of six items, in subgroups of four, on a buffer of six numbers.
class Interpreter : public testing::Test {
 protected:
  abi::Fault run(const std::string& body) {
    const Function fn = parse(
        "grid \"k\" arguments 16 {\nroot @x global bytes 4 align 4 at 0\nsite #0 range \"x\"\n%i: i32 = local_id #0\n" +
        body + "\nreturn\n}");
    verify(fn);
    const std::array<std::uint64_t, 2> arguments{abi::virtual_address(0), x.size()};
    void* const root = x.data();
    const abi::Launch launch{reinterpret_cast<const std::byte*>(arguments.data()), &root, {1, 1, 1}, {6, 1, 1}, 0, {}};
    return interpret(fn, launch, {{}, {1, 1, 1}}, 4);
  }

  std::array<std::int32_t, 6> x{};
};

TEST_F(Interpreter, ItemsThatHaveEndedTakeNoPart) {
  run(R"(%skip: bool = eq %i, 1:i32
    if %skip {
      return
    }
    %before: i32 = group_exclusive_sum 100:i32
    %near: i32 = subgroup_sum %i
    %both: i32 = add %before, %near
    store @x[%i * 4] align 4, %both)");
  EXPECT_THAT(x, ElementsAre(5, 0, 105, 205, 309, 409));
}

TEST_F(Interpreter, ItemsMeetAgainAfterALoop) {
  run(R"(%last: i32 = loop ^0 %k: i32 = 0:i32 {
      %left: i32 = group_sum 1:i32
      %done: bool = eq %k, %i
      if %done {
        exit ^0 %left
      }
      %next: i32 = add %k, 1:i32
      repeat %next
    }
    %all: i32 = group_sum 10:i32
    %both: i32 = add %last, %all
    store @x[%i * 4] align 4, %both)");
  EXPECT_THAT(x, ElementsAre(66, 65, 64, 63, 62, 61));
}

TEST_F(Interpreter, AFaultEndsItsItemAndTheFirstIsKept) {
  const abi::Fault fault = run("check #0 %i, 4:i32\nbarrier\nstore @x[%i * 4] align 4, 7:i32");
  EXPECT_EQ(fault.site, 1);
  EXPECT_THAT(fault.item, ElementsAre(4, 0, 0));
  EXPECT_EQ(fault.index, 4);
  EXPECT_EQ(fault.extent, 4);
  EXPECT_THAT(x, ElementsAre(7, 7, 7, 7, 0, 0));
}

TEST_F(Interpreter, ReportsWhatOnlyACompilerBugAllows) {
  const auto bug = [](const char* what) { return ThrowsMessage<std::logic_error>(HasSubstr(what)); };
  EXPECT_THAT([&] { run("store @x[%i * 4 + 4] align 4, %i"); }, bug("outside 'x' at index 5"));
  EXPECT_THAT([&] { run("store @x[%i * 2] align 4, %i"); }, bug("misaligned"));
  EXPECT_THAT([&] { run("%a: i32 = add no_wrap %i, 2147483645:i32"); }, bug("marked no_wrap"));
  EXPECT_THAT([&] { run("phase {\n}\n%a: bool = eq %i, 0:i32\nif %a {\nbarrier\n}"); }, bug("not reached by every"));
}

}  // namespace
}  // namespace dc::ir
