// The part of OpenCL 1.2 that we use, declared here so that no headers are needed to build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "dotcompute/error.hpp"
#include "support/shared_library.hpp"

namespace dc::opencl {

using Status = std::int32_t;
using Count = std::uint32_t;
using Name = std::uint32_t;
using Flags = std::uint64_t;
using Size = std::size_t;
using Platform = struct PlatformHandle*;
using DeviceId = struct DeviceHandle*;
using Context = struct ContextHandle*;
using CommandQueue = struct QueueHandle*;
using Program = struct ProgramHandle*;
using Function = struct KernelHandle*;
using Event = struct EventHandle*;
using Memory = void*;

inline constexpr Status success = 0;
inline constexpr Status allocation_failure = -4;
inline constexpr Status out_of_resources = -5;
inline constexpr Status out_of_host_memory = -6;

inline constexpr Flags device_type_cpu = 1U << 1U;
inline constexpr Flags device_type_all = 0xffffffff;
inline constexpr Flags queue_profiling = 1U << 1U;
inline constexpr Flags memory_allocate_host = 1U << 4U;
inline constexpr Flags memory_copy_host = 1U << 5U;
inline constexpr Flags map_read_and_write = 3;
inline constexpr Flags migrate_undefined = 1U << 1U;
inline constexpr Flags float_exact_divide_and_sqrt = 1U << 7U;

/// What can be asked about an object. Each is `CL_` and its name in capitals.
namespace ask {
inline constexpr Name device_type = 0x1000;
inline constexpr Name device_max_compute_units = 0x1002;
inline constexpr Name device_max_work_group_size = 0x1004;
inline constexpr Name device_max_work_item_sizes = 0x1005;
inline constexpr Name device_max_mem_alloc_size = 0x1010;
inline constexpr Name device_max_parameter_size = 0x1017;
inline constexpr Name device_single_fp_config = 0x101b;
inline constexpr Name device_global_mem_size = 0x101f;
inline constexpr Name device_max_constant_buffer_size = 0x1020;
inline constexpr Name device_local_mem_size = 0x1023;
inline constexpr Name device_endian_little = 0x1026;
inline constexpr Name device_compiler_available = 0x1028;
inline constexpr Name device_name = 0x102b;
inline constexpr Name driver_version = 0x102d;
inline constexpr Name device_profile = 0x102e;
inline constexpr Name device_version = 0x102f;
inline constexpr Name device_extensions = 0x1030;
inline constexpr Name device_opencl_c_version = 0x103d;
inline constexpr Name program_binary_sizes = 0x1165;
inline constexpr Name program_binaries = 0x1166;
inline constexpr Name program_build_log = 0x1183;
inline constexpr Name kernel_work_group_size = 0x11b0;
inline constexpr Name kernel_preferred_group_multiple = 0x11b3;
inline constexpr Name kernel_private_bytes = 0x11b4;
inline constexpr Name event_command_execution_status = 0x11d3;
inline constexpr Name profiling_command_end = 0x1283;
}  // namespace ask

struct Api {
  template <class... Objects>
  using Query = Status (*)(Objects..., Name, Size, void*, Size*);
  template <class... Parameters>
  using Command = Status (*)(CommandQueue, Parameters..., Count, const Event*, Event*);

  SharedLibrary library{"libOpenCL.so.1"};

  Status (*platforms)(Count, Platform*, Count*) = library["clGetPlatformIDs"];
  Status (*devices)(Platform, Flags, Count, DeviceId*, Count*) = library["clGetDeviceIDs"];
  Query<DeviceId> device_info = library["clGetDeviceInfo"];
  Context (*create_context)(const std::intptr_t*, Count, const DeviceId*, void (*)(), void*,
                            Status*) = library["clCreateContext"];

  Memory (*create_buffer)(Context, Flags, Size, void*, Status*) = library["clCreateBuffer"];
  Status (*release_buffer)(Memory) = library["clReleaseMemObject"];
  void* (*map)(CommandQueue, Memory, Count, Flags, Size, Size, Count, const Event*, Event*,
               Status*) = library["clEnqueueMapBuffer"];
  Command<Memory, void*> unmap = library["clEnqueueUnmapMemObject"];
  Command<Count, const Memory*, Flags> migrate = library["clEnqueueMigrateMemObjects"];
  Command<Memory, const void*, Size, Size, Size> fill = library["clEnqueueFillBuffer"];
  Command<Memory, Count, Size, Size, const void*> write = library["clEnqueueWriteBuffer"];
  Command<Memory, Count, Size, Size, void*> read = library["clEnqueueReadBuffer"];

  CommandQueue (*create_queue)(Context, DeviceId, Flags, Status*) = library["clCreateCommandQueue"];
  Status (*flush)(CommandQueue) = library["clFlush"];
  Status (*finish)(CommandQueue) = library["clFinish"];
  Command<> marker = library["clEnqueueMarkerWithWaitList"];
  Command<> barrier = library["clEnqueueBarrierWithWaitList"];
  Status (*wait)(Count, const Event*) = library["clWaitForEvents"];
  Query<Event> event_info = library["clGetEventInfo"];
  Query<Event> event_time = library["clGetEventProfilingInfo"];
  Status (*release_event)(Event) = library["clReleaseEvent"];

  Program (*program_from_source)(Context, Count, const char**, const Size*,
                                 Status*) = library["clCreateProgramWithSource"];
  Program (*program_from_binary)(Context, Count, const DeviceId*, const Size*, const char**, Status*,
                                 Status*) = library["clCreateProgramWithBinary"];
  Status (*build)(Program, Count, const DeviceId*, const char*, void (*)(), void*) = library["clBuildProgram"];
  Query<Program> program_info = library["clGetProgramInfo"];
  Query<Program, DeviceId> build_info = library["clGetProgramBuildInfo"];
  Status (*release_program)(Program) = library["clReleaseProgram"];
  Function (*create_kernel)(Program, const char*, Status*) = library["clCreateKernel"];
  Query<Function, DeviceId> kernel_info = library["clGetKernelWorkGroupInfo"];
  Status (*set_argument)(Function, Count, Size, const void*) = library["clSetKernelArg"];
  Command<Function, Count, const Size*, const Size*, const Size*> launch = library["clEnqueueNDRangeKernel"];
};

/// Loads the loader at the first call. Throws `ErrorKind::unavailable` if it cannot.
const Api& api();

/// Throws unless `status` is success. `action` continues "cannot".
void check(Status status, std::string_view action, std::string_view device, std::string_view kernel = {});

/// The answer to a query, as a number or as the bytes of a string.
template <class T, class Query, class... Subject>
T get(Query query, Subject... subject) {
  Size size = sizeof(T);
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    check(query(subject..., 0, nullptr, &size), "query the driver", "opencl");
    value.resize(size);
    check(query(subject..., size, value.data(), nullptr), "query the driver", "opencl");
    std::erase(value, '\0');
  } else {
    check(query(subject..., size, &value, nullptr), "query the driver", "opencl");
  }
  return value;
}

}  // namespace dc::opencl
