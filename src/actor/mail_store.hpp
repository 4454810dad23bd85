#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "actor/device_array.hpp"
#include "dotcompute/detail/actor/layout.hpp"

namespace dc::actor {

/// A system's queues, in one heap so that any family's kernel can reach them all. For use between turns.
class MailStore {
 public:
  /// `moved` is called whenever `table` or `heap` has become another buffer.
  MailStore(const DeviceInfo& device, std::size_t cap_bytes, std::function<void()> moved);

  /// Makes the queues of the last number.
  void set_family(std::uint32_t number, std::uint32_t slot_words, std::uint32_t actors);

  [[nodiscard]] Mirror<Queue>& table() { return table_; }
  [[nodiscard]] const Buffer<Word>& heap() const { return heap_; }
  [[nodiscard]] Queue& operator[](std::uint32_t queue) { return table_.data()[queue]; }
  [[nodiscard]] Queue* queues_of(std::uint32_t number) { return &(*this)[queue_of(number, Priority::urgent)]; }
  /// The slots that a family's queues hold, gaps included.
  [[nodiscard]] std::uint64_t backlog(std::uint32_t number);
  [[nodiscard]] std::uint32_t capacity(std::uint32_t queue) const { return extras_[queue].capacity; }

  // The host's own mail has been through flow control, so it may take a queue past the cap.
  void make_room(std::uint32_t queue, std::size_t slots);
  /// Counts in `slots` that have been written after the tail.
  void extend(std::uint32_t number, std::size_t slots);
  void push_back(std::uint32_t number, std::span<const Word> slots);
  void push_front(std::uint32_t number, std::span<const Word> slots);

  /// Removes messages from the head for as long as `take` accepts them.
  void pop_while(std::uint32_t number, const std::function<bool(std::span<const Word>)>& take);

  /// Calls `visit` with the slots from `position` on, in one piece or two.
  template <HostAccess Access, class Visit>
  void open(const Queue& queue, std::uint32_t position, std::size_t slots, const Visit& visit) const {
    open<Access>(words_, queue, position, slots, visit);
  }

  /// Takes back what workers that found a queue full have added to its tail.
  void clamp_tails();
  /// Makes a queue larger, unless the cap forbids that; then it only closes its gaps.
  bool grow(std::uint32_t queue);

  /// If a storm is what filled a queue, seals it, the one that fed it and any other large one. Handlers that send to
  /// those fail until all the mail that they have now is gone, which ends the storm.
  void seal_for_storm(std::uint32_t full, std::uint32_t source);
  void seal(std::uint32_t number);
  /// It does not wait for a family whose number fails `is_running`.
  void unseal_if_over(const std::function<bool(std::uint32_t)>& is_running);
  [[nodiscard]] bool is_sealed(std::uint32_t queue) const { return extras_[queue].sealed_until.has_value(); }

  /// Whether it is worth giving memory back. `shrink` does that for the queues that are empty.
  [[nodiscard]] bool is_large() const;
  void shrink(std::optional<std::uint32_t> except = {});

 private:
  struct Extra {
    std::uint32_t capacity = 0;
    std::optional<std::uint32_t> sealed_until{};
  };

  template <HostAccess Access, class Visit>
  static void open(const DeviceArray<Word>& words, const Queue& queue, std::uint32_t position, std::size_t slots,
                   const Visit& visit) {
    while (slots != 0) {
      const std::size_t part = std::min<std::size_t>(slots, std::size_t{queue.mask} + 1 - (position & queue.mask));
      words.open<Access>(queue.slot(position, queue.words), part * queue.words, visit);
      position += part;
      slots -= part;
    }
  }

  [[nodiscard]] Word footprint(std::uint32_t queue, std::size_t capacity);
  [[nodiscard]] Word live_words();
  void write(const Queue& queue, std::uint32_t position, std::span<const Word> slots) const;
  void resize(std::uint32_t queue, std::size_t capacity);
  /// Gives a queue the next part of the heap, and brings its mail from `source`.
  void place(std::uint32_t number, const DeviceArray<Word>& source);
  void renew_heap();
  void close_gaps(std::uint32_t number);

  const DeviceInfo& device_;
  Word cap_words_;
  std::function<void()> moved_;
  Mirror<Queue> table_;
  std::vector<Extra> extras_;
  std::vector<std::uint32_t> sealed_;
  Buffer<Word> heap_;
  DeviceArray<Word> words_;
  Word used_words_ = 0;
};

}  // namespace dc::actor
