#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "actor/reply.hpp"
#include "actor/time.hpp"
#include "dotcompute/detail/actor/host.hpp"
#include "dotcompute/error.hpp"
#include "runtime/threads.hpp"

namespace dc::actor {

/// Slots that wait on the host to join their queues, by priority.
using Staged = std::array<std::vector<Word>, priority_count>;

struct Counts {
  std::uint64_t sent = 0;
  std::uint64_t handled = 0;
  std::uint64_t failed = 0;
  std::uint64_t dropped = 0;

  [[nodiscard]] std::uint64_t queued() const { return sent - handled - failed - dropped; }
};

/// A family's door: where host threads leave mail, meet flow control, and read the counts. Any thread may use it.
class Mailbox {
 public:
  Mailbox(System& system, const FamilyOptions& options, std::uint32_t slot_words);

  // For senders. They throw once it is closed, or when a wait for room times out.

  /// A reply fails if its batch is dropped, or has found no room by its `deadline`.
  void send(const Batch& batch, const std::shared_ptr<Reply>& reply = {}, Time deadline = never);
  bool try_send(const Batch& batch);
  /// For mail that the caller will put in a queue itself: calls `deliver(first, count)` as room appears.
  void reserve(std::size_t count, const std::function<void(std::size_t, std::size_t)>& deliver);

  [[nodiscard]] ActorStats stats() const;
  [[nodiscard]] Latency latency() const;
  [[nodiscard]] bool is_closed() const;
  void throw_if_closed() const;

  // For the system's step.

  /// Mail that a handler or a timer has caused, which flow control does not touch.
  void post(Priority priority, Header header, const void* message, std::size_t message_bytes);

  [[nodiscard]] bool has_staged() const { return staged_count_.load() != 0; }
  /// Swaps what is staged for the empty `spare`, unless there is more than `most`.
  bool take(Staged& spare, std::size_t most = SIZE_MAX);
  /// How many of the oldest messages `Overflow::drop_oldest` wants gone.
  std::size_t take_excess();
  [[nodiscard]] bool has_excess() const { return displaced_.load(std::memory_order_relaxed) != 0; }

  void count(const Counts& more, Time now = {});
  [[nodiscard]] std::uint64_t queued() const { return queued_.load(std::memory_order_relaxed); }

  /// Hands the answers to the replies that wait for them.
  void deliver(std::span<const Answer> answers);
  /// One of a ticket's messages will never be answered. Gives the reply that waits for it, if any.
  std::shared_ptr<Reply> forfeit(std::uint32_t ticket);

  /// Senders get this error from now on.
  void close(const Error& why);
  /// Counts all that is queued as dropped, and fails each ask. It must be closed.
  void abandon();

  /// Set by a sender that finds it full.
  std::atomic<bool> was_full{false};

 private:
  struct Ticket {
    std::shared_ptr<Reply> reply;
    Time sent{};  ///< If it is timed.
    std::size_t unanswered = 0;
  };

  enum class Patience : std::uint8_t { none, by_policy };

  bool send(const Batch& batch, const std::shared_ptr<Reply>& reply, Patience patience, Time deadline);
  /// For each part that there is room for, calls `accept(first, count)` under the lock, which says how many it took,
  /// and then `accepted` without it. Returns how many were taken in all.
  template <class Accept, class Accepted>
  std::size_t admit(std::size_t count, bool needs_ticket, Patience patience, Time deadline, const Accept& accept,
                    const Accepted& accepted);
  // These need the lock.
  std::size_t room(std::size_t wanted, bool needs_ticket, Patience patience);
  [[nodiscard]] bool has_ticket() const { return !free_tickets_.empty() || tickets_.size() < Header::ticket_count; }
  std::uint32_t issue(Ticket ticket);
  void stage(const Batch& batch, std::size_t first, std::size_t count, const std::shared_ptr<Reply>& reply);
  void add(const Counts& more);
  std::shared_ptr<Reply> redeem(std::uint32_t number, std::size_t count);

  /// Returns false at the deadline, and throws at the `send_timeout`.
  bool wait_for_room(bool needs_ticket, Time deadline, std::size_t sent, std::size_t count);

  System& system_;
  const FamilyOptions& options_;
  std::uint32_t slot_words_;

  alignas(64) mutable runtime::SpinLock lock_;
  Staged staged_;
  std::atomic<std::size_t> staged_count_{0};
  std::atomic<std::size_t> displaced_{0};
  std::atomic<std::uint64_t> queued_{0};
  std::size_t capacity_;
  std::size_t until_sample_ = 0;
  Counts counts_;
  Time last_activity_{};
  std::optional<Error> closed_;
  std::vector<Ticket> tickets_;
  std::vector<std::uint32_t> free_tickets_;
  Latency latency_;

  std::vector<std::pair<std::shared_ptr<Reply>, std::span<const Answer>>> deliveries_;  ///< Only `deliver` uses it.
};

}  // namespace dc::actor
