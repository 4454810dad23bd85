#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "actor/time.hpp"
#include "dotcompute/detail/actor/host.hpp"

namespace dc::actor {

/// What a `dc::Inbox` refers to. Any thread may use it.
class InboxState {
 public:
  InboxState(std::shared_ptr<System> system, const MessageType& type, std::uint32_t index)
      : system_(std::move(system)), type_(type), index_(index) {}
  InboxState(const InboxState&) = delete;
  InboxState& operator=(const InboxState&) = delete;
  ~InboxState();

  [[nodiscard]] Address<void> address() const;
  [[nodiscard]] const MessageType& type() const { return type_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  void push(const void* message);
  bool receive(std::size_t most, Duration timeout, const std::function<void(const std::byte*, std::size_t)>& take);
  void change_subscription(Change change, std::string_view pattern);

  /// Waits for a message, and leaves it there. False after `end_waits`, or if there is none and the system has stopped.
  [[nodiscard]] bool wait_for_mail() const;
  void end_waits();

 private:
  bool try_receive(std::size_t most, const std::function<void(const std::byte*, std::size_t)>& take);

  std::shared_ptr<System> system_;
  MessageType type_;
  std::uint32_t index_;

  std::mutex mutex_;
  std::vector<std::byte> bytes_;
  std::size_t read_bytes_ = 0;
  std::atomic<std::size_t> size_{0};
  std::atomic<bool> waits_ended_{false};
  std::set<std::string, std::less<>> patterns_;
};

/// The inboxes that the user still holds. Any thread may use it.
class Inboxes {
 public:
  std::shared_ptr<InboxState> open(const std::shared_ptr<System>& system, const MessageType& type);
  /// Null if it is gone.
  [[nodiscard]] std::shared_ptr<InboxState> find(std::uint32_t index) const;
  void forget(std::uint32_t index);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::uint32_t, std::weak_ptr<InboxState>> by_index_;
  std::uint32_t last_index_ = 0;
};

}  // namespace dc::actor
