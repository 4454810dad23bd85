#pragma once

#include <array>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/arguments.hpp"
#include "dotcompute/detail/counted.hpp"
#include "dotcompute/detail/values.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/item.hpp"
#include "dotcompute/kernel.hpp"

namespace dc {

namespace detail {

/// What a `Stream` refers to.
struct Target;
void retain(Target* target) noexcept;
void release(Target* target) noexcept;

struct EventState;
void retain(EventState* event) noexcept;
void release(EventState* event) noexcept;

// Each copies the argument block before it returns.
void launch_each(Target& target, const KernelCode& code, const void* arguments, const Extent& extent,
                 const IndexLimits& limits);
void launch_grid(Target& target, const KernelCode& code, const void* arguments, const Grid& grid);
void launch_named(Target& target, std::string_view name, const Grid& grid, std::span<const Argument> arguments);

/// Whether `Kernel` is a const function object. Where it is not, the error says why.
template <class Kernel, bool Callable, bool CallableAsConst>
consteval bool accept_kernel() {
  static_assert(std::is_class_v<Kernel>,
                "pass a lambda that calls this function, or launch it as device.launch<function>(grid, arguments...)");
  static_assert(!Callable || CallableAsConst,
                "a kernel cannot be mutable, since all its items share its captures: remove 'mutable' (or make "
                "operator() const), and copy the capture to a local variable to change it");
  return std::is_class_v<Kernel> && CallableAsConst;
}

}  // namespace detail

/// A point in a stream's work. Copies refer to the same one.
class Event {
 public:
  /// Whether all the work before it has finished. Does not block.
  [[nodiscard]] bool done() const;
  /// Blocks until it is done. A kernel's fault is left for a read or the stream's `wait`.
  void wait() const;
  /// Waits for both events, and gives the time between them on their device's clock.
  [[nodiscard]] double seconds_since(const Event& start) const;

 private:
  friend class Stream;
  explicit Event(detail::EventState* state) : state_(state) {}

  detail::Counted<detail::EventState> state_;
};

/// A sequence of launches on one device. They run in order, and after any launch on another stream or device that
/// conflicts with them over a buffer. A launch returns at once and keeps its buffers alive.
/// Copies refer to the same stream, and any thread may use it.
class Stream {
 public:
  /// Runs `kernel(x)`, `kernel(x, y)` or `kernel(x, y, z)` once for each index in `extent`.
  template <class Kernel>
  void for_each(const Extent& extent, const Kernel& kernel) const {
    using Plain = detail::Unwrapped<Kernel>;
    constexpr bool callable = detail::index_count<Plain>() != 0;
    static_assert(callable, "a for_each kernel takes one to three integer indices; for a dc::Item, use launch");
    if constexpr (detail::accept_kernel<Plain, callable, detail::index_count<const Plain>() != 0>()) {
      static constexpr detail::IndexLimits limits = detail::index_limits<Plain>();
      const auto code = detail::kernel_code<Plain, detail::ForEachArguments<Plain>, detail::flags_of<Kernel>>();
      detail::launch_each(*target_, code, &detail::unwrap(kernel), extent, limits);
    }
  }

  /// Runs `kernel(item)` for each item of each group.
  template <class Kernel>
  void launch(const Grid& grid, const Kernel& kernel) const {
    using Plain = detail::Unwrapped<Kernel>;
    constexpr bool callable = std::is_invocable_v<Plain&, Item&>;
    static_assert(callable, "a kernel that is launched on a grid takes one dc::Item; for indices, use for_each");
    if constexpr (detail::accept_kernel<Plain, callable, std::is_invocable_v<const Plain&, Item&>>()) {
      constexpr auto flags = detail::flags_of<Kernel> | abi::grid_kernel;
      const auto code = detail::kernel_code<Plain, detail::ItemArguments<Plain>, flags>();
      detail::launch_grid(*target_, code, &detail::unwrap(kernel), grid);
    }
  }

  /// Runs `Function(item, arguments...)`. A span parameter takes a buffer, or a contiguous range of host memory;
  /// with host memory the launch returns only when it is done, and throws its fault.
  template <auto Function, class... Arguments>
  void launch(const Grid& grid, Arguments&&... arguments) const {
    constexpr auto wrapped = Function;
    constexpr auto function = detail::unwrap(wrapped);
    using Block = detail::ArgumentsOf<function>;
    static_assert(sizeof...(Arguments) == Block::count, "pass one argument for each parameter after the dc::Item");
    if constexpr (sizeof...(Arguments) == Block::count) {
      constexpr auto flags = detail::flags_of<std::remove_const_t<decltype(wrapped)>> | abi::grid_kernel;
      const Block block = Block::pack(std::forward<Arguments>(arguments)...);
      detail::launch_grid(*target_, detail::kernel_code<detail::FunctionKernel<function>, Block, flags>(), &block,
                          grid);
    }
  }

  /// The same for the `[[dc::kernel]]` function of that name, which may leave out its namespaces if that is
  /// unambiguous. The arguments are checked at run time. The calling file needs no plugin.
  template <class... Arguments>
  void launch(std::string_view name, const Grid& grid,
              Arguments&&... arguments) const {  // NOLINT(cppcoreguidelines-missing-std-forward): only described.
    const std::array<detail::Argument, sizeof...(Arguments)> described{detail::describe_argument(arguments)...};
    detail::launch_named(*target_, name, grid, described);
  }

  /// Marks the point after the launches so far.
  [[nodiscard]] Event mark() const;

  /// Makes later launches wait for `event`. It blocks only if the event is from another device.
  void wait(const Event& event) const;

  /// Blocks until the launches so far are done. Throws the oldest unseen fault among those from the calling thread.
  void wait() const;

 protected:
  explicit Stream(detail::Target* target) : target_(target) {}
  [[nodiscard]] detail::Target& target() const { return *target_; }

 private:
  friend class Device;
  friend struct detail::Target;

  detail::Counted<detail::Target> target_;
};

}  // namespace dc
