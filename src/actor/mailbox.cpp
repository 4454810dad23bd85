#include "actor/mailbox.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "actor/system.hpp"
#include "runtime/process.hpp"

namespace dc::actor {
namespace {

/// The most that a sender stages under one hold of the lock.
constexpr std::size_t most_at_once = 4096;
/// `Overflow::drop_oldest` waits only if the system has yet to look at this many messages, or a whole mailbox.
constexpr std::size_t most_displacing = 65'536;

/// With `Bytes` known, the copy is a move or two.
template <std::size_t Bytes = std::dynamic_extent>
void fill_slots(Word* slot, std::uint32_t slot_words, const Batch& batch, std::size_t first, std::size_t count,
                Header header) {
  const std::size_t bytes = Bytes == std::dynamic_extent ? batch.message_bytes : Bytes;
  const std::byte* message = static_cast<const std::byte*>(batch.messages) + (first * batch.stride_bytes);
  for (const std::uint32_t id : batch.ids.subspan(first, count)) {
    slot[0] = header.bits | id;
    std::memcpy(slot + 1, message, bytes);
    slot += slot_words;
    message += batch.stride_bytes;
  }
}

std::vector<Word>& of_priority(Staged& staged, Priority priority) { return staged[queue_of(0, priority)]; }

}  // namespace

Mailbox::Mailbox(System& system, const FamilyOptions& options, std::uint32_t slot_words)
    : system_(system),
      options_(options),
      slot_words_(slot_words),
      capacity_(options.mailbox),
      latency_(options.latency_buckets) {}

void Mailbox::add(const Counts& more) {
  counts_ = {counts_.sent + more.sent, counts_.handled + more.handled, counts_.failed + more.failed,
             counts_.dropped + more.dropped};
  queued_.store(counts_.queued(), std::memory_order_relaxed);
}

std::size_t Mailbox::room(std::size_t wanted, bool needs_ticket, Patience patience) {
  if (system_.is_crowded.load(std::memory_order_relaxed) || (needs_ticket && !has_ticket())) return 0;
  const std::uint64_t queued = counts_.queued();
  while (queued + wanted > capacity_ && options_.overflow == Overflow::expand && capacity_ < options_.max_mailbox)
    capacity_ += std::min(capacity_, options_.max_mailbox - capacity_);
  if (queued < capacity_) return std::min<std::size_t>(wanted, capacity_ - queued);
  if (options_.overflow != Overflow::drop_oldest || patience == Patience::none) return 0;
  const std::size_t most = std::max(capacity_, most_displacing);
  return std::min(wanted, most - std::min<std::size_t>(most, displaced_));
}

template <class Accept, class Accepted>
std::size_t Mailbox::admit(std::size_t count, bool needs_ticket, Patience patience, Time deadline, const Accept& accept,
                           const Accepted& accepted) {
  if (runtime::forked()) runtime::throw_if_forked();
  std::size_t done = 0;
  do {
    std::unique_lock lock(lock_);
    if (closed_) throw unshared(*closed_);
    const std::size_t part = room(count - done, needs_ticket, patience);
    if (part != 0) {
      const std::size_t taken = accept(done, part);
      if (counts_.queued() >= capacity_) displaced_ += taken;
      add({.sent = taken});
      lock.unlock();
      accepted(std::exchange(done, done + taken), taken);
    } else if (done < count) {
      was_full = true;
      if (patience == Patience::none) break;
      if (options_.overflow == Overflow::drop_newest) return add({.sent = count - done, .dropped = count - done}), done;
      lock.unlock();
      if (!wait_for_room(needs_ticket, deadline, done, count)) break;
    }
  } while (done < count);
  return done;
}

bool Mailbox::wait_for_room(bool needs_ticket, Time deadline, std::size_t sent, std::size_t count) {
  const auto can_go_on = [&] {
    system_.wants_room = true;
    const std::lock_guard lock(lock_);
    return closed_ || room(1, needs_ticket, Patience::by_policy) != 0;
  };
  const Time own_deadline = from_now(options_.send_timeout);
  if (system_.engine.wait(can_go_on, std::min(deadline, own_deadline))) return true;
  if (deadline <= own_deadline) return false;
  const std::string cause =
      system_.is_crowded
          ? "the system's mail takes over half of its memory cap; read its inboxes, or raise .memory_cap_bytes"
          : fmt::format("its mailbox holds {} messages; resume the family if it is paused, or raise .mailbox",
                        queued());
  throw Error(
      ErrorKind::timeout,
      fmt::format("cannot send to '{}' within its send_timeout of {:g} s, so {} of {} messages were not sent: {}",
                  options_.name, std::chrono::duration<double>(options_.send_timeout).count(), count - sent, count,
                  cause));
}

std::uint32_t Mailbox::issue(Ticket ticket) {
  if (free_tickets_.empty()) {
    tickets_.push_back(std::move(ticket));
    return static_cast<std::uint32_t>(tickets_.size() - 1);
  }
  const std::uint32_t number = free_tickets_.back();
  free_tickets_.pop_back();
  tickets_[number] = std::move(ticket);
  return number;
}

void Mailbox::stage(const Batch& batch, std::size_t first, std::size_t count, const std::shared_ptr<Reply>& reply) {
  const bool is_timed = options_.sample_every != 0 && until_sample_ < count;
  const Time now = is_timed ? Clock::now() : Time{};
  const Header header =
      reply ? Header::of(0, batch.kind, Errand::host_ask, issue({reply, now, count})) : Header::of(0, batch.kind);
  std::vector<Word>& words = of_priority(staged_, batch.priority);
  words.resize(words.size() + (count * slot_words_));
  Word* const slots = words.data() + words.size() - (count * slot_words_);
  switch (batch.message_bytes) {
    case 4: fill_slots<4>(slots, slot_words_, batch, first, count, header); break;
    case 8: fill_slots<8>(slots, slot_words_, batch, first, count, header); break;
    case 16: fill_slots<16>(slots, slot_words_, batch, first, count, header); break;
    default: fill_slots(slots, slot_words_, batch, first, count, header);
  }
  for (; is_timed && until_sample_ < count; until_sample_ += std::min(options_.sample_every, SIZE_MAX / 2)) {
    if (!reply && has_ticket())
      slots[until_sample_ * slot_words_] |= Header::of(0, 0, Errand::timed, issue({nullptr, now, 1})).bits;
  }
  until_sample_ -= count;
}

void Mailbox::send(const Batch& batch, const std::shared_ptr<Reply>& reply, Time deadline) {
  if (send(batch, reply, Patience::by_policy, deadline) || !reply) return;
  if (options_.overflow != Overflow::drop_newest) return reply->time_out();
  reply->fail(
      {ErrorKind::dropped, fmt::format("an ask was dropped, since the mailbox of '{}' was full", options_.name)});
}

bool Mailbox::try_send(const Batch& batch) { return send(batch, nullptr, Patience::none, never); }

bool Mailbox::send(const Batch& batch, const std::shared_ptr<Reply>& reply, Patience patience, Time deadline) {
  bool is_first = false;
  const auto accept = [&](std::size_t first, std::size_t count) {
    count = std::min(count, most_at_once);
    stage(batch, first, count, reply);
    const std::size_t before = staged_count_.load(std::memory_order_relaxed);
    staged_count_.store(before + count, std::memory_order_relaxed);
    is_first = before == 0;
    return count;
  };
  const auto accepted = [&](std::size_t /*first*/, std::size_t /*count*/) {
    if (is_first) system_.engine.signal();
  };
  return admit(batch.ids.size(), reply != nullptr, patience, deadline, accept, accepted) == batch.ids.size();
}

void Mailbox::reserve(std::size_t count, const std::function<void(std::size_t, std::size_t)>& deliver) {
  constexpr std::size_t most_for_one_kernel = std::size_t{1} << 24U;
  const auto accept = [&](std::size_t /*first*/, std::size_t part) { return std::min(part, most_for_one_kernel); };
  admit(count, false, Patience::by_policy, never, accept, deliver);
}

void Mailbox::post(Priority priority, Header header, const void* message, std::size_t message_bytes) {
  const std::lock_guard lock(lock_);
  std::vector<Word>& words = of_priority(staged_, priority);
  words.resize(words.size() + slot_words_);
  Word* const slot = words.data() + words.size() - slot_words_;
  slot[0] = header.bits;
  std::memcpy(slot + 1, message, message_bytes);
  ++staged_count_;
  add({.sent = 1});
}

bool Mailbox::take(Staged& spare, std::size_t most) {
  const std::lock_guard lock(lock_);
  if (staged_count_ > most) return false;
  staged_.swap(spare);
  staged_count_.store(0, std::memory_order_relaxed);
  return true;
}

std::size_t Mailbox::take_excess() {
  const std::lock_guard lock(lock_);
  // What has been staged meanwhile will be weighed once it has joined the queues.
  const std::size_t later = std::min<std::size_t>(displaced_, staged_count_);
  const std::uint64_t queued = counts_.queued() - staged_count_;
  return std::min<std::size_t>(displaced_.exchange(later) - later, queued - std::min<std::uint64_t>(queued, capacity_));
}

void Mailbox::count(const Counts& more, Time now) {
  const std::lock_guard lock(lock_);
  add(more);
  last_activity_ = std::max(last_activity_, now);
}

std::shared_ptr<Reply> Mailbox::redeem(std::uint32_t number, std::size_t count) {
  Ticket& ticket = tickets_[number];
  ticket.unanswered -= count;
  if (ticket.unanswered != 0) return ticket.reply;
  free_tickets_.push_back(number);
  return std::move(ticket.reply);
}

void Mailbox::deliver(std::span<const Answer> answers) {
  if (answers.empty()) return;
  std::unique_lock lock(lock_);
  for (Time now{}; !answers.empty();) {
    const std::uint32_t number = answers.front().header.ticket();
    const auto is_other = [&](const Answer& answer) { return answer.header.ticket() != number; };
    const std::span<const Answer> run(answers.begin(), std::ranges::find_if(answers, is_other));
    answers = answers.subspan(run.size());
    // A ticket is for one sample, however many messages it has.
    if (const Time sent = std::exchange(tickets_[number].sent, {}); sent != Time{}) {
      if (now == Time{}) now = Clock::now();
      latency_.add(now - sent);
    }
    if (std::shared_ptr<Reply> reply = redeem(number, run.size())) deliveries_.emplace_back(std::move(reply), run);
  }
  lock.unlock();
  for (const auto& [reply, run] : deliveries_) reply->answer(run);
  deliveries_.clear();
}

std::shared_ptr<Reply> Mailbox::forfeit(std::uint32_t ticket) {
  const std::lock_guard lock(lock_);
  return redeem(ticket, 1);
}

ActorStats Mailbox::stats() const {
  runtime::throw_if_forked();
  const std::lock_guard lock(lock_);
  return {counts_.sent, counts_.handled, counts_.failed, counts_.dropped, counts_.queued(), capacity_, last_activity_};
}

Latency Mailbox::latency() const {
  runtime::throw_if_forked();
  const std::lock_guard lock(lock_);
  return latency_;
}

bool Mailbox::is_closed() const {
  const std::lock_guard lock(lock_);
  return closed_.has_value();
}

void Mailbox::throw_if_closed() const {
  const std::lock_guard lock(lock_);
  if (closed_) throw unshared(*closed_);
}

void Mailbox::close(const Error& why) {
  const std::lock_guard lock(lock_);
  if (!closed_) closed_ = why;
}

void Mailbox::abandon() {
  std::unique_lock lock(lock_);
  add({.dropped = counts_.queued()});
  staged_ = {};
  staged_count_ = 0;
  const std::vector<Ticket> tickets = std::exchange(tickets_, {});
  lock.unlock();
  for (const Ticket& ticket : tickets) {
    if (ticket.reply) ticket.reply->fail(*closed_);
  }
}

}  // namespace dc::actor
