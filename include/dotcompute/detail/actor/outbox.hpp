// A worker's way into the queues. Sends go straight to their slots, and a journal takes them back if the handler fails.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "dotcompute/atomic.hpp"
#include "dotcompute/detail/actor/traits.hpp"
#include "dotcompute/kernel.hpp"

namespace dc::actor {

/// Who else is at work. It is a constant in each kernel.
enum class Crew : std::uint8_t {
  alone,
  shards,  ///< A few threads, for which an atomic on a shared word is dear.
  chains,  ///< A GPU's many.
};

/// Slots that a shard has taken from a queue ahead of need.
struct Stretch {
  static constexpr std::uint32_t slots = 128;

  volatile std::uint32_t queue = report_queue;
  volatile std::uint32_t next = 0;
  volatile std::uint32_t end = 0;
};
using Stretches = std::array<Stretch, 8>;

class Outbox {
 public:
  /// Only shards have `stretches`.
  Outbox(const Memory& memory, Crew crew, Stretches* stretches) : memory_(memory), crew_(crew), stretches_(stretches) {}

  [[nodiscard]] bool is_alone() const { return crew_ == Crew::alone; }

  // In a handler. These fail it if there is no room.

  /// Returns where the slot is.
  template <class M>
  Word send(std::uint32_t queue, std::uint32_t slot_words, Header header, const M& message) {
    const std::uint32_t position = claim(queue, 1);
    const Word at = memory_.queues[queue].slot(position, slot_words);
    journal(queue, position);
    put(at, header, message);
    return at;
  }

  template <class... Parts>
  void report(ReportHead head, const Parts&... parts) {
    head.words = (ReportHead::own_words + ... + words_of<Parts>);
    const std::uint32_t position = claim(report_queue, head.words);
    const Word at = memory_.queues[report_queue].base + position;
    put(at, head);
    journal(report_queue, position);
    put(at + ReportHead::own_words, parts...);
  }

  /// Gives up on the handler for now; `what` goes to `Control::blocked`.
  void block(std::uint32_t what) { blocked_ = what; }

  // After a handler.

  void commit() { sends_ = 0; }

  /// Returns what blocked the handler, or 0.
  std::uint32_t roll_back() {
    Word entry = last_send_;
    for (std::uint32_t left = sends_; left != 0; --left) {
      const auto [queue, position] = std::bit_cast<Entry>(entry);
      if (is_alone()) {
        memory_.queues[queue].tail = position;
      } else {
        leave_gaps(queue, position, position + 1);
      }
      if (left > 1) entry = memory_.heap[link(queue, position)];
    }
    sends_ = 0;
    const std::uint32_t blocked = blocked_;
    blocked_ = 0;
    return blocked;
  }

  /// Takes `count` slots outside a handler, or returns false.
  bool take(std::uint32_t number, std::uint32_t count, std::uint32_t& position) {
    Queue& queue = memory_.queues[number];
    if (is_alone()) {
      position = queue.tail;
      if (position - queue.head + count > queue.room) return false;
      queue.tail = position + count;
      return true;
    }
    if (crew_ == Crew::shards && number != report_queue) return take_from_stretch(number, position);
    const std::uint32_t granted = share(queue, count, position);
    // The host reads reports up to the end of the queue.
    if (granted != count && granted != 0) put(queue.base + position, ReportHead{.words = granted});
    return granted == count;
  }

  void finish() {
    if (crew_ != Crew::shards) return;
    for (const Stretch& stretch : *stretches_) leave_gaps(stretch.queue, stretch.next, stretch.end);
  }

  template <class... Parts>
  void put(Word at, const Parts&... parts) const {
    const auto put_one = [&](const auto& words) {
      for (std::size_t i = 0; i < words.size(); ++i) memory_.heap[at + i] = words[i];
      at += words.size();
    };
    (put_one(to_words(parts)), ...);
  }

 private:
  struct Entry {
    std::uint32_t queue;
    std::uint32_t position;
  };

  /// Returns how many of `count` slots there were. The host takes back what the tail overshoots by.
  static std::uint32_t share(Queue& queue, std::uint32_t count, std::uint32_t& position) {
    if (queue.room == 0) return 0;
    position = dc_add_together(&queue.tail, count);
    const std::uint32_t used = position - queue.head;
    return used < queue.room ? std::min(count, queue.room - used) : 0;
  }

  bool take_from_stretch(std::uint32_t number, std::uint32_t& position) {
    // Families mostly send with one priority, so each starts at another entry.
    Stretch& stretch = (*stretches_)[(number + (number / priority_count / 2)) % stretches_->size()];
    position = stretch.next;
    if (stretch.queue != number || position == stretch.end) {
      const std::uint32_t old = stretch.queue;
      const std::uint32_t unused = position;
      // An entry that is in use stays, since emptying it would be a loop that the step budget could cut short.
      if (unused != stretch.end && old != number) return share(memory_.queues[number], 1, position) != 0;
      const std::uint32_t granted = share(memory_.queues[number], Stretch::slots, position);
      if (granted == 0) return false;
      stretch.queue = number;
      stretch.end = position + granted;
    }
    stretch.next = position + 1;
    return true;
  }

  std::uint32_t claim(std::uint32_t queue, std::uint32_t count) {
    std::uint32_t position = 0;
    if (!take(queue, count, position)) {
      block(queue + 1);
      fail("the system's mail has reached its memory cap");
    }
    return position;
  }

  [[nodiscard]] Word link(std::uint32_t queue, std::uint32_t position) const {
    return queue == report_queue ? memory_.queues[queue].base + position + 1 : memory_.queues[queue].link(position);
  }

  /// Most handlers send once, and then no link is touched.
  void journal(std::uint32_t queue, std::uint32_t position) {
    const std::uint32_t before = sends_;
    if (before != 0) memory_.heap[link(queue, position)] = last_send_;
    last_send_ = std::bit_cast<Word>(Entry{queue, position});
    sends_ = before + 1;
  }

  void leave_gaps(std::uint32_t number, std::uint32_t begin, std::uint32_t end) const {
    if (begin == end) return;
    Queue& queue = memory_.queues[number];
    for (std::uint32_t position = begin; position != end; ++position)
      memory_.heap[queue.slot(position, queue.words)] &= ~Header::kind_bits;
    atomic_add(queue.unsent, end - begin);
  }

  const Memory& memory_;
  Crew crew_;
  Stretches* stretches_;

  // Volatile, so that they are right after a fault.
  volatile Word last_send_ = 0;
  volatile std::uint32_t sends_ = 0;
  volatile std::uint32_t blocked_ = 0;
};

}  // namespace dc::actor
