#include "runtime/source_kernel.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdio>
#include <cstring>

#include "ir/text.hpp"
#include "runtime/environment.hpp"
#include "runtime/limits.hpp"

namespace dc::runtime {

source::Program generate_source(const DeviceInfo& device, const abi::KernelImage& image, Version version,
                                const source::Target& target) {
  try {
    source::Program program =
        source::generate(ir::parse(version == Version::fast ? image.fast_ir : image.checked_ir), target);
    if (environment().dumps("source")) {
      fmt::print(stderr, "// The {} version of {}, for {}.\n{}\n", version == Version::fast ? "fast" : "checked",
                 program.entries[0].name, device.id, program.source);
    }
    return program;
  } catch (const source::Unsupported& lack) {
    throw_launch_error(ErrorKind::unsupported, device, image, fmt::format("it {}", lack.what()));
  }
}

source::Plan plan_launch(const DeviceInfo& device, const Request& request) {
  const auto& [x, y, z] = device.limits.group_size;
  const source::Plan plan =
      source::plan_launch(static_cast<const SourceKernel*>(request.kernel)->program, request.launch,
                          {device.compute_units, request.kernel->max_group_items, {x, y, z}});
  if (const std::size_t limit = device.limits.group_memory_bytes; plan.group_memory_bytes > limit) {
    throw_launch_error(ErrorKind::limit, device, *request.image,
                       fmt::format("with padding and room for its group calls, a group needs {} bytes of group memory, "
                                   "but the limit is {}; use {} bytes less",
                                   plan.group_memory_bytes, limit, plan.group_memory_bytes - limit));
  }
  return plan;
}

source::Plan inspect_plan(const DeviceInfo& device, const Request& request, KernelProperties& properties) {
  const source::Plan plan = plan_launch(device, request);
  properties.group_items = plan.group_size[0] * plan.group_size[1] * plan.group_size[2];
  properties.group_memory_bytes = plan.group_memory_bytes;
  return plan;
}

std::span<std::uint64_t> argument_words(const Request& request, std::vector<std::uint64_t>& storage) {
  const std::size_t bytes = static_cast<const SourceKernel*>(request.kernel)->program.interface.argument_bytes;
  storage.resize(bytes / 8);
  if (bytes != 0) std::memcpy(storage.data(), request.launch.arguments, std::min(bytes, request.image->argument_bytes));
  return storage;
}

void print_log(const abi::KernelImage& image, const std::function<void(std::span<std::uint64_t>)>& read) {
  std::vector<std::uint64_t> words(1);
  read(words);
  const std::uint64_t wanted = 1 + words[0];
  words.resize(std::min(wanted, source::log_words));
  read(words);
  for (std::size_t at = 1; at < words.size();) {
    const abi::Site& site = image.sites[words[at++]];
    const std::size_t count = std::strlen(site.types);
    if (at + count <= words.size()) print_line(site, words.data() + at);
    at += count;
  }
  if (wanted > source::log_words) {
    fmt::print(stderr, "dotcompute: kernel '{}' printed more than the {} MiB that one launch can; the rest is lost\n",
               image.name, source::log_words * 8 >> 20U);
  }
}

std::size_t device_number(std::string_view driver, std::string_view options, std::size_t count) {
  std::size_t number = 0;
  const char* const end = std::to_address(options.end());
  const auto [stop, error] = std::from_chars(std::to_address(options.begin()), end, number);
  if ((options.empty() || (error == std::errc{} && stop == end)) && number < count) return number;
  const std::string id = fmt::format("{}{}{}", driver, options.empty() ? "" : ":", options);
  throw Error(ErrorKind::unavailable,
              count == 0 ? fmt::format("there is no device '{}': its driver lists none", id)
                         : fmt::format("there is no device '{0}'; the last is '{1}:{2}'", id, driver, count - 1),
              {.device = id});
}

}  // namespace dc::runtime
