// Which messages are served next, and by whom. An actor's mail of one priority is always served in the queue's order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "dotcompute/detail/actor/server.hpp"

namespace dc::actor {

/// A queue gets one message served for each this many of higher priority.
inline constexpr std::uint32_t patience = 64;

/// A state is fetched this many messages before its turn, which covers the latency of memory.
inline constexpr std::uint32_t lookahead = 24;

struct Pick {
  std::uint32_t priority = 0;
  std::uint32_t count = 0;    ///< 0 if the family has no mail.
  bool is_contested = false;  ///< Another priority has mail too.
};

inline Pick pick(const Queue* own) {
  Pick best;
  Pick starved;
  // It reads all four without a branch, which a lone GPU thread would wait at.
  for (std::uint32_t priority = 0; priority < priority_count; ++priority) {
    const std::uint32_t size = own[priority].size();
    const std::uint32_t owed = std::min(size, own[priority].waited / patience);
    best.is_contested |= size != 0 && best.count != 0;
    if (best.count == 0) best = {priority, size, false};
    if (owed != 0) starved = {priority, owed, true};
  }
  return starved.count != 0 ? starved : best;
}

inline void note_served(Queue* own, std::uint32_t priority, std::uint32_t count) {
  own[priority].waited = 0;
  for (std::uint32_t lower = priority + 1; lower < priority_count; ++lower) {
    if (own[lower].size() != 0) own[lower].waited += count;
  }
}

/// One worker follows the queues as they grow, until they are empty or it has done `quota` of work.
template <class A>
void serve_alone(Server<A>& server, std::uint32_t quota) {
  Queue* const own = server.queues();
  for (Pick next = pick(own); next.count != 0 && server.work < quota && !server.needs_host; next = pick(own)) {
    Queue& queue = own[next.priority];
    const std::uint32_t begin = queue.head;
    std::uint32_t most = next.is_contested ? std::min(next.count, patience) : UINT32_MAX;
    if (next.priority == static_cast<std::uint32_t>(Priority::low)) most = 1;  // Whatever it sends comes first.
    server.sent_out_of_turn = false;
    for (std::uint32_t head = begin;;) {
      const Word at = queue.slot(head, Server<A>::words);
      if (queue.tail - head > lookahead)
        server.expect({server.memory().heap[queue.slot(head + lookahead, Server<A>::words)]});
      if (!server.serve({server.memory().heap[at]}, at, next.priority)) break;
      queue.head = ++head;
      if (head == queue.tail || head - begin == most || server.work >= quota) break;
      if (server.needs_host || server.sent_out_of_turn) break;
    }
    note_served(own, next.priority, queue.head - begin);
  }
}

// A round runs between these two, which one worker or the host calls.

/// Returns whether there is enough mail for a round.
inline bool open_round(Control& control, const Queue* own) {
  const Pick next = pick(own);
  const std::uint32_t size = std::min(next.count, control.window);
  control.round = {next.priority, own[next.priority].head, size >= control.least_round ? size : 0};
  control.end_free_at_start = control.end_free;
  return control.round.size != 0;
}

/// A worker sorts an actor's mail before it serves it, and leaves more than this for a smaller round.
inline constexpr std::uint32_t most_chain = 128;
inline constexpr std::uint32_t most_window = 1U << 22U;

/// In a round that is unfinished, the slots that were served must have become gaps.
inline void close_round(Control& control, Queue* own) {
  const Round& round = control.round;
  if (round.unfinished == 0) own[round.priority].head += round.size;
  note_served(own, round.priority, round.size);
  if (static_cast<std::int32_t>(control.first_free - control.end_free_at_start) > 0)
    control.first_free = control.end_free_at_start;
}

/// Keeps the longest chain of a round between a quarter of `most_chain` and all of it.
inline void adapt_window(Control& control) {
  const Round& round = control.round;
  if (round.longest_chain > most_chain) control.window = round.size / 4;
  if (round.longest_chain == 0 && round.size == control.window) control.window = std::min(2 * round.size, most_window);
}

// On the CPU, each shard owns some of the actors, and looks through the whole round for their mail.

class ShardMap {
 public:
  explicit ShardMap(const Control& control)
      : shift_(control.shard_shift), shards_(control.shards), step_((UINT32_MAX / control.shards) + 1) {}

  /// About the remainder of the actor's run by the count of shards, without a division.
  [[nodiscard]] std::uint32_t owner(std::uint32_t actor) const {
    return static_cast<std::uint32_t>((Word{static_cast<std::uint32_t>((actor >> shift_) * step_)} * shards_) >> 32U);
  }

 private:
  std::uint32_t shift_;
  std::uint32_t shards_;
  std::uint32_t step_;
};

/// Returns how far into the round it got.
template <class A>
std::uint32_t serve_shard(Server<A>& server, std::uint32_t shard) {
  const Control& control = server.control();
  const ShardMap map(control);
  const std::uint32_t priority = control.round.priority;
  const std::uint32_t begin = control.round.begin;
  const std::uint32_t size = control.round.size;
  const std::uint32_t quota = control.quota;
  const Queue ring{.base = server.queues()[priority].base, .mask = server.queues()[priority].mask};
  const auto slot = [&](std::uint32_t place) { return ring.slot(begin + place, Server<A>::words); };
  const auto header = [&](std::uint32_t place) { return Header{server.memory().heap[slot(place)]}; };
  // A mask of its own slots spares a branch that nothing could predict.
  for (std::uint32_t first = 0; first < size; first += 64) {
    Word owned = 0;
    for (std::uint32_t i = std::min(size - first, 64U); i-- != 0;)
      owned = (2 * owned) + (map.owner(header(first + i).actor()) == shard ? 1 : 0);
    const auto next = [&](Word mask) { return first + static_cast<std::uint32_t>(std::countr_zero(mask)); };
    for (Word rest = owned; rest != 0; rest &= rest - 1) server.expect(header(next(rest)));
    for (; owned != 0; owned &= owned - 1) {
      const std::uint32_t place = next(owned);
      if (server.work >= quota || !server.serve(header(place), slot(place), priority)) return place;
    }
  }
  return size;
}

// On a GPU, each message first links itself to its actor's chain. The worker of the last one to do so serves them all.

inline void link_to_chain(const Memory& memory, std::uint32_t place) {
  const Control& control = memory.control[0];
  const Queue& queue = memory.queues[queue_of(number_of(control.family), Priority::urgent) + control.round.priority];
  const std::uint32_t position = control.round.begin + place;
  const Header header{memory.heap[queue.slot(position, queue.words)]};
  if (header.kind() != 0) memory.heap[queue.link(position)] = atomic_exchange(memory.chains[header.actor()], place + 1);
}

/// Links hold one more than a place in the round, so that 0 ends a chain.
template <class A>
void serve_chain(Server<A>& server, std::uint32_t place) {
  const Memory& memory = server.memory();
  Round& round = server.control().round;
  const Queue& queue = server.queues()[round.priority];
  const auto slot = [&](Word link) { return queue.slot(round.begin + (link - 1), Server<A>::words); };
  const auto next = [&](Word link) -> Word& { return memory.heap[queue.link(round.begin + (link - 1))]; };

  const Header own{atomic_load(memory.heap[slot(place + 1)])};
  if (own.kind() == 0 || atomic_load(memory.chains[own.actor()]) != place + 1) return;
  atomic_store(memory.chains[own.actor()], 0);

  // An insertion sort. Messages link roughly in order, so most go straight to the front.
  Word first = 0;
  std::uint32_t length = 0;
  for (Word link = place + 1; link != 0 && ++length <= most_chain;) {
    Word before = 0;
    Word after = first;
    for (; after != 0 && after < link; after = next(after)) before = after;
    if (before != 0) next(before) = link;
    if (before == 0) first = link;
    link = std::exchange(next(link), after);
  }
  if (length > most_chain / 4) atomic_max(round.longest_chain, length);

  for (; first != 0 && length <= most_chain && !server.is_blocked; first = next(first)) {
    const Word at = slot(first);
    if (!server.serve({atomic_load(memory.heap[at])}, at, round.priority)) break;
    atomic_store(memory.heap[at], 0);
  }
  if (first != 0) atomic_store(round.unfinished, 1);
}

}  // namespace dc::actor
