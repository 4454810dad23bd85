#include "peers.hpp"

#include <algorithm>
#include <stdexcept>

#include "gomp.hpp"

// Each build of openmp.cpp and of an ISPC file has one entry, and is null here if it was left out.
extern "C" {
using OpenMpEntry = void(int id, void* const* arrays, int n);
using IspcEntry = void(int id, void* const* arrays, int n, int task, int tasks);

#define OPENMP_BUILDS(X) X(default) X(wide)
#define ISPC_TARGETS(X) \
  X(avx2_i32x8) X(avx2_i32x16) X(avx2_i8x32) X(avx512skx_i32x16) X(avx512skx_i16x32) X(avx512skx_i8x64) X(neon_i32x8)
#define DECLARE_OPENMP(build) [[gnu::weak]] OpenMpEntry openmp_##build##_strict, openmp_##build##_fast;
#define DECLARE_ISPC(target) \
  [[gnu::weak]] IspcEntry ispc_##target##_strict, ispc_##target##_fast, ispc_##target##_pipelines;
OPENMP_BUILDS(DECLARE_OPENMP)
ISPC_TARGETS(DECLARE_ISPC)
OpenMpEntry scalar_loops;
}

namespace bench {
namespace {

bool runs_here([[maybe_unused]] std::string_view target) {
#ifdef __x86_64__
  return target.starts_with("avx512") ? __builtin_cpu_supports("avx512vl") : __builtin_cpu_supports("avx2");
#else
  return true;
#endif
}

struct Call {
  int id;
  std::vector<void*> arrays;
  int n;
  IspcEntry* ispc = nullptr;
};

void add_openmp(std::vector<Contender>& peers, const Call& call, const char* name, const char* build,
                OpenMpEntry* entry, bool fast_math) {
  if (entry == nullptr) return;
  peers.push_back({name, build, fast_math, [=](int count) {
                     for (int i = 0; i < count; ++i) entry(call.id, call.arrays.data(), call.n);
                   }});
}

void run_ispc_task(void* data) {
  const Call& call = *static_cast<const Call*>(data);
  call.ispc(call.id, call.arrays.data(), call.n, omp_get_thread_num(), omp_get_num_threads());
}

void add_ispc(std::vector<Contender>& peers, Call call, const char* target, IspcEntry* entry, bool fast_math) {
  if (entry == nullptr || !runs_here(target)) return;
  call.ispc = entry;
  peers.push_back({"ispc", target, fast_math, [call](int count) mutable {
                     for (int i = 0; i < count; ++i) {
                       if (call.id == id_histogram) std::fill_n(static_cast<int*>(call.arrays[1]), BINS, 0);
                       GOMP_parallel(run_ispc_task, &call, 0, 0);
                     }
                   }});
}

template <class Add>
void add_if_present(const char* name, Report& report, Add add) {
  try {
    add();
  } catch (const std::runtime_error& error) {
    report.left_out(name, error.what());
  }
}

/// Also gives the peers as many threads as `device` has.
Call prepare_call(const dc::Device& device, const Problem& problem) {
  omp_set_num_threads(static_cast<int>(device.info().compute_units));
  Call call{problem.id, {}, problem.n};
  for (const Array& array : problem.arrays) call.arrays.push_back(array.bytes().data());
  return call;
}

void note_missing_ispc(const std::vector<Contender>& peers, Report& report) {
  if (std::ranges::count(peers, "ispc", &Contender::name) == 0) {
    report.left_out("ispc", "it was not found at build time, or has no target for this processor");
  }
}

std::vector<Contender> cpu_peers(const dc::Device& device, const Problem& problem, Report& report) {
  const Call call = prepare_call(device, problem);
  std::vector<Contender> peers;
#define ADD_OPENMP(build)                                                    \
  add_openmp(peers, call, "openmp", #build, openmp_##build##_strict, false); \
  add_openmp(peers, call, "openmp", #build ", fast math", openmp_##build##_fast, true);
#define ADD_ISPC(target)                                         \
  add_ispc(peers, call, #target, ispc_##target##_strict, false); \
  add_ispc(peers, call, #target ", fast math", ispc_##target##_fast, true);
  OPENMP_BUILDS(ADD_OPENMP)
  ISPC_TARGETS(ADD_ISPC)
  add_openmp(peers, call, "scalar", "", scalar_loops, false);
  note_missing_ispc(peers, report);
  add_if_present("pocl", report, [&] { add_pocl(peers, problem); });
  return peers;
}

}  // namespace

#ifndef BENCH_HAS_POCL
void add_pocl(std::vector<Contender>&, const Problem&) { throw std::runtime_error("no OpenCL headers at build time"); }
#endif
#ifndef BENCH_HAS_HALIDE
void add_halide(std::vector<Contender>&, const Problem&) { throw std::runtime_error("no Halide at build time"); }
#endif
#ifndef BENCH_HAS_CUDA
void add_cuda(std::vector<Contender>&, const dc::Device&, const Problem&, bool) {
  throw std::runtime_error("no nvcc at build time");
}
void add_cuda_driver(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem) {
  add_cuda(peers, device, problem, false);
}
void add_cuda_pipeline(std::vector<Contender>& peers, const dc::Device& device, const Problem& problem) {
  add_cuda(peers, device, problem, false);
}
#endif

void stop_openmp_threads() {
  constexpr int soft_pause = 1;
  omp_pause_resource_all(soft_pause);
}

std::vector<Contender> peers_for(const dc::Device& device, const Problem& problem, bool with_copy, Report& report) {
  std::vector<Contender> peers;
  if (device.info().kind == dc::DeviceKind::cpu) return cpu_peers(device, problem, report);
  if (device.info().kind == dc::DeviceKind::software) add_if_present("pocl", report, [&] { add_pocl(peers, problem); });
  if (is_cuda(device)) add_if_present("cuda", report, [&] { add_cuda(peers, device, problem, with_copy); });
  return peers;
}

std::vector<Contender> launch_peers_for(const dc::Device& device, const Problem& problem, Report& report) {
  std::vector<Contender> peers;
  if (is_cuda(device)) {
    add_if_present("cuda", report, [&] { add_cuda_driver(peers, device, problem); });
  } else {
    peers = peers_for(device, problem, false, report);
    std::erase_if(peers, [](const Contender& peer) { return peer.fast_math || peer.name == "scalar"; });
  }
  return peers;
}

std::vector<Contender> pipeline_peers_for(const dc::Device& device, const Problem& problem, Report& report) {
  std::vector<Contender> peers;
  if (device.info().kind == dc::DeviceKind::cpu) {
    const Call call = prepare_call(device, problem);
#define ADD_ISPC_PIPELINES(target) add_ispc(peers, call, #target, ispc_##target##_pipelines, false);
    ISPC_TARGETS(ADD_ISPC_PIPELINES)
    note_missing_ispc(peers, report);
    add_if_present("halide", report, [&] { add_halide(peers, problem); });
  }
  if (is_cuda(device)) add_if_present("cuda", report, [&] { add_cuda_pipeline(peers, device, problem); });
  return peers;
}

}  // namespace bench
