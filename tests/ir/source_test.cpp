// What no device here lacks, and launches that are too large to run.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/source/plan.hpp"
#include "ir/text.hpp"

namespace dc::source {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

ir::Function kernel(const std::string& body) {
  return ir::parse("for_each \"k\" arguments 2048 {\nfile \"k.cpp\"\nroot @x global bytes 8 align 8 at 0\n" + body +
                   "\nreturn\n}");
}

constexpr Target least{.dialect = &opencl, .f64 = false, .table_bytes = 2};

TEST(Source, NamesWhatTheTargetLacks) {
  const auto generating = [](const std::string& body) { return [=] { generate(kernel(body), least); }; };
  EXPECT_THAT(generating("store @x[0:i32] align 8, 1:f64 !7"),
              ThrowsMessage<Unsupported>(HasSubstr("double at line 7")));
  EXPECT_THAT(generating("%a: i64 = atomic add relaxed device @x[0:i32] align 8, 1:i64 !8"),
              ThrowsMessage<Unsupported>(HasSubstr("64-bit atomic at line 8")));
  EXPECT_THAT(generating("root @t constant bytes 3 align 1 data 010203"),
              ThrowsMessage<Unsupported>(HasSubstr("3 bytes of constant tables, but this device holds 2")));
}

TEST(Source, EmulatesAnAtomicOnlyWhereItIsMissing) {
  const ir::Function fn = kernel("%a: f64 = atomic add relaxed system @x[0:i32] align 8, 1:f64");
  EXPECT_THAT(generate(fn, cuda_target(50)).source, HasSubstr("atomicCAS("));
  EXPECT_THAT(generate(fn, cuda_target(60)).source, HasSubstr("atomicAdd_system("));
}

TEST(Source, ArgumentsPastTheParameterLimitGoThroughMemory) {
  const ir::Function fn = kernel("%a: i64 = argument #2040\nstore @x[0:i32] align 8, %a");
  EXPECT_TRUE(generate(fn, least).interface.has(Pointer::arguments));
  EXPECT_TRUE(generate(fn, cuda_target(90)).interface.passes_arguments());
}

TEST(Source, OnlyAGuardedKernelHasRestrictedPointers) {
  const auto copy = [](const std::string& options) {
    return ir::parse("for_each \"k\" arguments 48 " + options + R"( {
      root @in global bytes 4 align 4 at 0
      root @out global bytes 4 align 4 at 32
      %i: i32 = global_id #0
      %v: f32 = load @in[%i * 4] align 4
      store @out[%i * 4] align 4, %v
      return
    })");
  };
  for (const auto& [target, word] : {std::pair{cuda_target(90), "__restrict__"}, std::pair{least, "restrict"}}) {
    const Program guarded = generate(copy("guarded"), target);
    ASSERT_EQ(guarded.entries.size(), 2);
    for (const Entry& entry : guarded.entries) {
      const std::size_t start = guarded.source.find(entry.name + '(');
      const std::string parameters = guarded.source.substr(start, guarded.source.find('{', start) - start);
      EXPECT_THAT(parameters, HasSubstr(std::string(word) + " in_r0"));
      EXPECT_THAT(parameters, HasSubstr(std::string(word) + " out_r1"));
    }
    EXPECT_THAT(generate(copy(""), target).source, testing::Not(HasSubstr("restrict")));
  }
}

TEST(Source, DispatchesCoverAPlanOnce) {
  std::vector<std::pair<Triple, Triple>> parts;
  for_each_dispatch({0, {5, 70'000, 1}, {1, 1, 1}, 0}, {4, 65'535, 65'535},
                    [&](const Triple& first, const Triple& groups) { parts.emplace_back(first, groups); });
  const decltype(parts) expected{{{0, 0, 0}, {4, 65'535, 1}},
                                 {{4, 0, 0}, {1, 65'535, 1}},
                                 {{0, 65'535, 0}, {4, 4465, 1}},
                                 {{4, 65'535, 0}, {1, 4465, 1}}};
  EXPECT_EQ(parts, expected);
}

}  // namespace
}  // namespace dc::source
