// What the backends that compile source share.
#pragma once

#include <functional>

#include "codegen/source/plan.hpp"
#include "runtime/backend.hpp"

namespace dc::runtime {

struct SourceKernel : LoadedKernel {
  source::Program program;
};

/// One version of a kernel as source. It honours `DOTCOMPUTE_DUMP=source`.
source::Program generate_source(const DeviceInfo& device, const abi::KernelImage& image, Version version,
                                const source::Target& target);

/// The runtime has checked what the image declares, but lowering may need more group memory than that.
source::Plan plan_launch(const DeviceInfo& device, const Request& request);

/// Fills in what the plan of a launch shows.
source::Plan inspect_plan(const DeviceInfo& device, const Request& request, KernelProperties& properties);

/// The argument block, padded as the kernel takes it. The view lasts until `storage` changes.
std::span<std::uint64_t> argument_words(const Request& request, std::vector<std::uint64_t>& storage);

/// Prints what a launch printed. `read` copies the first words of its log to the host.
void print_log(const abi::KernelImage& image, const std::function<void(std::span<std::uint64_t>)>& read);

/// The number of the device that `options` asks for, of `count` that the driver has.
std::size_t device_number(std::string_view driver, std::string_view options, std::size_t count);

}  // namespace dc::runtime
