#include "actor/holds.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dc::actor {
namespace {

void bury_mail(const Holds::Held& held, const std::function<void(const Mail&)>& bury) {
  for (const MailList* list : {&held.first, &held.bounced, &held.mail}) {
    for (std::size_t i = 0; i < list->size(); ++i) bury((*list)[i]);
  }
}

}  // namespace

Holds::Held& Holds::touch(std::uint32_t actor) {
  Held& held = held_[actor];
  if (!std::exchange(held.is_listed, true)) changed_.push_back(actor);
  return held;
}

Holds::Held& Holds::note(Header header, Hold hold) {
  Held& held = touch(header.actor());
  if (header.is_returned() && held.in_flight != 0) --held.in_flight;
  if (hold != Hold::none) held.hold = hold;
  if (hold == Hold::waiting || hold == Hold::failed) held.batch = 1;
  held.is_stopped |= hold == Hold::stopped;
  return held;
}

void Holds::keep(Mail mail, Hold hold) {
  const Header header = mail.header();
  Held& held = note(header, hold);
  if (header.errand() == Errand::wake && !header.is_returned()) {
    held.is_woken = true;
    held.first.push_back(mail);
  } else {
    mail.arrival = header.is_returned() ? 0 : ++arrivals_;
    (header.is_returned() ? held.bounced : held.mail).push_back(mail);
  }
}

void Holds::wake(std::uint32_t actor, std::optional<Mail> instead) {
  Held& held = touch(actor);
  held.is_woken = true;
  if (instead) held.first.push_back(*instead);
}

void Holds::end_backoff(std::uint32_t actor) {
  if (held_.contains(actor)) touch(actor).is_backing_off = false;
}

void Holds::stop(std::uint32_t actor) { touch(actor).is_stopped = true; }

std::vector<std::uint32_t> Holds::apply(MailStore& store, std::uint32_t number, const DeviceArray<Hold>& on_device,
                                        const std::function<void(const Mail&)>& bury) {
  std::array<std::vector<Word>, priority_count> returning;
  const auto give_back = [&](Held& held, MailList& from) {
    const Mail mail = from[0];
    const auto slot = mail.slot;
    std::vector<Word>& slots = returning[queue_of(0, mail.priority)];
    slots.push_back((slot[0] & ~Header::returned_bit) | (held.hold == Hold::backlog ? Header::returned_bit : 0));
    slots.insert(slots.end(), slot.begin() + 1, slot.end());
    from.pop_front();
    ++held.in_flight;
  };
  std::vector<std::uint32_t> actors;
  std::vector<Hold> holds;
  std::vector<Held> stopped;
  std::vector<std::uint32_t> stopped_actors;

  for (const std::uint32_t actor : std::exchange(changed_, {})) {
    Held& held = held_.at(actor);
    held.is_listed = false;
    if (!held.is_stopped && (held.in_flight != 0 || held.is_backing_off || held.is_waiting())) continue;
    held.mail.take_in_front(held.bounced);
    held.is_woken = false;
    held.hold = !held.first.empty() || held.mail.size() > held.batch ? Hold::backlog : Hold::none;
    if (held.is_stopped) {
      held.hold = Hold::stopped;
    } else if (!held.first.empty()) {
      give_back(held, held.first);
    } else {
      while (held.in_flight < held.batch && !held.mail.empty()) give_back(held, held.mail);
      held.batch *= 2;
    }
    actors.push_back(actor);
    holds.push_back(held.hold);
    if (held.is_stopped) stopped.push_back(std::move(held)), stopped_actors.push_back(actor);
    if (holds.back() != Hold::backlog) held_.erase(actor);
  }

  auto next = holds.begin();
  on_device.patch(actors, 1, [&](std::uint32_t /*actor*/, std::span<Hold> hold) { hold[0] = *next++; });
  for (std::uint32_t priority = 0; priority < priority_count; ++priority) {
    if (!returning[priority].empty())
      store.push_front(queue_of(number, static_cast<Priority>(priority)), returning[priority]);
  }
  // This may wake others, and so comes last.
  for (const Held& held : stopped) bury_mail(held, bury);
  return stopped_actors;
}

std::size_t Holds::drop_oldest(Priority priority, std::size_t most, const std::function<void(const Mail&)>& bury) {
  const auto for_each_list = [&](const auto& visit) {
    for (auto& [actor, held] : held_) visit(held.bounced), visit(held.mail);
  };
  std::vector<std::uint64_t> arrivals;
  for_each_list([&](const MailList& list) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (list[i].priority == priority) arrivals.push_back(list[i].arrival);
    }
  });
  most = std::min(most, arrivals.size());
  if (most == 0) return 0;
  const auto last = arrivals.begin() + static_cast<std::ptrdiff_t>(most - 1);
  std::ranges::nth_element(arrivals, last);

  MailList dropped;
  for_each_list([&](MailList& list) {
    list.erase_if([&](const Mail& mail) {
      if (mail.priority != priority || mail.arrival > *last || dropped.size() == most) return false;
      return dropped.push_back(mail), true;
    });
  });
  // This may wake others, and so comes last.
  for (std::size_t i = 0; i < dropped.size(); ++i) bury(dropped[i]);
  return dropped.size();
}

void Holds::bury_all(const std::function<void(const Mail&)>& bury) {
  changed_.clear();
  for (auto& [actor, held] : std::exchange(held_, {})) bury_mail(held, bury);
}

}  // namespace dc::actor
