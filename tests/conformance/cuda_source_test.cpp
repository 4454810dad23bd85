#include "cuda_source.hpp"

#include "random_kernel.hpp"

namespace dc::test {
namespace {

TEST_F(CudaSource, EveryKernelOfThisSuiteCompiles) {
  const std::set<std::string> kernels = embedded_kernels();
  EXPECT_GT(kernels.size(), 150);
  for (const std::string& text : kernels) expect_compiles(ir::parse(text), text.size() % 2 == 0 ? 75 : 90);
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
