#include "cuda_source.hpp"

#include "random_kernel.hpp"

namespace dc::test {
namespace {

TEST_F(CudaSource, EveryKernelOfThisSuiteCompiles) {
  const std::set<std::string> kernels = embedded_kernels();
  EXPECT_GT(kernels.size(), 150);
  for (const std::string& text : kernels) expect_compiles(ir::parse(text), text.size() % 2 == 0 ? 75 : 90);
}

TEST_F(CudaSource, LowLevelKernelsCompileToTheirInstructions) {
  std::map<unsigned, std::string> ptx;
  for (const std::string& text : embedded_kernels()) {
    const ir::Function fn = ir::parse(text);
    const auto is_low_level = [](const ir::Node* x) {
      return x->op == ir::Op::Ptx || is_mma(x->op) || is_named_barrier(x->op);
    };
    if (!fn.guarded || !contains(fn.body, is_low_level)) continue;
    for (const unsigned architecture : {75, 80}) {
      expect_compiles(fn, architecture);
      ptx[architecture] +=
          compiler->compile(source::generate(fn, source::cuda_target(architecture)), 0, {architecture, true});
    }
  }
  for (const char* word :
       {"prmt.b32", "nanosleep", "barrier.sync 1, 64", "barrier.arrive 1, 64", "m16n8k8.row.col.f32.f16"})
    EXPECT_NE(ptx[75].find(word), std::string::npos) << word;
  for (const char* word : {"cvt.rn.bf16.f32", "m16n8k16.row.col.f32.f16", "m16n8k16.row.col.f32.bf16"})
    EXPECT_NE(ptx[80].find(word), std::string::npos) << word;
}

TEST_F(CudaSource, RandomIrCompiles) {
  for (std::uint32_t seed = 0; seed < 10; ++seed) expect_compiles(random_kernel(seed, ir::Kind::Grid), 80);
}

TEST_F(CudaSource, EmbeddingGivesACubinForEachArchitectureAndPtxForTheNewest) {
  const ir::Function fn = random_kernel(1, ir::Kind::ForEach);
  const std::vector<cuda::Binary> binaries = cuda::compile_ahead(std::array{&fn, &fn}, 0, std::array{90U, 80U}, paths);
  ASSERT_EQ(binaries.size(), 3);
  EXPECT_EQ(binaries[1].key, cuda::binary_key(source::generate(fn, source::cuda_target(80)), 0, {80}));
  EXPECT_TRUE(binaries[1].bytes.starts_with("\177ELF"));
  EXPECT_TRUE(binaries[2].key.starts_with("compute_90 "));
  EXPECT_NE(binaries[2].bytes.find(".target sm_90"), std::string::npos);
}

}  // namespace
}  // namespace dc::test
