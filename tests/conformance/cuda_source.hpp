// The fixture of tests that need NVRTC but no GPU.
#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "backends/cuda/compiler.hpp"
#include "ir/text.hpp"
#include "runtime/environment.hpp"

namespace dc::test {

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
inline std::set<std::string> embedded_kernels() {
  std::ifstream program("/proc/self/exe", std::ios::binary);
  std::set<std::string> kernels;
  for (std::string text; std::getline(program, text, '\0');) {
    const std::size_t start = std::min(text.find("for_each \""), text.find("grid \""));
    if (start != std::string::npos && text.ends_with("\n}\n")) kernels.insert(text.substr(start));
  }
  return kernels;
}

}  // namespace dc::test
