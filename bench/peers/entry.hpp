// Lets a C++ or CUDA peer write each kernel with typed parameters: its arrays, and then `n`.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "constants.h"

namespace bench {

template <class Parameter>
static Parameter argument(void* const* array, int n) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return static_cast<Parameter>(*array);
  } else {
    return n;
  }
}

template <class... Parameters>
static void call(void (*kernel)(Parameters...), void* const* arrays, int n) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    kernel(argument<Parameters>(arrays + I, n)...);
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace bench

/// A case of a switch over `KernelId` or `PipelineId`, where `arrays` and `n` are in scope.
#define CALL_KERNEL(name) \
  case id_##name: bench::call(name, arrays, n); break;
