#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "dotcompute/detail/feed/host.hpp"
#include "feed/cutters.hpp"
#include "feed/pump.hpp"
#include "feed/queue.hpp"
#include "feed/subscribers.hpp"

namespace dc::feed {

/// What a `dc::Feed` refers to. Pushes fill a queue under one lock; the feed's thread takes the whole queue at once,
/// and cuts and delivers it without the lock.
class State {
 public:
  /// The thread shares the state, since a subscriber may destroy the feed.
  static std::shared_ptr<State> start(std::size_t value_bytes, FeedOptions options, TimeOf time_of);
  State(std::size_t value_bytes, FeedOptions options, TimeOf time_of);

  void push(Bytes values) { push(values, options_.push_timeout); }
  void flush();
  void close();
  /// Closes for a caller that cannot throw. An error that nobody has seen is printed.
  void abandon();
  [[nodiscard]] FeedStats stats() const;

  std::uint64_t subscribe(Subscriber subscriber) { return subscribers_.add(std::move(subscriber)); }
  void unsubscribe(std::uint64_t id);
  void connect(std::shared_ptr<actor::InboxState> inbox);

 private:
  using Lock = std::unique_lock<std::mutex>;

  enum class Phase : std::uint8_t {
    open,
    closing,  ///< The pumps empty their inboxes. No push waits, so that they can whatever the thread is doing.
    closed,   ///< The thread delivers the rest.
    ended,
  };

  [[nodiscard]] std::int64_t now() const;
  [[nodiscard]] bool is_own_thread() const;

  void push(Bytes values, Timespan timeout);
  void push_from_inbox(Bytes values);
  [[nodiscard]] bool samples(std::uint64_t position) const;
  /// How many of `count` values can go in now, having waited or dropped to make room. 0 if the new ones are to be
  /// dropped. `unpushed` is for the error.
  std::size_t make_room(Lock& lock, std::size_t count, std::size_t unpushed, Timespan timeout);

  void run();
  void sleep(Lock& lock);
  void deliver(Bytes values, BatchInfo batch);
  /// Reports what `work` throws.
  void guarded(const auto& work);
  void throw_unseen_error();

  const std::size_t value_bytes_;
  const FeedOptions options_;
  const TimeOf time_of_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const std::unique_ptr<Cutter> cutter_;  ///< Only the thread uses it.
  Subscribers subscribers_;

  mutable std::mutex mutex_;
  std::condition_variable work_came_;
  std::condition_variable room_came_;
  std::condition_variable work_ended_;
  Queue queue_;
  std::size_t wake_size_ = SIZE_MAX;  ///< The size of the queue at which a push wakes the thread.
  Phase phase_ = Phase::open;
  std::uint64_t flushes_asked_ = 0;
  std::uint64_t flushes_done_ = 0;
  FeedStats stats_;
  std::vector<std::exception_ptr> inbox_errors_;  ///< For the thread to report.
  std::exception_ptr unseen_error_;
  bool is_abandoned_ = false;
  std::vector<std::shared_ptr<Pump>> pumps_;
  std::thread thread_;
};

}  // namespace dc::feed
