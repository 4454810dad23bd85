// Needs NVRTC but no GPU.
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "backends/cuda/compiler.hpp"
#include "ir/text.hpp"
#include "random_kernel.hpp"
#include "runtime/environment.hpp"

namespace dc::test {
namespace {

class CudaSource : public testing::Test {
 protected:
  void SetUp() override {
    try {
      compiler.emplace(paths);
    } catch (const std::runtime_error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void expect_compiles(const ir::Function& fn, unsigned architecture) const {
    const source::Program program = source::generate(fn, source::cuda_target(architecture));
    EXPECT_NO_THROW((void)compiler->compile(program, 0, {architecture})) << program.source;
  }

  const runtime::Environment& environment = runtime::environment();
  cuda::SearchPaths paths{environment.nvrtc, environment.cuda_home, environment.library_path};
  std::optional<cuda::Compiler> compiler;
};

/// Each version of each kernel lies in this program as a C string.
std::set<std::string> embedded_kernels() {
  std::ifstream program("/proc/self/exe", std::ios::binary);
  std::set<std::string> kernels;
  for (std::string text; std::getline(program, text, '\0');) {
    const std::size_t start = std::min(text.find("for_each \""), text.find("grid \""));
    if (start != std::string::npos && text.ends_with("\n}\n")) kernels.insert(text.substr(start));
  }
  return kernels;
}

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
