#include "backends/cuda/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "runtime/disk_cache.hpp"
#include "runtime/limits.hpp"

namespace dc::cuda {
namespace {

/// What the image has that this device can run, best first.
std::vector<Output> embedded_outputs(std::span<const abi::Binary> binaries, unsigned architecture) {
  std::vector<Output> outputs;
  for (const abi::Binary& binary : binaries) {
    const std::string_view key = binary.key;
    Output output{0, key.starts_with("compute_")};
    if (!output.ptx && !key.starts_with("sm_")) continue;
    std::from_chars(&key[key.find('_')] + 1, std::to_address(key.end()), output.architecture);
    const bool runs =
        output.architecture <= architecture && (output.ptx || output.architecture / 10 == architecture / 10);
    if (runs) outputs.push_back(output);
  }
  std::ranges::sort(outputs, {}, [](Output output) { return std::pair(output.ptx, ~output.architecture); });
  return outputs;
}

class Loader {
 public:
  Loader(const PrimaryContext& context, const Description& device, const abi::KernelImage& image,
         runtime::Version version)
      : context_(context), device_(device), image_(image), version_(version) {}

  std::unique_ptr<Kernel> run() {
    if (!load_embedded()) load_compiled();
    kernel_->max_group_items = device_.info.limits.group_items;
    for (const source::Entry& entry : kernel_->program.entries) {
      Function& function = kernel_->functions.emplace_back();
      check(api().function(&function, module_, entry.name.c_str()));
      int threads = 0;
      check(api().function_attribute(&threads, FunctionAttribute::max_threads_per_block, function));
      kernel_->max_group_items = std::min<std::size_t>(kernel_->max_group_items, threads);
      if (kernel_->program.group_memory.used()) {
        check(api().set_function_attribute(function, FunctionAttribute::max_dynamic_shared_bytes,
                                           static_cast<int>(device_.info.limits.group_memory_bytes)));
      }
    }
    return std::move(kernel_);
  }

 private:
  void check(Result result) const { context_.check(result, "load kernel", image_.name); }

  /// Generates the program, and returns its key.
  std::string generate(Output output) {
    kernel_->program =
        runtime::generate_source(device_.info, image_, version_, source::cuda_target(output.architecture));
    return binary_key(kernel_->program, image_.flags, output);
  }

  Result load(const std::string& bytes) { return api().load_module(&module_, bytes.c_str()); }

  bool load_embedded() {
    const std::span binaries(image_.binaries, image_.binary_count);
    return std::ranges::any_of(embedded_outputs(binaries, device_.architecture), [&](Output output) {
      const auto found = std::ranges::find(binaries, generate(output), &abi::Binary::key);
      return found != binaries.end() &&
             load({reinterpret_cast<const char*>(found->data), found->size_bytes}) == success;
    });
  }

  void load_compiled() {
    const DeviceInfo& info = device_.info;
    if (!device_.compiler) runtime::throw_launch_error(ErrorKind::unavailable, info, image_, info.problem);
    const std::string key = fmt::format("{}\n{}\n{}\n{}", generate({device_.architecture}),
                                        device_.compiler->identity(), info.driver, info.name);
    if (const auto cached = runtime::cache_load(key); cached && load(*cached) == success) return;
    std::string bytes;
    try {
      bytes = device_.compiler->compile_for_device(kernel_->program, image_.flags, device_.architecture);
    } catch (const std::runtime_error& error) {
      runtime::throw_launch_error(ErrorKind::compile, info, image_, error.what());
    }
    check(load(bytes));
    runtime::cache_store(key, bytes);
  }

  const PrimaryContext& context_;
  const Description& device_;
  const abi::KernelImage& image_;
  runtime::Version version_;
  std::unique_ptr<Kernel> kernel_ = std::make_unique<Kernel>();
  Module module_ = nullptr;
};

}  // namespace

std::unique_ptr<Kernel> load_kernel(const PrimaryContext& context, const Description& device,
                                    const abi::KernelImage& image, runtime::Version version) {
  const PrimaryContext::Scope scope(context);
  return Loader(context, device, image, version).run();
}

void inspect_kernel(const PrimaryContext& context, const Description& device, const runtime::Request& request,
                    KernelProperties& properties) {
  const source::Plan plan = runtime::inspect_plan(device.info, request, properties);
  Function function = static_cast<const Kernel&>(*request.kernel).functions[plan.entry];
  const auto ask = [&](auto query, auto... arguments) {
    int answer = 0;
    context.call("inspect a kernel", query, &answer, arguments...);
    return static_cast<std::size_t>(answer);
  };
  properties.registers = ask(api().function_attribute, FunctionAttribute::registers, function);
  properties.private_memory_bytes = ask(api().function_attribute, FunctionAttribute::local_bytes, function);
  const std::size_t groups =
      ask(api().resident_groups, function, static_cast<int>(properties.group_items), plan.group_memory_bytes);
  const std::size_t threads = (properties.group_items + 31) / 32 * 32;
  properties.occupancy =
      static_cast<double>(groups * threads) /
      static_cast<double>(ask(api().device_attribute, Attribute::max_threads_per_multiprocessor, device.handle));
  int best = 0;
  ask(api().best_group_size, &best, function, nullptr, plan.group_memory_bytes, 0);
  properties.best_group_items = static_cast<std::size_t>(best);
}

}  // namespace dc::cuda
