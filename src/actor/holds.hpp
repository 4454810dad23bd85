#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "actor/device_array.hpp"
#include "actor/mail_list.hpp"
#include "actor/mail_store.hpp"
#include "dotcompute/detail/actor/layout.hpp"

namespace dc::actor {

/// The mail of a family's actors that are on hold, and its way back to the front of the queues.
///
/// It goes back in batches that double, marked as returned so that only they pass `Hold::backlog`. An actor that is
/// held again and again therefore costs no more than its mail.
class Holds {
 public:
  struct Held {
    Hold hold = Hold::none;  ///< As last reported.
    bool is_woken = false;
    bool is_backing_off = false;
    bool is_stopped = false;
    bool is_listed = false;
    std::size_t retries = 0;    ///< Of `first`.
    std::size_t in_flight = 0;  ///< Returned messages that have not been heard of again.
    std::size_t batch = 1;
    MailList first;    ///< A reply or a retry, which goes back alone.
    MailList bounced;  ///< Returned messages that were held again. They are older than `mail`.
    MailList mail;

    [[nodiscard]] bool is_waiting() const { return hold == Hold::waiting && !is_woken && !is_stopped; }
  };

  /// The loop has reported on a message and its actor.
  Held& note(Header header, Hold hold);
  /// The loop has handed over a message without running it.
  void keep(Mail mail, Hold hold);

  /// Ends a wait for a reply, with a message in its place if there is one.
  void wake(std::uint32_t actor, std::optional<Mail> instead);
  void end_backoff(std::uint32_t actor);
  void stop(std::uint32_t actor);

  [[nodiscard]] bool has_changes() const { return !changed_.empty(); }
  [[nodiscard]] std::unordered_map<std::uint32_t, Held>& all() { return held_; }
  /// About what it takes, over the mail itself.
  [[nodiscard]] std::size_t overhead_bytes() const { return held_.size() * 2 * sizeof(Held); }

  /// Between turns: returns what can be, and gives the mail of actors that have stopped to `bury`. Lists those actors.
  std::vector<std::uint32_t> apply(MailStore& store, std::uint32_t number, const DeviceArray<Hold>& on_device,
                                   const std::function<void(const Mail&)>& bury);
  /// Gives up to `most` of one priority to `bury`, and says how many.
  std::size_t drop_oldest(Priority priority, std::size_t most, const std::function<void(const Mail&)>& bury);
  /// Empties it.
  void bury_all(const std::function<void(const Mail&)>& bury);

 private:
  Held& touch(std::uint32_t actor);

  std::unordered_map<std::uint32_t, Held> held_;
  std::vector<std::uint32_t> changed_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace dc::actor
