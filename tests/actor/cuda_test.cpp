#include <dlfcn.h>

#include "cuda_source.hpp"
#include "probe.hpp"

namespace {

using ActorSource = dc::test::CudaSource;

TEST_F(ActorSource, EveryKernelCompilesForCuda) {
  const std::set<std::string> kernels = dc::test::embedded_kernels();
  EXPECT_GT(kernels.size(), 40);
  for (const std::string& text : kernels) {
    if (text.find("Shards<") == std::string::npos) expect_compiles(dc::ir::parse(text), text.size() % 2 == 0 ? 75 : 90);
  }
}

RUN_IN_SETUPS(Neighbours);

// An endless kernel would block each of these calls for ever.
TEST_P(Neighbours, CanAllocateFreeLoadModulesAndCallCublas) {
  if (!device().id().starts_with("cuda")) GTEST_SKIP() << "it calls CUDA";
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const cublas = dlopen("libcublas.so", RTLD_NOW);
  if (cublas == nullptr) GTEST_SKIP() << dlerror();
  const auto call = []<class... A>(void* library, const char* name, A... arguments) {
    return reinterpret_cast<int (*)(A...)>(dlsym(library, name))(arguments...);
  };
  const auto probes = spawn<Probe>(2);
  probes.tell(0, Token{-1, 0});
  ASSERT_EQ(probes.ask(1, Note{1}).get(), 1);

  void* handle = nullptr;
  void* module = nullptr;
  float* matrix = nullptr;
  float value = 3;
  const float zero = 0;
  ASSERT_EQ(call(cublas, "cublasCreate_v2", &handle), 0);
  ASSERT_EQ(call(driver, "cuMemAlloc_v2", &matrix, std::size_t{1} << 20U), 0);
  ASSERT_EQ(call(driver, "cuMemcpyHtoD_v2", matrix, &value, sizeof value), 0);
  ASSERT_EQ(call(cublas, "cublasSgemm_v2", handle, 0, 0, 1, 1, 1, &value, matrix, 1, matrix, 1, &zero, matrix + 64, 1),
            0);
  ASSERT_EQ(call(driver, "cuMemcpyDtoH_v2", &value, matrix + 64, sizeof value), 0);
  EXPECT_EQ(value, 27);
  EXPECT_EQ(call(driver, "cuModuleLoadData", &module,
                 ".version 6.0\n.target sm_50\n.address_size 64\n.entry empty() { ret; }"),
            0);
  EXPECT_EQ(call(driver, "cuModuleUnload", module), 0);
  EXPECT_EQ(call(driver, "cuMemFree_v2", matrix), 0);
  EXPECT_EQ(call(cublas, "cublasDestroy_v2", handle), 0);
  EXPECT_EQ(probes.ask(1, Note{1}).get(), 2);
}

}  // namespace
