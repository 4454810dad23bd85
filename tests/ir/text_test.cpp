#include "ir/text.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/verify.hpp"

namespace dc::ir {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(Text, KeepsEveryPartOfAFunction) {
  const std::string text = R"(grid "a \22name\22" arguments 32 fast_math guarded {
  file "a.cpp"
  file "b.hpp"
  root @x global bytes 8 align 8 at 0
  root @x.1 constant bytes 4 align 2 data 00ff1020
  root @"a b" group bytes 4 align 4 sizing launch
  site #0 range "read of 'x'" !3
  site #1 print "{}\0a" types "i" !1:4
  %i: i64 = local_id #2 !3
  %i.1: i64 = add no_wrap %i, -9223372036854775808:i64
  check #0 %i, 7:i64
  %0: f32, %"1st": f32 = load_wide @x[%i * 8 + -8] align 8 !1:9
  store @x[%i] align 1, -0:f32, 0.45:f32, 0x7fc00001:f32, 0x1:f32, 1e+30:f32
  %1: f64 = atomic max acq_rel system @x[%i * 8] align 8, 0.1:f64
  fence seq_cst group
  %2: f16 = loop ^0 %k: bool = true {
    if %k {
      repeat ^0 false
    } else {
      print #1 %i.1
    }
    exit 0x3c00:f16
  }
  return
}
)";
  const Function fn = parse(text);
  verify(fn);
  EXPECT_EQ(print(fn), text);
  EXPECT_EQ(fn.roots[1].name, "x");
  EXPECT_EQ(fn.body[3]->results[1]->name, "1st");
  EXPECT_EQ(fn.body[4]->location, (Location{1, 9}));
}

auto parsing(const std::string& body) {
  return [=] { verify(parse("grid \"k\" arguments 16 {\nroot @x global bytes 4 align 4 at 0\n" + body + "\n}")); };
}

TEST(Text, ErrorsGiveLineAndColumn) {
  const auto fails = [](const char* message) { return ThrowsMessage<std::invalid_argument>(StartsWith(message)); };
  EXPECT_THAT(parsing("  frob"), fails("3:3: 'frob' is not an op"));
  EXPECT_THAT(parsing("assert %c"), fails("3:8: '%c' is not defined"));
  EXPECT_THAT(parsing("%a: i33 = lane"), fails("3:5: 'i33' is not a type"));
  EXPECT_THAT(parsing("%a: i32 = lane\n%a: i32 = lane"), fails("4:11: '%a' is defined twice"));
  EXPECT_THAT(parsing("fail #99999999999999999999"), fails("3:7: expected a number in range"));
  EXPECT_THAT(parsing("fence often group"), fails("3:7: expected one of: relaxed, "));
  EXPECT_THAT(parsing("file \"open"), fails("3:6: this string does not end"));
  EXPECT_THAT(parsing("block {"), fails("4:2: expected the end of the line"));
}

TEST(Text, BoundsNesting) {
  std::string body;
  for (int i = 0; i < 100'000; ++i) body += "block {\n";
  EXPECT_THAT(parsing(body), ThrowsMessage<std::invalid_argument>(HasSubstr("nest more than 1000 deep")));
}

TEST(Verify, NamesWhatIsWrongAndPrintsTheFunction) {
  const auto fails = [](const char* message) {
    return ThrowsMessage<std::logic_error>(testing::AllOf(HasSubstr(message), HasSubstr("grid \"k\"")));
  };
  EXPECT_THAT(parsing("barrier"), fails("no terminator"));
  EXPECT_THAT(parsing("return\nreturn"), fails("code follows it"));
  EXPECT_THAT(parsing("%a: i32 = add 1:i32, 1:i64\nreturn"), fails("'add' from line 0: its types"));
  EXPECT_THAT(parsing("%a: i32 = add 1:i32\nreturn"), fails("number of operands"));
  EXPECT_THAT(parsing("block {\n%a: i32 = lane\n}\n%b: i32 = popcount %a\nreturn"), fails("visible"));
  EXPECT_THAT(parsing("block ^a {\n}\nexit ^a"), fails("does not enclose"));
  EXPECT_THAT(parsing("%a: i32 = block {\n}\nreturn"), fails("values do not match"));
  EXPECT_THAT(parsing("block {\nrepeat\n}\nreturn"), fails("not a loop"));
  EXPECT_THAT(parsing("phase {\nbarrier\n}\nreturn"), fails("inside a phase"));
  EXPECT_THAT(parsing("%a: i32 = atomic_load relaxed device @x[0:i32] align 2\nreturn"), fails("must be aligned"));
  EXPECT_THAT(parsing("%a: i64 = argument #12\nreturn"), fails("outside the argument block"));
  EXPECT_THAT(parsing("fail #0"), fails("no such site"));
}

}  // namespace
}  // namespace dc::ir
