// The names that the compiler plugin looks for.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dotcompute/detail/abi.hpp"

/// The plugin replaces each call with the image of the kernel that `entry` runs. The runtime's definition throws.
extern "C" const dc::abi::KernelImage* dc_kernel_image(void (*entry)(const void*));

namespace dc::detail {

class Storage;

/// A buffer as it lies in an argument block. Each one becomes a root; the plugin does not look inside.
template <class T>
struct Handle {
  T* data = nullptr;
  std::size_t size = 0;
  Storage* storage = nullptr;
  std::size_t offset_bytes = 0;
};

/// Stands for a kernel that is a function, where a type is needed.
template <auto Function>
struct FunctionKernel {};

/// Runs one item. `Arguments` is the argument block: it has `void run() const`, and its bytes are all that reaches the
/// device. `Kernel` is what the user wrote, a closure or functor type or a `FunctionKernel`, and names the kernel.
/// `Flags` holds `abi::KernelFlags`.
template <class Kernel, class Arguments, std::uint64_t Flags>
void kernel_entry(const void* arguments) {
  static_cast<const Arguments*>(arguments)->run();
}

/// The plugin instantiates this for each `[[dc::kernel]]` function. It runs before the program's own initialisers.
template <auto Function>
[[gnu::constructor(101), gnu::used]] void register_kernel();

}  // namespace dc::detail
