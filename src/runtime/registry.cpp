#include "dotcompute/detail/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "dotcompute/device.hpp"
#include "runtime/binding.hpp"
#include "runtime/device_state.hpp"
#include "runtime/limits.hpp"

namespace dc {
namespace {

using detail::NamedKernel;

/// It has a lock of its own, since registering does not count as using the runtime.
struct Registry {
  std::mutex mutex;
  std::vector<const NamedKernel*> kernels;
};

Registry& registry() { return runtime::immortal<Registry>(); }

std::string_view name_of(const NamedKernel& kernel) { return kernel.code.image->name; }

/// The kernels with exactly this name, or else those whose name ends in it. Identical ones count once.
std::vector<NamedKernel> find_kernels(std::string_view name) {
  const std::lock_guard lock(registry().mutex);
  const std::string suffix = fmt::format("::{}", name);
  std::vector<NamedKernel> found;
  for (const bool exact : {true, false}) {
    for (const NamedKernel* kernel : registry().kernels) {
      const auto is_twin = [&](const NamedKernel& other) {
        return name_of(other) == name_of(*kernel) && other.code.image->hash == kernel->code.image->hash;
      };
      const bool matches = exact ? name_of(*kernel) == name : name_of(*kernel).ends_with(suffix);
      if (matches && std::ranges::none_of(found, is_twin)) found.push_back(*kernel);
    }
    if (!found.empty()) break;
  }
  return found;
}

NamedKernel find_kernel(std::string_view name) {
  const std::vector<NamedKernel> found = find_kernels(name);
  if (found.size() == 1) return found.front();
  std::string message;
  if (found.empty()) {
    const std::vector<std::string> names = kernel_names();
    message = fmt::format("no kernel is called '{}'; mark the function [[dc::kernel]] and link its file in", name);
    if (!names.empty()) message += fmt::format(", or use one of: {}", fmt::join(names, ", "));
  } else {
    std::vector<std::string_view> names(found.size());
    std::ranges::transform(found, names.begin(), name_of);
    message = fmt::format("the kernel name '{}' is ambiguous between {}; add its namespace, or rename one", name,
                          fmt::join(names, " and "));
  }
  throw Error(ErrorKind::invalid_argument, message, {.kernel = std::string(name)});
}

}  // namespace

std::vector<std::string> kernel_names() {
  const std::lock_guard lock(registry().mutex);
  std::vector<std::string> names;
  names.reserve(registry().kernels.size());
  for (const NamedKernel* kernel : registry().kernels) names.emplace_back(name_of(*kernel));
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

namespace detail {

Registration::Registration(const NamedKernel& kernel) : kernel_(kernel) {
  const std::lock_guard lock(registry().mutex);
  registry().kernels.push_back(&kernel_);
}

Registration::~Registration() {
  if (runtime::forked()) return;
  runtime::finish_all_devices();  // Its library may be about to go, and the code with it.
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().kernels, &kernel_);
}

void launch_named(Target& target, std::string_view name, const Grid& grid, std::span<const Argument> arguments) {
  runtime::throw_if_forked();
  const NamedKernel kernel = find_kernel(name);
  const auto refuse = [&](const std::string& problem) {
    runtime::throw_launch_error(ErrorKind::invalid_argument, target.timeline().device_info(), *kernel.code.image,
                                problem);
  };
  if (arguments.size() != kernel.parameters.size()) {
    refuse(fmt::format("it takes {} arguments after its dc::Item, but was given {}", kernel.parameters.size(),
                       arguments.size()));
  }
  std::vector<runtime::Binding> bindings(arguments.size());
  std::vector<const void*> values(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string problem = bindings[i].bind(kernel.parameters[i], arguments[i]);
    if (!problem.empty()) refuse(fmt::format("argument {} {}", i + 1, problem));
    values[i] = bindings[i].value();
  }
  kernel.launch(target, kernel.code, grid, values.data());
}

}  // namespace detail
}  // namespace dc
