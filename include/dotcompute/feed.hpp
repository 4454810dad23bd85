// Feeds: streams of values that are cut into batches or windows, each of which goes through queries. See docs/feeds.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "dotcompute/feed/options.hpp"  // IWYU pragma: export
#include "dotcompute/feed/results.hpp"  // IWYU pragma: export
#include "dotcompute/query.hpp"         // IWYU pragma: export

namespace dc {

/// Any thread may use it. It has a thread of its own, which runs the queries and the subscribers one at a time. Its
/// destructor closes it, and prints an error that nobody has seen.
template <class T>
class Feed {
  static_assert(detail::PlainBytes<T>, "a feed moves its values as bytes, so they must be plain data");

 public:
  /// What a query's lambda takes.
  using Batch = decltype(from(std::declval<const Device&>(), std::declval<Buffer<T>>()));

  explicit Feed(Device device, FeedOptions options = {})
      : device_(std::move(device)), owner_(sizeof(T), std::move(options), {}) {}

  /// For `TimeWindows` by the values' own time. `time_of(value)` gives a `std::chrono` duration or time point, on the
  /// thread that pushes.
  template <class TimeOf>
  Feed(Device device, FeedOptions options, TimeOf time_of)
      : device_(std::move(device)), owner_(sizeof(T), std::move(options), [time_of](const std::byte* value) {
          alignas(T) std::array<std::byte, sizeof(T)> copy;
          std::memcpy(copy.data(), value, sizeof(T));
          return since_epoch(time_of(*reinterpret_cast<const T*>(copy.data())));
        }) {}

  /// `f` takes a `Batch`, which is never empty, and returns a result.
  template <class F>
  [[nodiscard]] auto query(F f) const {
    using R = std::decay_t<std::invoke_result_t<F&, Batch>>;
    static_assert(!std::is_void_v<R>, "a feed's query returns the result for its subscribers");
    return Results<R>(owner_.state(),
                      [device = device_, own = std::make_shared<F>(std::move(f))](const Buffer<std::byte>& values) {
                        return (*own)(from(device, detail::reinterpret<T>(values)));
                      });
  }

  /// Each thread's values stay in order. These throw `dc::Error` once the feed is closed, or after `push_timeout`
  /// without room. A subscriber's push never waits.
  void push(const T& value) const { push_many({&value, 1}); }
  void push_many(std::span<const T> values) const { feed::push(*owner_.state(), std::as_bytes(values)); }

  /// Ends the open batch or windows early, and waits until every value that was pushed before has been delivered. A
  /// subscriber may not call it.
  void flush() const { feed::flush(*owner_.state()); }
  /// The same, and then refuses pushes and lets go of the subscribers. A subscriber that calls it does not wait.
  void close() const { feed::close(*owner_.state()); }

  [[nodiscard]] FeedStats stats() const { return feed::stats(*owner_.state()); }

  /// For `dc::connect`.
  [[nodiscard]] feed::State& state() const { return *owner_.state(); }

 private:
  template <class Time>
  static Timespan since_epoch(Time time) {
    if constexpr (requires { time.time_since_epoch(); }) {
      return time.time_since_epoch();
    } else {
      return time;
    }
  }

  Device device_;
  feed::Owner owner_;
};

}  // namespace dc
