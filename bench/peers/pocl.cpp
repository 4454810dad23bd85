#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <memory>
#include <stdexcept>

#include "peers.hpp"

/// The library is loaded at run time, so that the benchmark runs without it.
#define CL(function) \
  (reinterpret_cast<decltype(&function)>(dlsym(library(), #function)))  // NOLINT(bugprone-macro-parentheses)

namespace bench {
namespace {

constexpr const char* source =
#include "opencl_source.inc"
    ;

void* library() {
  static void* const handle = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error("libOpenCL.so.1 is not installed");
  return handle;
}

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error(fmt::format("OpenCL error {}", status));
}

cl_device_id find_pocl() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  CL(clGetPlatformIDs)(platforms.size(), platforms.data(), &count);
  for (cl_platform_id platform : std::span(platforms).first(count)) {
    std::array<char, 256> name{};
    CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    cl_device_id device = nullptr;
    if (std::string_view(name.data()) == "Portable Computing Language" &&
        CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) {
      return device;
    }
  }
  throw std::runtime_error("PoCL is not installed");
}

struct Pocl {
  cl_device_id device = find_pocl();
  cl_context context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, nullptr);
  cl_program strict = build("-w");
  cl_program fast = build("-w -cl-fast-relaxed-math");

  cl_program build(const char* options) {
    const char* text = source;
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &text, nullptr, nullptr);
    check(CL(clBuildProgram)(program, 1, &device, options, nullptr, nullptr));
    return program;
  }
};

struct Range {
  std::array<std::size_t, 3> global;
  std::array<std::size_t, 3> local;
};

Range range_of(int id, std::size_t n) {
  const auto line = [](std::size_t items, std::size_t group) {
    return Range{{items, 1, 1}, {std::min(items, group), 1, 1}};
  };
  switch (id) {
    case id_blur: return line(n, 16);
    case id_stencil: return {{n - 2, n - 2, n - 2}, {n - 2, 2, 1}};
    case id_mandelbrot: return {{n / 16, n, 1}, {n / 16, 1, 1}};
    case id_black_scholes: return line(n / 16, 64);
    case id_nbody: return line(n / 16, 4);
    case id_raytrace: return {{n, n, 1}, {n, 1, 1}};
    case id_histogram: return line(std::min<std::size_t>(n / 65536, 64), 1);
    case id_matmul: return line(n / 64, 1);
    case id_reduce: return line(n / REDUCE_BLOCK * 256, 256);
    case id_convolve:
    case id_softmax: return line(n, 16);
    case id_transpose: return {{n / 16, n / 16, 1}, {4, 4, 1}};
    case id_kmeans: return line(n / 16, 64);
    case id_fir: return line(n / 64, 32);
    case id_monte_carlo: return line(n / 16, 16);
    case id_ycbcr: return line(n, 4096);
    case id_rotate: return {{n, n, 1}, {64, 64, 1}};
    default: return line(n, 1024);
  }
}

/// A kernel with its arguments. PoCL works in the problem's own memory, so its results need no copy.
class Bound {
 public:
  Bound(const Pocl& pocl, cl_program program, const Problem& problem)
      : queue_(pocl.queue), range_(range_of(problem.id, problem.n)) {
    cl_int status = CL_SUCCESS;
    // OpenCL C has a `rotate` of its own.
    const std::string name(problem.id == id_rotate ? "rotate_image" : benchmarks()[problem.id].name);
    kernel_ = CL(clCreateKernel)(program, name.c_str(), &status);
    check(status);
    cl_uint index = 0;
    for (const Array& array : problem.arrays) {
      const std::span<std::byte> bytes = array.bytes();
      buffers_.push_back(CL(clCreateBuffer)(pocl.context, CL_MEM_USE_HOST_PTR, bytes.size(), bytes.data(), &status));
      check(status);
      check(CL(clSetKernelArg)(kernel_, index++, sizeof(cl_mem), &buffers_.back()));
      if (problem.id == id_histogram) bins_ = bytes;
    }
    check(CL(clSetKernelArg)(kernel_, index, sizeof problem.n, &problem.n));
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() {
    CL(clReleaseKernel)(kernel_);
    for (cl_mem buffer : buffers_) CL(clReleaseMemObject)(buffer);
  }

  void run(int count) const {
    static const auto enqueue = CL(clEnqueueNDRangeKernel);
    static const auto finish = CL(clFinish);
    for (int i = 0; i < count; ++i) {
      std::ranges::fill(bins_, std::byte{0});
      check(enqueue(queue_, kernel_, 3, nullptr, range_.global.data(), range_.local.data(), 0, nullptr, nullptr));
      check(finish(queue_));
    }
  }

 private:
  cl_command_queue queue_;
  Range range_;
  cl_kernel kernel_ = nullptr;
  std::vector<cl_mem> buffers_;
  std::span<std::byte> bins_;
};

}  // namespace

void add_pocl(std::vector<Contender>& peers, const Problem& problem) {
  static const Pocl pocl;
  for (const bool fast_math : {false, true}) {
    const auto bound = std::make_shared<Bound>(pocl, fast_math ? pocl.fast : pocl.strict, problem);
    peers.push_back({"pocl", fast_math ? "fast math" : "", fast_math, [=](int count) { bound->run(count); }});
  }
}

}  // namespace bench
