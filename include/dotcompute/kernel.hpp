// Options that wrap a kernel, and small functions for use inside one.
#pragma once

#include <cstdint>
#include <source_location>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/abi.hpp"
#include "dotcompute/detail/builtins.hpp"
#include "dotcompute/detail/index.hpp"

namespace dc {

namespace detail {

template <class Kernel, std::uint64_t Flags>
struct WithFlags {
  Kernel kernel;
};

template <class Kernel>
inline constexpr std::uint64_t flags_of = 0;
template <class Kernel, std::uint64_t Flags>
inline constexpr std::uint64_t flags_of<WithFlags<Kernel, Flags>> = Flags;

/// The kernel without its options.
template <class Kernel>
constexpr const auto& unwrap(const Kernel& kernel) {
  if constexpr (flags_of<Kernel> != 0) {
    return kernel.kernel;
  } else {
    return kernel;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it within one expression.
  }
}

template <class Kernel>
using Unwrapped = std::remove_cvref_t<decltype(unwrap(std::declval<const Kernel&>()))>;

template <std::uint64_t Flag, class Kernel>
constexpr WithFlags<Unwrapped<Kernel>, flags_of<Kernel> | Flag> add_flag(const Kernel& kernel) {
  return {unwrap(kernel)};
}

}  // namespace detail

/// Drops a kernel's bounds checks, so that a stray access is undefined behaviour. It wraps a lambda, or a function as
/// in `launch<dc::unchecked(f)>`, and nests with `fast_math`.
template <class Kernel>
[[nodiscard]] constexpr auto unchecked(const Kernel& kernel) {
  return detail::add_flag<abi::unchecked, std::decay_t<Kernel>>(kernel);
}

/// Lets a kernel's floating point be reordered and approximated, and assume that no NaN, infinity or subnormal occurs.
template <class Kernel>
[[nodiscard]] constexpr auto fast_math(const Kernel& kernel) {
  return detail::add_flag<abi::fast_math, std::decay_t<Kernel>>(kernel);
}

/// Faults the launch. `reason` must be a string literal. Outside a kernel it throws `dc::Error`.
[[noreturn]] inline void fail(const char* reason, std::source_location place = std::source_location::current()) {
  if (!dc_on_device()) detail::fail_at(reason, place);
  dc_fail(reason);
}

/// Nanoseconds on a steady clock that all items of a device share. It needs `Capabilities::clock`.
inline std::uint64_t clock_ns() { return dc_clock_ns(); }

/// `1 / sqrt(x)`, within 2 ULP.
inline float rsqrt(float x) { return dc_on_device() ? dc_rsqrt_f32(x) : 1 / __builtin_sqrtf(x); }
inline double rsqrt(double x) { return dc_on_device() ? dc_rsqrt_f64(x) : 1 / __builtin_sqrt(x); }

}  // namespace dc
