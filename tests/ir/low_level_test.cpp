// Inline PTX, named barriers, matrix products and combined atomics, from IR to source.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "codegen/source/program.hpp"
#include "ir/rewriter.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "passes/combine_atomics.hpp"
#include "passes/converge.hpp"
#include "passes/named_barriers.hpp"
#include "random_kernel.hpp"

namespace dc::test {
namespace {

using namespace ir;
using source::cuda_target;
using testing::HasSubstr;
using testing::Not;

constexpr source::Target opencl{.dialect = &source::opencl};

Function kernel(const std::string& body, const std::string& options = "guarded") {
  Function fn = parse(fmt::format(R"(grid "k" arguments 32 {} {{
    root @x global bytes 4 align 4 at 0
    site #0 failure "first"
    site #1 failure "second"
    %i: i32 = local_id #0
    %low: bool = ult %i, 32:i32
    {}
    return
  }})",
                                  options, body));
  verify(fn);
  return fn;
}

std::string source_of(const std::string& body, const source::Target& target) {
  return source::generate(kernel(body), target).source;
}

TEST(Ptx, ItsTextStaysTextAndOnlyANewEnoughGpuGetsIt) {
  const Function fn = kernel(R"(%has: bool = has_ptx #80
    if %has {
      %unused: i32, %b: f64 = ptx "a\22); \5c\0a??/ %0 %1 %2" %i
    } else {
      store @x[%i * 4] align 4, 1234:i32
    })");
  EXPECT_EQ(print(parse(print(fn))), print(fn));
  const std::string chosen = source::generate(parse(print(fn)), cuda_target(80)).source;
  EXPECT_THAT(chosen, HasSubstr(R"(asm volatile("a\042); \134\012\077\077/ %0 %1 %2" : "+r"(unused_)"));
  EXPECT_THAT(chosen, Not(HasSubstr("1234")));
  for (const source::Target& other : {cuda_target(75), opencl})
    EXPECT_THAT(source::generate(fn, other).source, testing::AllOf(HasSubstr("1234"), Not(HasSubstr("asm"))));
}

TEST(NamedBarriers, TheHardwareRunsThemOnlyWhereNothingCanStrandAnItem) {
  const std::string sync = "barrier_sync #0 1:i32, 64:i32, false\n";
  const std::string shuffle = "%s: i32 = shuffle %i, 0:i32\n";
  const auto uses_hardware = [](const std::string& body, const source::Target& target = cuda_target(70)) {
    return source_of(body, target).find("barrier.sync") != std::string::npos;
  };
  EXPECT_TRUE(uses_hardware(sync));
  EXPECT_TRUE(uses_hardware("barrier\nif %low {\n" + sync + "}"));
  EXPECT_TRUE(uses_hardware("if %low {\n" + sync + shuffle + "}"));
  EXPECT_FALSE(uses_hardware("barrier\nif %low {\n" + sync + shuffle + "}"));
  EXPECT_FALSE(uses_hardware(sync + "if %low {\nbarrier\n}\n" + sync));
  EXPECT_FALSE(uses_hardware("assert #0 %low\n" + sync));
  EXPECT_FALSE(uses_hardware("barrier_sync #0 1:i32, 64:i32, true"));
  EXPECT_FALSE(uses_hardware("barrier_sync #0 1:i32, 40:i32, false"));
  EXPECT_FALSE(uses_hardware(sync, cuda_target(61)));
  EXPECT_FALSE(uses_hardware(sync, opencl));
}

/// Makes a `for_each` a grid of one item a group, which stops here and there at a barrier for one.
class Interrupter : public Rewriter {
 public:
  Interrupter(const Function& fn, std::uint32_t seed) : Rewriter(fn), random_(seed) {
    result.kind = Kind::Grid;
    result.sites.resize(fn.sites.size() + 2);
  }

 private:
  Node* rewrite(const Node& node) override {
    if (random_() % 8 == 0)
      b.emit(Op::BarrierSync, Type::Void, {b.i32(1), b.i32(1), b.boolean(true)}, source.sites.size());
    return node.op == Op::GlobalId ? b.emit(Op::GroupId, node.type, {}, node.immediate) : copy(node);
  }

  std::mt19937 random_;
};

TEST(NamedBarriers, AnItemResumesAnywhereInRandomIr) {
  for (const std::uint32_t seed : seeds(100)) {
    const Function fn = random_kernel(seed, Kind::ForEach);
    Workload expected(seed, Kind::ForEach);
    Workload work = expected;
    expected.interpret(fn);
    Function lowered = passes::lower_named_barriers(Interrupter(fn, seed).run());
    if (seed % 2 == 0) lowered = passes::converge(lowered, passes::Convergence::Threads);
    verify(lowered);
    work.interpret(lowered);
    ASSERT_EQ(work.faulted, expected.faulted) << "seed " << seed;
    if (!work.faulted) ASSERT_EQ(work.output, expected.output) << "seed " << seed;
  }
}

TEST(Mma, TensorCoresRunItWhereTheyHaveTheType) {
  const auto product = [](const char* op) {
    return fmt::format(
        "%a: f32, %b: f32, %c: f32, %d: f32 = {} #0 %i, %i, %i, %i, %i, %i, 0:f32, 0:f32, 0:f32, 0:f32\n"
        "store @x[%i * 4] align 4, %a",
        op);
  };
  EXPECT_THAT(source_of(product("mma_f16"), cuda_target(70)), Not(HasSubstr("mma.sync")));
  EXPECT_THAT(source_of(product("mma_f16"), cuda_target(75)), HasSubstr("m16n8k8.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(source_of(product("mma_f16"), cuda_target(80)), HasSubstr("m16n8k16.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(source_of(product("mma_bf16"), cuda_target(75)), Not(HasSubstr("mma.sync")));
  EXPECT_THAT(source_of(product("mma_bf16"), cuda_target(80)), HasSubstr("m16n8k16.row.col.f32.bf16.bf16.f32"));
}

TEST(CombineAtomics, LeavesAnUpdateThatSomethingCouldSeeComeLate) {
  const auto combines = [](const std::string& body, const std::string& options = "guarded") {
    const Function fn = kernel(body, options);
    return print(passes::combine_atomics(fn)) != print(fn);
  };
  const std::string add = "%old: i32 = atomic add relaxed device @x[0:i32 * 4] align 4, %i\n";
  EXPECT_TRUE(combines(add));
  EXPECT_TRUE(combines(add + "store @x[1:i32 * 4] align 4, %i"));
  EXPECT_FALSE(combines(add, ""));
  EXPECT_FALSE(combines(add + "store @x[1:i32 * 4] align 4, %old"));
  EXPECT_FALSE(combines(add + "%seen: i32 = load @x[%i * 4] align 4"));
  EXPECT_FALSE(combines(add + "%most: i32 = atomic max relaxed device @x[0:i32 * 4] align 4, %i"));
  EXPECT_FALSE(combines(add + "fence release device"));
  EXPECT_FALSE(combines(add + "grid_barrier"));
  EXPECT_FALSE(combines("%old: i32 = atomic add relaxed device @x[%i * 4] align 4, %i"));
  EXPECT_FALSE(combines("%old: i32 = atomic add release device @x[0:i32 * 4] align 4, %i"));
  EXPECT_FALSE(combines("%old: i32 = atomic add relaxed system @x[0:i32 * 4] align 4, %i"));
}

/// Turns each store to the output into an update of its first word.
class Reducer : public Rewriter {
 public:
  Reducer(const Function& fn, abi::AtomicOp op, Type type) : Rewriter(fn), op_(op), type_(type) {
    result.guarded = true;
  }

 private:
  Node* rewrite(const Node& node) override {
    if (!accesses_memory(node.op) || node.access.root != 1) return copy(node);
    if (node.op != Op::Store) return node.type == Type::Void ? nullptr : result.constant(node.type, 0);
    Node* value = b.resize(mapped(node.operands[1]), Type::I32);
    if (type_ == Type::F32) value = b.emit(Op::SToF, type_, {b.with(Op::SRem, value, 16)});
    b.emit({.op = Op::Atomic, .type = type_, .access = {1, 4, 0, 4}, .atomic = {.op = op_}}, {b.i32(0), value});
    return nullptr;
  }

  abi::AtomicOp op_;
  Type type_;
};

TEST(CombineAtomics, KeepsTheResultOfRandomIr) {
  std::size_t combined = 0;
  for (const std::uint32_t seed : seeds(220)) {
    const unsigned kind = seed % 11;  // Eight ops on integers, and three on floats.
    const Function fn = Reducer(random_kernel(seed, Kind::Grid), static_cast<abi::AtomicOp>(1 + (kind % 8)),
                                kind < 8 ? Type::I32 : Type::F32)
                            .run();
    const Function after = passes::combine_atomics(fn);
    verify(after);
    combined += after.roots.size() > fn.roots.size() ? 1 : 0;
    Workload expected(seed, Kind::Grid);
    Workload work = expected;
    expected.interpret(fn, 1U << (seed % 7));
    work.interpret(after, 1U << (seed % 7));
    ASSERT_EQ(work.faulted, expected.faulted) << "seed " << seed;
    if (!work.faulted) ASSERT_EQ(work.output, expected.output) << "seed " << seed;
  }
  EXPECT_GT(combined, 150);
}

}  // namespace
}  // namespace dc::test
