#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "dotcompute/detail/feed/host.hpp"

namespace dc::feed {

/// Any thread may use it. No callback runs or is destroyed under its lock, so one may subscribe and unsubscribe.
class Subscribers {
 public:
  /// Throws after `close`.
  std::uint64_t add(Subscriber subscriber);
  /// Does not wait for a call that has begun; `wait_for` does.
  void remove(std::uint64_t id);
  void wait_for(std::uint64_t id);

  /// Calls `visit` for those that are there now, and still are when their turn comes. `visit` must not throw.
  void each(const std::function<void(const Subscriber&)>& visit);
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::map<std::uint64_t, std::shared_ptr<const Subscriber>> by_id_;
  std::uint64_t last_id_ = 0;
  std::uint64_t running_ = 0;
  bool is_closed_ = false;
};

}  // namespace dc::feed
