// What the host does about each thing that the loop tells it. None of it touches the queues, which a resident family
// may be using.
#include <bit>
#include <cstring>
#include <utility>

#include "actor/reply.hpp"
#include "actor/system.hpp"

namespace dc::actor {
namespace {

using Cause = AskFailed::Cause;

constexpr std::string_view no_room = "the system's mail has reached its memory cap";
/// About what the host's tables take for a timer.
constexpr std::size_t timer_bytes = 192;
constexpr Duration longest_storm_delay = std::chrono::seconds(10);

/// Removes a `T` from the front.
template <class T>
T take(std::span<const Word>& words) {
  const T value = from_bytes<T>(words.data());
  words = words.subspan(words_of<T>);
  return value;
}

Mail mail_of(ReportHead head, std::span<const Word> slot) { return {static_cast<Priority>(head.priority), slot}; }

}  // namespace

void System::count(Family& family, std::uint32_t handled, std::uint32_t sent) {
  const std::uint32_t more_handled = handled - std::exchange(family.counted_handled, handled);
  const std::uint32_t more_sent = sent - std::exchange(family.counted_sent, sent);
  if (more_handled == 0 && more_sent == 0) return;
  family.mailbox.count({.sent = more_sent, .handled = more_handled}, more_handled != 0 ? step_time_ : Time{});
}

bool System::read_reports(Family& family, std::span<const Word> reports) {
  bool has_any = false;
  while (!reports.empty()) {
    const auto head = std::bit_cast<ReportHead>(reports[0]);
    if (head.report != Report::gap) {
      read_report(family, head, reports.first(head.words).subspan(ReportHead::own_words));
      has_any = true;
    }
    reports = reports.subspan(head.words);
  }
  deliver_answers(family);
  return has_any;
}

void System::deliver_answers(Family& family) {
  family.mailbox.deliver(answers_);
  answers_.clear();
}

void System::read_report(Family& family, ReportHead head, std::span<const Word> body) {
  switch (head.report) {
    case Report::gap: return;
    case Report::answer: {
      const auto header = take<Header>(body);
      return answers_.push_back({header, body.data()});
    }
    case Report::failed: return read_failure(family, head, body);
    case Report::held: return read_held(family, head, body);
    case Report::passed:
      family.holds.note(take<Header>(body), head.hold).retries = 0;
      may_be_deadlocked_ |= head.hold == Hold::waiting;
      return;
    case Report::output: {
      const auto key = take<Word>(body);
      const auto inbox = static_cast<std::uint32_t>(take<Word>(body));
      return output(inbox, {nullptr, key, body.size_bytes()}, body.data());
    }
    case Report::timer: return read_timer(head, body);
    case Report::publish: {
      const auto key = take<Word>(body);
      const auto topic = take<Topic>(body);
      for (const Subscriber& to : topics.match(topic, {nullptr, key, 0})) {
        if (to.family == nullptr) output(to.index, to.type, body.data());
        if (to.family != nullptr)
          post(*to.family, static_cast<Priority>(head.priority), Header::of(to.index, to.kind), body.data());
      }
      return;
    }
    case Report::subscribe:
    case Report::unsubscribe: {
      const auto header = take<Header>(body);
      return topics.change(head.report == Report::subscribe ? Change::subscribe : Change::unsubscribe,
                           take<Topic>(body),
                           {&family, header.actor(), header.kind(), family.blueprint.messages[header.kind() - 1]});
    }
  }
}

void System::read_failure(Family& family, ReportHead head, std::span<const Word> body) {
  deliver_answers(family);  // Futures become ready in order.
  const auto caught = take<detail::Caught>(body);
  const Header header{body[0]};
  if (head.blocked != 0 && !store_->is_sealed(head.blocked - 1))
    overflow(head.blocked - 1, queue_of(family.number, static_cast<Priority>(head.priority)));
  if (family.supervisor != nullptr) {
    if (retry(family, family.holds.note(header, head.hold), mail_of(head, body))) return;
  } else if (header.is_returned()) {
    family.holds.note(header, head.hold);
  }
  const Letter letter = family.letter_for(body, Reason::of(family.runner.image(), caught));
  letters.add(letter);
  // Whoever sees the ask fail must find that the supervisor has acted.
  if (family.supervisor != nullptr) supervise(family, letter);
  family.bury(body, Cause::failed, letter);
}

void System::read_held(Family& family, ReportHead head, std::span<const Word> slot) {
  const Header header{slot[0]};
  const bool is_needed = header.is_returned() || header.errand() == Errand::wake;
  if (!is_needed && !has_room(0)) {
    overflow_on_host();
    return family.refuse(slot, Cause::dropped, {no_room});
  }
  may_be_deadlocked_ |= header.errand() == Errand::actor_ask && std::bit_cast<Asker>(slot.back()).waits;
  family.holds.keep(mail_of(head, slot), head.hold);
}

void System::read_timer(ReportHead head, std::span<const Word> body) {
  const Duration delay(take<Duration::rep>(body));
  Family& family = families.at(take<Word>(body) - 1);
  const std::size_t bytes = timer_bytes + body.size_bytes();
  const std::uint32_t queue = queue_of(family.number, static_cast<Priority>(head.priority));
  if (!has_room(bytes) && !family.refuses_timers) {
    overflow_on_host();
    // If this is a storm, it ends once the timers before this one have fired and their messages are gone.
    family.refuses_timers = true;
    timers.add(from_now(std::min(delay, longest_storm_delay)),
               [this, queue] { return timer_storms_.push_back(queue), false; });
  }
  if (family.refuses_timers || store_->is_sealed(queue)) {
    family.mailbox.count({.sent = 1});
    return family.refuse(body, Cause::dropped, {no_room});
  }
  host_bytes += bytes;
  timers.add(from_now(delay), [this, &family, bytes, head, words = std::vector(body.begin(), body.end())] {
    host_bytes -= bytes;
    post(family, static_cast<Priority>(head.priority), Header{words[0]}, words.data() + 1);
    return false;
  });
}

void System::output(std::uint32_t index, const MessageType& type, const void* message) {
  const std::shared_ptr<InboxState> inbox = inboxes.find(index);
  if (inbox && has_room(type.size_bytes)) {
    inbox->push(message);
    return has_news.store(true, std::memory_order_relaxed);
  }
  if (inbox) overflow_on_host();
  letters.add({"",
               index,
               inbox ? inbox->type() : type,
               std::string(static_cast<const char*>(message), type.size_bytes),
               {inbox ? no_room : "the inbox is gone"},
               std::chrono::system_clock::now()});
}

void System::post(Family& family, Priority priority, Header header, const void* message) {
  const std::size_t message_bytes = family.blueprint.messages[header.kind() - 1].size_bytes;
  const std::size_t slot_bytes = family.blueprint.slot_words * sizeof(Word);
  const std::uint32_t queue = queue_of(family.number, priority);
  if (!store_->is_sealed(queue) && has_room(slot_bytes)) {
    family.mailbox.post(priority, header, message, message_bytes);
    family.has_posts = true;
    mail_bytes_.store(mail_bytes_ + slot_bytes, std::memory_order_relaxed);
    return;
  }
  if (!store_->is_sealed(queue)) overflow(queue, queue);
  std::vector<Word> slot(family.blueprint.slot_words, header.bits);
  std::memcpy(slot.data() + 1, message, message_bytes);
  family.mailbox.count({.sent = 1});
  family.refuse(slot, Cause::dropped, {no_room});
}

void System::tell_of_failure(const Asker& asker, const AskFailed& failure) {
  Family& family = families.at(asker.family - 1);
  const std::uint32_t kind = family.blueprint.ask_failed_kind;
  if (!asker.waits) return kind != 0 ? post(family, Priority::normal, Header::of(asker.actor, kind), &failure) : void();
  if (family.is_stopped) return;
  if (kind == 0) return family.holds.wake(asker.actor, std::nullopt);
  std::vector<Word> slot{Header::of(asker.actor, kind).bits, std::bit_cast<Word>(failure)};
  slot.resize(family.blueprint.slot_words);
  family.mailbox.count({.sent = 1});
  family.holds.wake(asker.actor, Mail{Priority::normal, slot});
}

}  // namespace dc::actor
