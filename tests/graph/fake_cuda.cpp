// It is built against the toolkit's header, so it reads our structs and numbers as the real driver would.
#include "fake_cuda.hpp"

#include <cuda.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

FakeCuda& fake_cuda() {
  static FakeCuda state;
  return state;
}

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr,*-no-malloc)
#define DOES_NOTHING(name)                          \
  extern "C" CUresult fake_##name() __asm__(#name); \
  CUresult fake_##name() { return CUDA_SUCCESS; }
// clang-format off
DOES_NOTHING(cuInit) DOES_NOTHING(cuGetErrorName) DOES_NOTHING(cuGetErrorString) DOES_NOTHING(cuDeviceGet)
DOES_NOTHING(cuDeviceGetName) DOES_NOTHING(cuDevicePrimaryCtxRetain) DOES_NOTHING(cuCtxGetCurrent)
DOES_NOTHING(cuCtxSetCurrent) DOES_NOTHING(cuStreamCreate) DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamWaitEvent) DOES_NOTHING(cuEventCreate) DOES_NOTHING(cuEventDestroy_v2) DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventQuery) DOES_NOTHING(cuEventSynchronize) DOES_NOTHING(cuEventElapsedTime)
DOES_NOTHING(cuModuleLoadData) DOES_NOTHING(cuModuleGetFunction) DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuLaunchCooperativeKernel) DOES_NOTHING(cuGraphDestroy)
    // clang-format on

    namespace {
  template <class T, class Value>
  CUresult answer(T * place, Value value) {
    *place = static_cast<T>(value);
    return CUDA_SUCCESS;
  }

  void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

/// NVRTC asks, and does without.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDriverGetVersion(int* version) { return answer(version, 13000); }
CUresult cuDeviceGetCount(int* count) { return answer(count, 1); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return answer(bytes, 1 << 30); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 2);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(value, 99 << 10);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return answer(value, 2048);
    default: return answer(value, 1024);
  }
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
  if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS) return answer(value, 40);
  return answer(value, attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES ? 24 : 1024);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, CUfunction, int, std::size_t) {
  return answer(groups, 8);
}
CUresult cuOccupancyMaxPotentialBlockSize(int*, int* size, CUfunction, CUoccupancyB2DSize, std::size_t, int) {
  return answer(size, 768);
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) { return answer(memory, std::calloc(bytes, 1)); }
CUresult cuMemFreeHost(void* memory) { return std::free(memory), CUDA_SUCCESS; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned) {
  return answer(address, reinterpret_cast<std::uintptr_t>(memory));
}
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return cuMemHostGetDevicePointer(address, std::calloc(bytes, 1), 0);
}
CUresult cuMemFree(CUdeviceptr address) { return cuMemFreeHost(pointer(address)); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream) {
  return std::memset(pointer(to), value, bytes), CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream) {
  return std::memcpy(pointer(to), from, bytes), CUDA_SUCCESS;
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
  return std::memcpy(to, pointer(from), bytes), CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream,
                        void**, void**) {
  return ++fake_cuda().kernel_launches, CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph*, unsigned) { return fake_cuda().nodes.clear(), CUDA_SUCCESS; }

#undef cuGraphAddKernelNode
extern "C" CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph, const CUgraphNode* after, std::size_t count,
                                         const CUDA_KERNEL_NODE_PARAMS_v1* kernel) {
  FakeCuda& state = fake_cuda();
  FakeCuda::Node added{{},
                       kernel->gridDimX * kernel->gridDimY * kernel->gridDimZ * kernel->blockDimX * kernel->blockDimY *
                           kernel->blockDimZ,
                       nullptr};
  if (state.parameter_count != 0)
    std::memcpy(static_cast<void*>(&added.last_pointer), kernel->kernelParams[state.parameter_count - 1],
                sizeof(void*));
  for (std::size_t i = 0; i < count; ++i) added.after.push_back(reinterpret_cast<std::uintptr_t>(after[i]) - 1);
  state.nodes.push_back(added);
  return answer(node, reinterpret_cast<CUgraphNode>(state.nodes.size()));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* graph, CUgraph, unsigned long long) {
  return answer(graph, reinterpret_cast<CUgraphExec>(static_cast<std::uintptr_t>(++fake_cuda().instantiated)));
}

CUresult cuGraphExecDestroy(CUgraphExec) { return ++fake_cuda().destroyed, CUDA_SUCCESS; }

CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  FakeCuda& state = fake_cuda();
  if (const int node = std::exchange(state.faulting_node, -1); node >= 0)
    *static_cast<std::uint64_t*>(state.nodes[node].last_pointer) = 1;
  return ++state.graph_launches, CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr,*-no-malloc)
