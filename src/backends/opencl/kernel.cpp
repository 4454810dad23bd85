#include "backends/opencl/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "dotcompute/cache.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/limits.hpp"

namespace dc::opencl {
namespace {

using OwnedProgram = std::unique_ptr<ProgramHandle, Status (*)(Program)>;

/// PoCL 3.1 keeps the local arrays of a whole group on a thread's stack, and overflows it. The conformance test
/// LargeLocalArrayAcrossABarrier fails without this limit.
constexpr std::size_t software_stack_bytes = std::size_t{3} << 19U;

OwnedProgram from_binary(Context context, const Description& device, const std::string& bytes,
                         const std::string& options) {
  const Size size = bytes.size();
  const char* data = bytes.data();
  OwnedProgram program(api().program_from_binary(context, 1, &device.handle, &size, &data, nullptr, nullptr),
                       api().release_program);
  if (program && api().build(program.get(), 1, &device.handle, options.c_str(), nullptr, nullptr) != success)
    program.reset();
  return program;
}

OwnedProgram from_source(Context context, const Description& device, const abi::KernelImage& image,
                         const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  Status status = success;
  OwnedProgram program(api().program_from_source(context, 1, &text, nullptr, &status), api().release_program);
  check(status, "compile kernel", device.info.id, image.name);
  status = api().build(program.get(), 1, &device.handle, options.c_str(), nullptr, nullptr);
  if (status == success) return program;
  throw Error(ErrorKind::compile,
              fmt::format("cannot compile kernel '{}' on {}: OpenCL status {}\n{}", image.name, device.info.id, status,
                          get<std::string>(api().build_info, program.get(), device.handle, ask::program_build_log)),
              {device.info.id, image.name, status});
}

void store_binary(Program program, const std::string& key) {
  Size size = 0;
  if (api().program_info(program, ask::program_binary_sizes, sizeof size, &size, nullptr) != success || size == 0)
    return;
  std::string bytes(size, '\0');
  char* data = bytes.data();
  if (api().program_info(program, ask::program_binaries, sizeof data, &data, nullptr) == success)
    runtime::cache_store(key, bytes);
}

}  // namespace

std::unique_ptr<Kernel> load_kernel(Context context, const Description& device, const abi::KernelImage& image,
                                    runtime::Version version) {
  const DeviceInfo& info = device.info;
  if (!info.problem.empty()) runtime::throw_launch_error(ErrorKind::unavailable, info, image, info.problem);
  auto kernel = std::make_unique<Kernel>();
  kernel->program = runtime::generate_source(info, image, version, device.target);
  const std::string options = device.options +
                              (kernel->program.fast_math ? " -cl-fast-relaxed-math -cl-denorms-are-zero" : "") +
                              ((image.flags & abi::unoptimised) != 0 ? " -cl-opt-disable" : "");
  const std::string key =
      fmt::format("opencl\n{}\n{}\n{}\n{}", info.name, info.driver, options, kernel->program.source);

  OwnedProgram program(nullptr, api().release_program);
  if (const auto cached = runtime::cache_load(key)) program = from_binary(context, device, *cached, options);
  if (!program) {
    program = from_source(context, device, image, kernel->program.source, options);
    if (!cache_options().folder.empty()) store_binary(program.get(), key);  // Asking for it can compile it again.
  }

  kernel->max_group_items = info.limits.group_items;
  if (info.kind == DeviceKind::software) {
    kernel->max_group_items = std::min(kernel->max_group_items, software_stack_bytes / (image.private_bytes + 1));
  }
  for (const source::Entry& entry : kernel->program.entries) {
    Status status = success;
    Function function = kernel->functions.emplace_back(api().create_kernel(program.get(), entry.name.c_str(), &status));
    check(status, "load kernel", info.id, image.name);
    kernel->max_group_items = std::min(
        kernel->max_group_items, get<Size>(api().kernel_info, function, device.handle, ask::kernel_work_group_size));
  }
  return kernel;
}

}  // namespace dc::opencl
