// The memory that the actor loop and the host share. docs/actor-runtime.md explains how they take turns at it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcompute/actor/messages.hpp"
#include "dotcompute/buffer.hpp"

namespace dc::actor {

using Word = std::uint64_t;

template <class T>
inline constexpr std::uint32_t words_of = std::is_empty_v<T> ? 0 : (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);

/// Positions in queues and rings wrap. They start just short of that, so that every program shows that it works.
inline constexpr std::uint32_t first_position = UINT32_MAX - 500;

/// Who waits to hear that a message was handled.
enum class Errand : std::uint8_t {
  none,
  timed,      ///< The host, for its latency histogram. It holds a ticket.
  host_ask,   ///< It holds a ticket.
  actor_ask,  ///< The slot's last word is an `Asker`.
  wake,       ///< Nobody, but this is the reply that its receiver is waiting for.
};

/// The first word of a slot. The message follows it.
struct Header {
  static constexpr Word kind_bits = Word{0xff} << 32U;
  /// The host has held this message, and now lets it past `Hold::backlog`.
  static constexpr Word returned_bit = Word{1} << 43U;
  static constexpr std::uint32_t ticket_count = 1U << 20U;

  /// `kind` is one more than the message's place in its actor's list. A slot of kind 0 is a gap.
  static constexpr Header of(std::uint32_t actor, std::uint32_t kind, Errand errand = {}, std::uint32_t ticket = 0) {
    return {actor | (Word{kind} << 32U) | (static_cast<Word>(errand) << 40U) | (Word{ticket} << 44U)};
  }

  [[nodiscard]] constexpr std::uint32_t actor() const { return static_cast<std::uint32_t>(bits); }
  [[nodiscard]] constexpr std::uint32_t kind() const { return (bits >> 32U) & 0xffU; }
  [[nodiscard]] constexpr Errand errand() const { return static_cast<Errand>((bits >> 40U) & 7U); }
  [[nodiscard]] constexpr bool is_returned() const { return (bits & returned_bit) != 0; }
  [[nodiscard]] constexpr std::uint32_t ticket() const { return static_cast<std::uint32_t>(bits >> 44U); }

  Word bits;
};

struct Asker {
  std::uint32_t actor;
  std::uint16_t family;  ///< Its number.
  std::uint8_t reply_kind;
  bool waits;
};

/// Why an actor's mail goes to the host instead of to its handlers.
enum class Hold : std::uint8_t {
  none,
  expecting,  ///< It waits for a reply, which can go straight to it since the host has none of its mail.
  waiting,    ///< For a reply.
  failed,     ///< Its supervisor has yet to decide.
  backlog,    ///< The host has older mail for it.
  stopped,
};

/// What the loop tells the host. The comments list the words after a report's head and its link.
enum class Report : std::uint8_t {
  gap,
  answer,       ///< The `Header`, and the reply if there is one.
  failed,       ///< A `detail::Caught`, and the slot.
  held,         ///< The slot.
  passed,       ///< The `Header` of a message that was handled, and was returned or stopped its actor.
  output,       ///< The message's `type_key`, an inbox's index and the message.
  timer,        ///< Nanoseconds, a family's number, a `Header` and the message.
  publish,      ///< The message's `type_key`, a `Topic` and the message.
  subscribe,    ///< A `Header` and a `Topic`.
  unsubscribe,  ///< Likewise.
};

/// The first word of a report. As in a `Header`, clearing `kind_bits` makes it a gap.
struct ReportHead {
  static constexpr std::uint32_t own_words = 2;

  std::uint32_t words = 0;  ///< In all.
  Report report = Report::gap;
  std::uint8_t priority : 2 = 0;
  Hold hold : 6 = Hold::none;
  std::uint16_t blocked = 0;  ///< Of a failure: one more than the queue that had no room, or 0.
};

inline constexpr std::uint32_t priority_count = 4;
inline constexpr std::uint32_t most_families = 4095;

/// An address's `family` is its system's tag, and then a number from 1. Number 0 is the host, which has the inboxes.
constexpr std::uint32_t number_of(std::uint32_t family) { return family & 0xffffU; }
constexpr std::uint32_t queue_of(std::uint32_t number, Priority priority) {
  return (number * priority_count) + (static_cast<std::uint32_t>(priority) % priority_count);
}
/// Its slots are single words, and the host empties it after each turn.
inline constexpr std::uint32_t report_queue = 0;

/// A ring of slots in the system's heap. After the slots comes a link word for each.
struct alignas(64) Queue {
  Word base = 0;
  std::uint32_t mask = 0;  ///< One less than the count of slots, which is a power of two.
  std::uint32_t room = 0;  ///< The slots that handlers may fill: all, or none.
  std::uint32_t words = 1;
  std::uint32_t actors = 0;
  std::uint32_t head = 0;
  std::uint32_t tail = 0;
  std::uint32_t unsent = 0;  ///< The slots so far that are gaps or came from the host. It wraps.
  std::uint32_t waited = 0;  ///< The messages of higher priority that have passed its oldest.
  bool is_fixed = false;     ///< It will not grow, so a handler that finds it full fails.

  [[nodiscard]] std::uint32_t size() const { return tail - head; }
  [[nodiscard]] Word slot(std::uint32_t position, std::uint32_t slot_words) const {
    return base + (Word{position & mask} * slot_words);
  }
  [[nodiscard]] Word link(std::uint32_t position) const {
    return base + ((Word{mask} + 1) * words) + (position & mask);
  }
};

/// How many messages handlers have put in a family's four queues. It wraps.
inline std::uint32_t sent_by_handlers(const Queue* own) {
  std::uint32_t sent = 0;
  for (std::uint32_t priority = 0; priority < priority_count; ++priority)
    sent += own[priority].tail - own[priority].unsent;
  return sent;
}

/// A stretch of one queue that many workers serve at once.
struct Round {
  std::uint32_t priority = 0;
  std::uint32_t begin = 0;
  std::uint32_t size = 0;
  std::uint32_t unfinished = 0;     ///< Not 0 if some of it is left.
  std::uint32_t longest_chain = 0;  ///< The most messages for one actor, if that is more than a few.
};

/// Stands in `Control::blocked` when only a lone worker can tell whether the pool of blocks is empty.
inline constexpr std::uint32_t blocked_by_pool = 0xffff;

/// One family's settings and progress. Workers change the 32-bit fields with atomics.
struct Control {
  std::uint32_t family = 0;  ///< As in an address.
  std::uint32_t supervised = 0;
  std::uint64_t step_budget = 0;
  std::uint32_t quota = 0;        ///< A worker's turn ends after this much work; see `Server::work`.
  std::uint32_t least_round = 0;  ///< Fewer messages than this are served by one worker.
  std::uint32_t window = 0;       ///< The most messages in a round.
  std::uint32_t shards = 1;
  std::uint32_t shard_shift = 0;  ///< Runs of 2^this actors belong to one shard.

  alignas(64) Round round{};
  std::uint32_t handled = 0;  ///< It wraps.
  std::uint32_t work = 0;     ///< Likewise.
  std::uint32_t blocked = 0;  ///< One more than a queue that must grow before a handler can run again, or 0.
  std::uint32_t has_holds = 0;

  // Positions in `Memory::free_blocks`. A round rents only blocks that were free when it began.
  std::uint32_t first_free = 0;
  std::uint32_t end_free = 0;
  std::uint32_t end_free_at_start = 0;

  // Of a lease.
  std::uint32_t port_read = 0;
  std::uint32_t port_written = 0;
  std::uint32_t recalled = 0;
};

struct BlockInfo {
  enum Mark : std::uint8_t { rented = 1, written = 2, returned = 4 };

  std::uint32_t owner = 0;  ///< One more than the actor, or 0 while it is free.
  std::uint32_t generation = 1;
  std::uint32_t marks = 0;  ///< What the running handler has done to it.
  std::uint32_t next = 0;   ///< One more than the block that this handler marked before it, or 0.
};

/// No handle has the generation of a free block, nor 0.
constexpr std::uint32_t next_generation(std::uint32_t generation) {
  return generation == UINT32_MAX ? 1 : generation + 1;
}

/// See port.hpp. It is one element of a buffer, so that no check comes between two reads over the bus.
struct Port {
  static constexpr std::uint32_t ring_words = 1U << 13U;
  using Words = std::array<Word, ring_words>;

  alignas(128) Word host;       ///< How far the host has read, and `recall_bit`.
  alignas(128) Word has_left;   ///< Not 0 once the loop will not run again.
  alignas(128) Words inbound;   ///< For each message, its priority and then its slot.
  alignas(128) Words outbound;  ///< A `Tally`, and then its reports.
};

/// The arguments of a family's kernels that do not depend on its type.
struct Memory {
  // The whole system's.
  Buffer<Queue> queues;
  Buffer<Word> heap;
  Buffer<Port> port;

  Buffer<Control> control;
  Buffer<Hold> holds;
  Buffer<std::uint32_t> chains;    ///< On a GPU, for each actor: one more than its latest place in the round, or 0.
  Buffer<std::uint32_t> progress;  ///< On the CPU, for each shard: how far into the round it got.
  Buffer<BlockInfo> block_info;
  Buffer<std::uint32_t> free_blocks;  ///< A ring with room for each block twice.
};

}  // namespace dc::actor
