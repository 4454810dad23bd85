#include "cuda_source.hpp"

namespace {

using QuerySource = dc::test::CudaSource;

TEST_F(QuerySource, EveryKernelCompilesForCuda) {
  const std::set<std::string> kernels = dc::test::embedded_kernels();
  EXPECT_GT(kernels.size(), 100);
  for (const std::string& text : kernels) expect_compiles(dc::ir::parse(text), text.size() % 2 == 0 ? 75 : 90);
}

}  // namespace
