// How a `[[dc::kernel]]` function gets its name in the registry.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "dotcompute/detail/arguments.hpp"
#include "dotcompute/detail/entry.hpp"
#include "dotcompute/detail/values.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/stream.hpp"

namespace dc::detail {

struct NamedKernel {
  KernelCode code;
  std::span<const ValueInfo> parameters;
  /// `values[i]` points to parameter `i` as it is stored in the argument block.
  void (*launch)(Target& target, const KernelCode& code, const Grid& grid, const void* const* values);
};

/// Keeps a kernel in the registry until its program ends or its library is unloaded.
class Registration {
 public:
  explicit Registration(const NamedKernel& kernel);
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

 private:
  NamedKernel kernel_;
};

template <class Arguments>
struct Named;

template <auto Function, std::size_t... I, class... P>
struct Named<FunctionArguments<Function, std::index_sequence<I...>, P...>> {
  static constexpr std::array<ValueInfo, sizeof...(P)> parameters{parameter_info<P>...};

  static void launch(Target& target, const KernelCode& code, const Grid& grid,
                     [[maybe_unused]] const void* const* values) {
    const ArgumentsOf<Function> block{{*static_cast<const typename Passing<P>::Stored*>(values[I])}...};
    launch_grid(target, code, &block, grid);
  }
};

template <auto Function>
void register_kernel() {
  using Arguments = ArgumentsOf<Function>;
  // Each file that defines an inline kernel calls this, and they share the one static.
  static const Registration registration({kernel_code<FunctionKernel<Function>, Arguments, abi::grid_kernel>(),
                                          Named<Arguments>::parameters, &Named<Arguments>::launch});
}

}  // namespace dc::detail
