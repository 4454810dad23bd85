// The argument block of each kind of launch: the bytes that reach the device, and the `run` that calls the user's code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "dotcompute/buffer.hpp"
#include "dotcompute/detail/entry.hpp"
#include "dotcompute/item.hpp"

namespace dc::detail {

/// A compiled kernel, and the same as host code.
struct KernelCode {
  const abi::KernelImage* image;
  void (*entry)(const void* arguments);
};

#ifdef DOTCOMPUTE_PLUGIN
template <class>
inline constexpr bool has_plugin = true;
#else
template <class>
inline constexpr bool has_plugin = false;
#endif

template <class Kernel, class Arguments, std::uint64_t Flags>
KernelCode kernel_code() {
  static_assert(has_plugin<Kernel>,
                "this file launches a kernel, so it needs DotCompute's compiler: build it with dotcompute-c++, or list "
                "it in dotcompute_enable(target SOURCES ...)");
  static_assert(alignof(Arguments) <= 256, "a kernel's arguments can be aligned to 256 bytes at most");
  return {dc_kernel_image(&kernel_entry<Kernel, Arguments, Flags>), &kernel_entry<Kernel, Arguments, Flags>};
}

/// How many indices `Kernel` takes, or 0 if it cannot be called with any.
template <class Kernel>
consteval int index_count() {
  using I = std::size_t;
  if constexpr (std::is_invocable_v<Kernel&, I>) {
    return 1;
  } else if constexpr (std::is_invocable_v<Kernel&, I, I>) {
    return 2;
  } else {
    return std::is_invocable_v<Kernel&, I, I, I> ? 3 : 0;
  }
}

using IndexLimits = std::array<std::size_t, 3>;

template <class I>
consteval std::size_t index_limit() {
  if constexpr (std::is_integral_v<I>) {
    return static_cast<std::size_t>(std::numeric_limits<I>::max());
  } else {
    return SIZE_MAX;
  }
}

template <class Result, class Kernel, class... I>
consteval IndexLimits index_limits_of(Result (Kernel::* /*call*/)(I...) const) {
  return {index_limit<std::remove_cvref_t<I>>()...};
}

/// The largest index that `Kernel` can be given on each axis. It is 0 on an axis for which it has no parameter.
template <class Kernel>
consteval IndexLimits index_limits() {
  if constexpr (requires { index_limits_of(&Kernel::operator()); }) {
    return index_limits_of(&Kernel::operator());
  } else {
    constexpr int count = index_count<Kernel>();
    return {SIZE_MAX, count > 1 ? SIZE_MAX : 0, count > 2 ? SIZE_MAX : 0};
  }
}

/// It has the layout of `Kernel`, so a launch passes the user's own object.
template <class Kernel>
struct ForEachArguments {
  Kernel kernel;

  void run() const {
    if constexpr (index_count<const Kernel>() == 1) {
      kernel(dc_global_id(0));
    } else if constexpr (index_count<const Kernel>() == 2) {
      kernel(dc_global_id(0), dc_global_id(1));
    } else {
      kernel(dc_global_id(0), dc_global_id(1), dc_global_id(2));
    }
  }
};

/// It has the layout of `Kernel` too.
template <class Kernel>
struct ItemArguments {
  Kernel kernel;

  void run() const {
    Item item = this_item();  // Not const: a kernel may take `dc::Item&`.
    kernel(item);
  }
};

/// How a function's parameter of type `P` travels: `pack` runs on the host and `unpack` in the kernel.
template <class P>
struct Passing {
  using Stored = P;

  template <class Argument>
  static P pack(Argument&& argument) {
    static_assert(std::is_convertible_v<Argument, P>, "this argument does not convert to the kernel's parameter");
    return static_cast<P>(std::forward<Argument>(argument));
  }
  static const P& unpack(const P& stored) { return stored; }  // NOLINT(bugprone-return-const-ref-from-parameter)
};

/// A span travels as a handle. One without a storage stands for host memory.
template <class T, std::size_t Size>
struct Passing<std::span<T, Size>> {
  using Element = std::remove_const_t<T>;
  using Stored = Handle<Element>;

  static Stored pack(const Buffer<Element>& buffer) { return sized(buffer.handle()); }

  template <HostRange Range>
  static Stored pack(Range&& range) {  // NOLINT(cppcoreguidelines-missing-std-forward): only its address is taken.
    static_assert(std::is_convertible_v<Range&, std::span<T>>,
                  "this range has another element type than the kernel's span, or is const where the span is not");
    const std::span<T> memory = range;
    return sized({.data = const_cast<Element*>(memory.data()), .size = memory.size()});
  }

  static std::span<T, Size> unpack(const Stored& stored) { return std::span<T, Size>(stored.data, stored.size); }

 private:
  static Stored sized(const Stored& handle) {
    if (Size != std::dynamic_extent && handle.size != Size) throw_size_mismatch("a fixed span", handle.size, Size);
    return handle;
  }
};

/// Number `I` of a kernel function's parameters after its `dc::Item`.
template <std::size_t I, class Stored>
struct Parameter {
  Stored value;
};

template <auto Function, class Indices, class... P>
struct FunctionArguments;

template <auto Function, std::size_t... I, class... P>
struct FunctionArguments<Function, std::index_sequence<I...>, P...> : Parameter<I, typename Passing<P>::Stored>... {
  static constexpr std::size_t count = sizeof...(P);

  template <class... Arguments>
  static FunctionArguments pack(Arguments&&... arguments) {
    return {{Passing<P>::pack(std::forward<Arguments>(arguments))}...};
  }

  void run() const {
    Item item = this_item();  // Not const: a kernel may take `dc::Item&`.
    Function(item, Passing<P>::unpack(Parameter<I, typename Passing<P>::Stored>::value)...);
  }
};

template <auto Function, class Result, class First, class... P>
auto arguments_of(Result (* /*function*/)(First, P...)) {
  static_assert(std::is_void_v<Result>, "a kernel returns void; write its results to a std::span parameter");
  static_assert(std::is_same_v<std::remove_cvref_t<First>, Item>, "a kernel function's first parameter is a dc::Item");
  static_assert((... && std::is_convertible_v<const std::remove_cvref_t<P>&, P>),
                "a kernel takes its parameters by value or const reference; to give results back, take a std::span");
  return std::type_identity<FunctionArguments<Function, std::index_sequence_for<P...>, std::remove_cvref_t<P>...>>();
}

template <auto Function>
using ArgumentsOf = typename decltype(arguments_of<Function>(Function))::type;

}  // namespace dc::detail
