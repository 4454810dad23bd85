// The part of CUDA's driver API that we use, declared here so that no toolkit is needed to build.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "dotcompute/error.hpp"
#include "support/shared_library.hpp"

namespace dc::cuda {

using Result = int;
using Address = std::uint64_t;
using Context = struct ContextHandle*;
using Stream = struct StreamHandle*;
using Event = struct EventHandle*;
using Module = struct ModuleHandle*;
using Function = struct FunctionHandle*;
using Graph = struct GraphHandle*;
using GraphNode = struct GraphNodeHandle*;
using ExecutableGraph = struct ExecutableGraphHandle*;

inline constexpr Result success = 0;
inline constexpr Result out_of_memory = 2;
inline constexpr Result not_ready = 600;

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr unsigned host_portable_and_mapped = 3;

// NOLINTBEGIN(performance-enum-size): the driver takes an int.
enum class Attribute : int {
  max_threads_per_block = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_shared_bytes = 8,
  multiprocessors = 16,
  max_threads_per_multiprocessor = 39,
  unified_addressing = 41,
  capability_major = 75,
  capability_minor = 76,
  cooperative_launch = 95,
  max_shared_bytes_opt_in = 97,
};
enum class FunctionAttribute : int {
  max_threads_per_block = 0,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8
};
// NOLINTEND(performance-enum-size)

/// `CUDA_KERNEL_NODE_PARAMS_v1`, which the entry point without a suffix takes.
struct KernelNode {
  Function function;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> group_size;
  unsigned shared_bytes;
  void** parameters;
  void** extra;
};

struct Api {
  SharedLibrary library{"libcuda.so.1"};

  Result (*init)(unsigned) = library["cuInit"];
  Result (*driver_version)(int*) = library["cuDriverGetVersion"];
  Result (*error_name)(Result, const char**) = library["cuGetErrorName"];
  Result (*error_text)(Result, const char**) = library["cuGetErrorString"];

  Result (*device_count)(int*) = library["cuDeviceGetCount"];
  Result (*device)(int*, int) = library["cuDeviceGet"];
  Result (*device_name)(char*, int, int) = library["cuDeviceGetName"];
  Result (*device_memory)(std::size_t*, int) = library["cuDeviceTotalMem_v2"];
  Result (*device_attribute)(int*, Attribute, int) = library["cuDeviceGetAttribute"];

  Result (*retain_primary_context)(Context*, int) = library["cuDevicePrimaryCtxRetain"];
  Result (*current_context)(Context*) = library["cuCtxGetCurrent"];
  Result (*set_context)(Context) = library["cuCtxSetCurrent"];

  Result (*allocate)(Address*, std::size_t) = library["cuMemAlloc_v2"];
  Result (*free)(Address) = library["cuMemFree_v2"];
  Result (*allocate_host)(void**, std::size_t, unsigned) = library["cuMemHostAlloc"];
  Result (*free_host)(void*) = library["cuMemFreeHost"];
  Result (*mapped_address)(Address*, void*, unsigned) = library["cuMemHostGetDevicePointer_v2"];
  Result (*set_bytes)(Address, unsigned char, std::size_t, Stream) = library["cuMemsetD8Async"];
  Result (*upload)(Address, const void*, std::size_t, Stream) = library["cuMemcpyHtoDAsync_v2"];
  Result (*download)(void*, Address, std::size_t, Stream) = library["cuMemcpyDtoHAsync_v2"];

  Result (*create_stream)(Stream*, unsigned) = library["cuStreamCreate"];
  Result (*synchronize_stream)(Stream) = library["cuStreamSynchronize"];
  Result (*stream_wait)(Stream, Event, unsigned) = library["cuStreamWaitEvent"];
  Result (*create_event)(Event*, unsigned) = library["cuEventCreate"];
  Result (*destroy_event)(Event) = library["cuEventDestroy_v2"];
  Result (*record_event)(Event, Stream) = library["cuEventRecord"];
  Result (*query_event)(Event) = library["cuEventQuery"];
  Result (*synchronize_event)(Event) = library["cuEventSynchronize"];
  Result (*elapsed_ms)(float*, Event, Event) = library["cuEventElapsedTime"];

  Result (*load_module)(Module*, const void*) = library["cuModuleLoadData"];
  Result (*function)(Function*, Module, const char*) = library["cuModuleGetFunction"];
  Result (*function_attribute)(int*, FunctionAttribute, Function) = library["cuFuncGetAttribute"];
  Result (*set_function_attribute)(Function, FunctionAttribute, int) = library["cuFuncSetAttribute"];
  Result (*launch)(Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**,
                   void**) = library["cuLaunchKernel"];
  Result (*launch_cooperative)(Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
                               void**) = library["cuLaunchCooperativeKernel"];
  Result (*resident_groups)(int*, Function, int, std::size_t) = library["cuOccupancyMaxActiveBlocksPerMultiprocessor"];
  Result (*best_group_size)(int*, int*, Function, std::size_t (*)(int), std::size_t,
                            int) = library["cuOccupancyMaxPotentialBlockSize"];

  Result (*create_graph)(Graph*, unsigned) = library["cuGraphCreate"];
  Result (*destroy_graph)(Graph) = library["cuGraphDestroy"];
  Result (*add_kernel_node)(GraphNode*, Graph, const GraphNode*, std::size_t,
                            const KernelNode*) = library["cuGraphAddKernelNode"];
  Result (*instantiate)(ExecutableGraph*, Graph, unsigned long long) = library["cuGraphInstantiateWithFlags"];
  Result (*launch_graph)(ExecutableGraph, Stream) = library["cuGraphLaunch"];
  Result (*destroy_executable)(ExecutableGraph) = library["cuGraphExecDestroy"];
};

/// Loads and starts the driver at the first call. Throws `ErrorKind::unavailable` if it cannot.
const Api& api();

[[noreturn]] void throw_error(Result result, std::string_view action, const ErrorOrigin& origin);

/// A device's primary context, which other libraries in the process share. It is never released.
class PrimaryContext {
 public:
  PrimaryContext(int device, std::string id);

  /// Makes it current until this is destroyed. On a thread that had none, it stays.
  class [[nodiscard]] Scope {
   public:
    explicit Scope(const PrimaryContext& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Context previous_ = nullptr;
  };

  /// `action` continues "cannot".
  void check(Result result, std::string_view action, std::string_view kernel = {}) const {
    if (result != success) throw_error(result, action, {.device = id_, .kernel = std::string(kernel)});
  }

  /// Makes one call in the context, and checks it.
  template <class... Parameters, class... Arguments>
  void call(std::string_view action, Result (*function)(Parameters...), Arguments... arguments) const {
    const Scope scope(*this);
    check(function(arguments...), action);
  }

 private:
  Context context_ = nullptr;
  std::string id_;
};

}  // namespace dc::cuda
