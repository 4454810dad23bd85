#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <memory>
#include <stdexcept>

#include "peers.hpp"

// The two builds of kernels.cu, and of plain_kernels.cu.
extern "C" const void* cuda_strict(int id, void* const* arrays, int n);
extern "C" const void* cuda_fast(int id, void* const* arrays, int n);
extern "C" void plain_cuda_strict(int id, void* const* arrays, int n);
extern "C" void plain_cuda_fast(int id, void* const* arrays, int n);
// From pipelines.cu.
extern "C" void cuda_pipelines(int id, void* const* arrays, int n);

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using DeviceMemory = std::shared_ptr<void>;

DeviceMemory allocate(std::size_t size_bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, size_bytes));
  return {memory, cudaFree};
}

/// A problem's arrays on the device.
struct Mirror {
  Mirror(const dc::Device& device, const Problem& problem) {
    check(cudaSetDevice(cuda_number(device)));
    for (const Array& array : problem.arrays) {
      const std::span<std::byte> bytes = array.bytes();
      arrays.push_back(owners.emplace_back(allocate(bytes.size())).get());
      check(cudaMemcpy(arrays.back(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
      total_bytes += bytes.size();
    }
  }

  void copy_results(const Problem& problem, cudaMemcpyKind direction) const {
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (!problem.arrays[i].result) continue;
      const std::span<std::byte> bytes = problem.arrays[i].bytes();
      void* from = arrays[i];
      void* to = bytes.data();
      if (direction == cudaMemcpyHostToDevice) std::swap(from, to);
      check(cudaMemcpy(to, from, bytes.size(), direction));
    }
  }

  std::vector<DeviceMemory> owners;
  std::vector<void*> arrays;
  std::size_t total_bytes = 0;
};

template <class Queue>
std::function<void(int)> batched(const Queue& queue) {
  return [=](int count) {
    for (int i = 0; i < count; ++i) queue();
    check(cudaGetLastError());
    check(cudaStreamSynchronize(nullptr));
  };
}

template <class Entry>
Contender contender(const char* name, const char* variant, bool fast_math, Entry* entry,
                    const std::shared_ptr<Mirror>& mirror, const Problem& problem) {
  return {.name = name,
          .variant = variant,
          .fast_math = fast_math,
          .run = batched([=, &problem] { entry(problem.id, mirror->arrays.data(), problem.n); }),
          .fetch = [=, &problem] { mirror->copy_results(problem, cudaMemcpyDeviceToHost); },
          .load = [=, &problem] { mirror->copy_results(problem, cudaMemcpyHostToDevice); }};
}

}  // namespace

void add_cuda(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem, bool with_copy) {
  const auto mirror = std::make_shared<Mirror>(device, problem);
  for (const bool fast_math : {false, true}) {
    const char* variant = fast_math ? "fast math" : "";
    const auto plain = fast_math ? plain_cuda_fast : plain_cuda_strict;
    peers.push_back(contender("cuda", variant, fast_math, fast_math ? cuda_fast : cuda_strict, mirror, problem));
    // Tuning for a large problem can cost a small one, where an expert would keep the plain kernel.
    peers.push_back(contender("cuda", fast_math ? "plain, fast math" : "plain", fast_math, plain, mirror, problem));
    peers.push_back(contender("plain cuda", variant, fast_math, plain, mirror, problem));
  }
  if (with_copy) {
    // It reads and writes as many bytes in all as the kernel must.
    const std::size_t size_bytes = mirror->total_bytes / 2 / 256 * 256;
    const auto copy = [size_bytes, from = allocate(size_bytes), to = allocate(size_bytes)] {
      cudaMemcpyAsync(to.get(), from.get(), size_bytes, cudaMemcpyDeviceToDevice);
    };
    peers.push_back({.name = "copy", .variant = {}, .run = batched(copy), .has_results = false});
  }
}

void add_cuda_pipeline(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem) {
  peers.push_back(contender("cuda", "", false, cuda_pipelines, std::make_shared<Mirror>(device, problem), problem));
}

void add_cuda_driver(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem) {
  const auto mirror = std::make_shared<Mirror>(device, problem);
  cudaFunction_t function = nullptr;
  check(cudaGetFuncBySymbol(&function, cuda_strict(kernel_count, nullptr, 0)));
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto launch = reinterpret_cast<decltype(&cuLaunchKernel)>(dlsym(driver, "cuLaunchKernel"));
  const auto synchronize = reinterpret_cast<decltype(&cuStreamSynchronize)>(dlsym(driver, "cuStreamSynchronize"));
  peers.push_back({"driver", "", false, [=, n = problem.n](int count) mutable {
                     std::array<void*, 4> arguments{&mirror->arrays[0], &mirror->arrays[1], &mirror->arrays[2], &n};
                     for (int i = 0; i < count; ++i) {
                       if (launch(function, 1, 1, 1, n / 4, 1, 1, 0, stream, arguments.data(), nullptr) !=
                               CUDA_SUCCESS ||
                           synchronize(stream) != CUDA_SUCCESS) {
                         throw std::runtime_error("a launch through the CUDA driver failed");
                       }
                     }
                   }});
}

}  // namespace bench
