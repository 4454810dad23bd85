#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "dotcompute/detail/feed/host.hpp"
#include "feed/queue.hpp"

namespace dc::feed {

/// Moves an inbox's messages to a feed in order, on a thread that sleeps while there are none.
class Pump {
 public:
  /// `push` must not throw.
  Pump(std::shared_ptr<actor::InboxState> inbox, std::function<void(Bytes)> push);
  Pump(const Pump&) = delete;
  Pump& operator=(const Pump&) = delete;
  ~Pump() { stop(); }

  /// Returns once all that the inbox has received so far has been pushed.
  void drain();
  /// Drains the inbox for the last time, and lets go of it. One thread at a time may call it.
  void stop();

 private:
  std::mutex moving_;  ///< Held from taking messages until they are pushed.
  std::shared_ptr<actor::InboxState> inbox_;
  std::function<void(Bytes)> push_;
  std::thread thread_;
};

}  // namespace dc::feed
