#include "actor/mail_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "dotcompute/error.hpp"

namespace dc::actor {
namespace {

constexpr std::size_t least_slots = 256;
/// Positions have 32 bits, and workers may overshoot a full queue.
constexpr std::size_t most_slots = std::size_t{1} << 30U;
/// The longest report fits twice.
constexpr std::size_t least_report_words = 2048;
constexpr Word large_heap_words = Word{1} << 20U;

}  // namespace

MailStore::MailStore(const DeviceInfo& device, std::size_t cap_bytes, std::function<void()> moved)
    : device_(device), cap_words_(cap_bytes / sizeof(Word)), moved_(std::move(moved)) {
  set_family(0, 1, 0);  // The host.
  (*this)[report_queue].head = (*this)[report_queue].tail = 0;
  resize(report_queue, least_report_words);
}

void MailStore::set_family(std::uint32_t number, std::uint32_t slot_words, std::uint32_t actors) {
  std::vector<Queue> queues(table_.data(), table_.data() + queue_of(number, Priority::urgent));
  queues.resize(queues.size() + priority_count, {.words = slot_words,
                                                 .actors = actors,
                                                 .head = first_position,
                                                 .tail = first_position,
                                                 .unsent = first_position});
  table_ = Mirror<Queue>(device_, queues);
  extras_.resize(queues.size());
  moved_();
}

std::uint64_t MailStore::backlog(std::uint32_t number) {
  std::uint64_t slots = 0;
  for (const Queue& queue : std::span(queues_of(number), priority_count)) slots += queue.size();
  return slots;
}

/// A report has its link within it.
Word MailStore::footprint(std::uint32_t queue, std::size_t capacity) {
  return capacity * ((*this)[queue].words + (queue == report_queue ? 0 : 1));
}

Word MailStore::live_words() {
  Word words = 0;
  for (std::uint32_t queue = 0; queue < extras_.size(); ++queue) words += footprint(queue, capacity(queue));
  return words;
}

void MailStore::write(const Queue& queue, std::uint32_t position, std::span<const Word> slots) const {
  open<HostAccess::overwrite>(queue, position, slots.size() / queue.words, [&](std::span<Word> part) {
    std::ranges::copy(slots.first(part.size()), part.begin());
    slots = slots.subspan(part.size());
  });
}

void MailStore::place(std::uint32_t number, const DeviceArray<Word>& source) {
  Queue& queue = (*this)[number];
  const Queue old = queue;
  queue.base = std::exchange(used_words_, used_words_ + footprint(number, capacity(number)));
  queue.mask = std::max(capacity(number), 1U) - 1;
  queue.room = is_sealed(number) ? 0 : capacity(number);
  std::uint32_t position = old.head;
  open<HostAccess::read>(source, old, old.head, old.size(), [&](std::span<const Word> part) {
    write(queue, position, part);
    position += part.size() / queue.words;
  });
}

void MailStore::renew_heap() {
  const Word live = live_words();
  // Room to spare lets other queues grow without all of them moving.
  const Buffer<Word> old_heap = std::exchange(heap_, Buffer<Word>(std::max(live, std::min(2 * live, cap_words_))));
  const DeviceArray<Word> old_words = std::exchange(words_, {device_, heap_});
  used_words_ = 0;
  for (std::uint32_t queue = 0; queue < extras_.size(); ++queue) place(queue, old_words);
  moved_();
}

void MailStore::resize(std::uint32_t queue, std::size_t capacity) {
  extras_[queue].capacity = static_cast<std::uint32_t>(capacity);
  used_words_ + footprint(queue, capacity) <= heap_.size() ? place(queue, words_) : renew_heap();
}

bool MailStore::grow(std::uint32_t queue) {
  const std::size_t now = capacity(queue);
  const std::size_t larger = std::max(2 * now, least_slots);
  const auto fits = [&] {
    return now == 0 || (larger <= most_slots && live_words() + footprint(queue, larger - now) <= cap_words_);
  };
  if (!fits()) shrink(queue);
  if (!fits()) return close_gaps(queue), false;
  resize(queue, larger);
  return true;
}

void MailStore::make_room(std::uint32_t queue, std::size_t slots) {
  const std::size_t needed = (*this)[queue].size() + slots;
  if (needed <= capacity(queue)) return;
  if (needed > most_slots) {
    throw Error(ErrorKind::limit,
                fmt::format("a family has over {} messages of one priority; lower its mailbox", most_slots));
  }
  resize(queue, std::max(std::bit_ceil(needed), least_slots));
}

void MailStore::extend(std::uint32_t number, std::size_t slots) {
  Queue& queue = (*this)[number];
  queue.tail += slots;
  queue.unsent += slots;
}

void MailStore::push_back(std::uint32_t number, std::span<const Word> slots) {
  const std::size_t count = slots.size() / (*this)[number].words;
  make_room(number, count);
  write((*this)[number], (*this)[number].tail, slots);
  extend(number, count);
}

void MailStore::push_front(std::uint32_t number, std::span<const Word> slots) {
  const std::size_t count = slots.size() / (*this)[number].words;
  make_room(number, count);
  Queue& queue = (*this)[number];
  queue.head -= count;
  write(queue, queue.head, slots);
}

void MailStore::pop_while(std::uint32_t number, const std::function<bool(std::span<const Word>)>& take) {
  Queue& queue = (*this)[number];
  bool goes_on = true;
  // It is not known how many will be taken, and each that is looked at may have to come from a device.
  for (std::size_t batch = least_slots; goes_on && queue.size() != 0; batch *= 2) {
    open<HostAccess::read>(queue, queue.head, std::min<std::size_t>(batch, queue.size()),
                           [&](std::span<const Word> part) {
                             for (; goes_on && !part.empty(); part = part.subspan(queue.words)) {
                               goes_on = Header{part[0]}.kind() == 0 || take(part.first(queue.words));
                               queue.head += goes_on ? 1 : 0;
                             }
                           });
  }
}

void MailStore::clamp_tails() {
  for (std::uint32_t number = 0; number < extras_.size(); ++number) {
    Queue& queue = (*this)[number];
    if (queue.size() > capacity(number)) queue.tail = queue.head + capacity(number);
  }
}

void MailStore::seal_for_storm(std::uint32_t full, std::uint32_t source) {
  // With little in it, the cause was one handler that sent without end, and that has been rolled back.
  if (full == report_queue || (*this)[full].size() <= capacity(full) / 4) return;
  for (std::uint32_t number = 0; number < extras_.size(); ++number) {
    const Queue& queue = (*this)[number];
    if (number == full || number == source || Word{queue.size()} * queue.words > cap_words_ / 16) seal(number);
  }
}

void MailStore::seal(std::uint32_t number) {
  if (is_sealed(number)) return;
  Queue& queue = (*this)[number];
  extras_[number].sealed_until = queue.tail;
  queue.room = 0;
  queue.is_fixed = true;
  sealed_.push_back(number);
}

void MailStore::unseal_if_over(const std::function<bool(std::uint32_t)>& is_running) {
  const auto has_old_mail = [&](std::uint32_t number) {
    return static_cast<std::int32_t>(*extras_[number].sealed_until - (*this)[number].head) > 0 &&
           is_running(number / priority_count);
  };
  if (std::ranges::any_of(sealed_, has_old_mail)) return;
  for (const std::uint32_t number : std::exchange(sealed_, {})) {
    extras_[number].sealed_until.reset();
    (*this)[number].room = capacity(number);
    (*this)[number].is_fixed = false;
  }
}

void MailStore::close_gaps(std::uint32_t number) {
  const Queue& queue = (*this)[number];
  bool has_gap = false;
  open<HostAccess::read>(queue, queue.head, queue.size(), [&](std::span<const Word> part) {
    for (std::size_t at = 0; at < part.size(); at += queue.words) has_gap |= Header{part[at]}.kind() == 0;
  });
  if (!has_gap) return;
  std::vector<Word> kept;
  kept.reserve(std::size_t{queue.size()} * queue.words);
  pop_while(number,
            [&](std::span<const Word> slot) { return kept.insert(kept.end(), slot.begin(), slot.end()), true; });
  push_front(number, kept);
}

bool MailStore::is_large() const { return heap_.size() > large_heap_words; }

void MailStore::shrink(std::optional<std::uint32_t> except) {
  const Word before = live_words();
  for (std::uint32_t queue = 0; queue < extras_.size(); ++queue) {
    const std::size_t least = queue == report_queue ? least_report_words : least_slots;
    if ((*this)[queue].size() == 0 && queue != except)
      extras_[queue].capacity = std::min<std::size_t>(capacity(queue), least);
  }
  if (live_words() != before) renew_heap();
}

}  // namespace dc::actor
