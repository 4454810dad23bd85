#pragma once

#include <coroutine>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "dotcompute/detail/actor/host.hpp"
#include "dotcompute/error.hpp"

namespace dc {

namespace actor {

template <class T>
inline constexpr bool is_gathered = false;
template <class T>
inline constexpr bool is_gathered<std::vector<T>> = true;

}  // namespace actor

/// The answer to an ask. Copies refer to the same one, and dropping them all does not take the ask back.
template <class T>
class Future {
 public:
  /// It has no ask, and throws if it is used.
  Future() = default;
  explicit Future(std::shared_ptr<actor::Reply> reply) : reply_(std::move(reply)) {}

  /// Waits. Throws `dc::Error` with the reason if the ask failed. It may be called again.
  T get() const {  // NOLINT(modernize-use-nodiscard): a caller may want only the error.
    [[maybe_unused]] const std::byte* bytes = actor::answers(reply());
    if constexpr (actor::is_gathered<T>) {
      return actor::vector_from_bytes<typename T::value_type>(bytes, actor::answer_count(reply()));
    } else if constexpr (!std::is_void_v<T>) {
      return actor::from_bytes<T>(bytes);
    }
  }

  [[nodiscard]] bool ready() const { return wait_for({}); }
  void wait() const { actor::wait(reply(), forever); }
  /// Returns whether it is ready.
  [[nodiscard]] bool wait_for(Timespan timeout) const { return actor::wait(reply(), timeout); }

  /// Calls `callback(future)` once it is ready: here if it is already, or else on the system's callback thread, which
  /// runs one at a time.
  template <class Callback>
  void then(Callback callback) const {
    const auto call = [own = std::make_shared<Callback>(std::move(callback)), future = *this] { (*own)(future); };
    if (!actor::call_when_ready(reply(), call)) call();
  }

  // `co_await` goes on where a callback would run.
  [[nodiscard]] bool await_ready() const { return ready(); }
  [[nodiscard]] bool await_suspend(std::coroutine_handle<> coroutine) const {
    const std::shared_ptr<actor::Reply> kept = reply_;  // The coroutine may be gone before the call returns.
    return actor::call_when_ready(reply(), [coroutine] { coroutine.resume(); });
  }
  T await_resume() const { return get(); }  // NOLINT(modernize-use-nodiscard)

 private:
  [[nodiscard]] actor::Reply& reply() const {
    if (!reply_) throw Error(ErrorKind::invalid_argument, "this future is empty; assign it the result of an ask");
    return *reply_;
  }

  std::shared_ptr<actor::Reply> reply_;
};

}  // namespace dc
