#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "actor/time.hpp"
#include "dotcompute/detail/actor/host.hpp"
#include "dotcompute/error.hpp"

namespace dc::actor {

/// A plain copy would share its text, by a count that ThreadSanitizer cannot see and so reports as a race.
inline Error unshared(const Error& error) {
  return {error.kind(), error.what(), {error.device(), error.kernel(), error.driver_code()}};
}

struct Answer {
  Header header;
  const void* bytes;
};

/// What a `dc::Future` refers to: the answers to a batch, or the first error. Any thread may use it.
class Reply : public std::enable_shared_from_this<Reply> {
 public:
  Reply(std::shared_ptr<System> system, std::span<const std::uint32_t> ids, std::size_t answer_bytes);
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply();

  // Once it is ready, these two do nothing.
  void answer(std::span<const Answer> answers);
  void fail(const Error& error);

  /// It fails if it is not ready `timeout` from now. To be called before it is shared. Returns the deadline.
  Time set_timeout(Duration timeout, const std::string& family);
  void time_out();

  [[nodiscard]] bool is_ready() const { return is_ready_.load(std::memory_order_acquire); }
  bool wait(Duration timeout);
  const std::byte* answers();
  [[nodiscard]] std::size_t count() const { return count_; }
  bool call_when_ready(std::function<void()> then);

  /// Whether anything but the caller's own pointer would notice its outcome.
  [[nodiscard]] static bool is_watched(const std::shared_ptr<Reply>& reply);

 private:
  struct Place {
    std::uint32_t actor;
    std::uint32_t answered;  ///< In the first of an actor's places: how many of them.
    std::size_t index;
  };

  std::size_t place_of(std::uint32_t actor);
  void complete(std::unique_lock<std::mutex>& lock);

  std::shared_ptr<System> system_;
  std::size_t count_;
  std::size_t answer_bytes_;
  std::uint32_t first_actor_ = 0;
  std::vector<Place> places_;  ///< By actor. It is empty if the ids simply count up.

  std::mutex mutex_;
  std::atomic<bool> is_ready_{false};
  std::size_t missing_;
  std::vector<std::byte> answers_;
  std::optional<Error> error_;
  std::vector<std::function<void()>> callbacks_;

  std::uint64_t timer_ = 0;
  Time deadline_ = never;
  Duration timeout_{};
  const std::string* family_ = nullptr;
};

}  // namespace dc::actor
