#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <new>
#include <source_location>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "dotcompute/detail/arguments.hpp"
#include "dotcompute/detail/callbacks.hpp"
#include "dotcompute/detail/counted.hpp"
#include "dotcompute/detail/values.hpp"
#include "dotcompute/extent.hpp"
#include "dotcompute/graph.hpp"
#include "dotcompute/item.hpp"
#include "dotcompute/kernel.hpp"
#include "dotcompute/value.hpp"

namespace dc {

class Stream;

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

using Body = Callback<Stream&>;

Graph record(Target& target, Body body, GraphOptions options);
void add_host_step(Target& target, Task task, std::source_location place);
void add_branch(Target& target, Region flag, Body then, Body otherwise, std::source_location place);
void add_loop(Target& target, Region flag, Body body, std::source_location place);
/// `identity` is what tells these candidates from others of that name.
Tuning choose_candidate(Target& target, std::string_view name, std::size_t count, std::span<const std::byte> identity,
                        Callback<Stream&, std::size_t> body);
void check_copy(Region target, Region source, std::size_t element_bytes);

template <class T>
struct CopyKernel {
  Buffer<T> target;
  Buffer<T> source;

  void operator()(std::size_t i) const { new (&target[i]) T(source[i]); }
};

template <class T>
struct FillKernel {
  Buffer<T> target;
  T value;

  void operator()(std::size_t i) const { new (&target[i]) T(value); }
};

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

  /// Launches a kernel that copies. The two have one size, and do not overlap.
  template <class T>
  void copy(const Buffer<T>& target, const Buffer<T>& source) const {
    detail::check_copy(target.region(), source.region(), sizeof(T));
    for_each(target.size(), detail::CopyKernel<T>{target, source});
  }

  /// Launches a kernel that gives each element this value.
  template <class T>
  void fill(const Buffer<T>& target, const std::type_identity_t<T>& value) const {
    for_each(target.size(), detail::FillKernel<T>{target, value});
  }

  /// Calls `body(stream)` once with a stream that runs nothing, and returns its work as a graph.
  template <class Function>
  [[nodiscard]] Graph record(Function body, GraphOptions options = {}) const {
    return detail::record(*target_, detail::Body(body), options);
  }

  // A graph makes these three steps on each run, on the thread that runs it. Any other stream makes them at once.

  /// Calls `function()`, which may use any buffer's host members.
  template <class Function>
  void host(Function function, std::source_location place = std::source_location::current()) const {
    detail::add_host_step(*target_, detail::Task::of(std::move(function)), place);
  }

  /// Waits for `flag`, and does the work of `then(stream)` if it is not zero, or else that of `otherwise(stream)`.
  template <std::integral T, class Then, std::invocable<Stream&> Otherwise = void(*)(Stream&)>
  void when(
      const Value<T>& flag, Then then, Otherwise otherwise = [](Stream&) {},
      std::source_location place = std::source_location::current()) const {
    detail::add_branch(*target_, flag.buffer().region(), detail::Body(then), detail::Body(otherwise), place);
  }

  /// Does the work of `body(stream)` for as long as `flag` is not zero, and waits for it before each turn.
  template <std::integral T, class Function>
  void repeat_while(const Value<T>& flag, Function body,
                    std::source_location place = std::source_location::current()) const {
    detail::add_loop(*target_, flag.buffer().region(), detail::Body(body), place);
  }

  /// Times other ways to run each kernel that `body(stream)` launches, on copies of the buffers that it writes. Later
  /// launches of about that size on this device take the winner, in this process and in others.
  template <class Function>
  std::vector<Tuning> tune(Function body) const {  // NOLINT(modernize-use-nodiscard): the report is optional.
    return record(std::move(body), {.fuse = false}).tune();
  }

  /// Times the launches of `body(stream, candidate)` in the same way for each candidate, and remembers the quickest
  /// under `name`. One that faults or does not fit the device is skipped.
  template <class T, class Function>
  [[nodiscard]] Tuned<T> tune(std::string_view name, const std::vector<T>& candidates, Function body) const {
    const auto run = [&](Stream& stream, std::size_t i) { body(stream, candidates[i]); };
    std::span<const std::byte> identity;
    if constexpr (!std::is_same_v<T, bool> &&
                  (std::has_unique_object_representations_v<T> || std::is_floating_point_v<T>))
      identity = std::as_bytes(std::span(candidates));
    Tuning report = detail::choose_candidate(*target_, name, candidates.size(), identity,
                                             detail::Callback<Stream&, std::size_t>(run));
    return {candidates[report.best], std::move(report)};
  }
  template <class T, class Function>
  [[nodiscard]] Tuned<T> tune(std::string_view name, std::initializer_list<T> candidates, Function body) const {
    return tune(name, std::vector<T>(candidates), std::move(body));
  }

  /// Compiles each kernel that `body(stream)` launches and describes it, but runs none.
  template <class Function>
  [[nodiscard]] std::vector<KernelProperties> inspect(Function body) const {
    return record(std::move(body), {.fuse = false}).kernels();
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
