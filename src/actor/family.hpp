#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "actor/holds.hpp"
#include "actor/letters.hpp"
#include "actor/mailbox.hpp"
#include "actor/runner.hpp"
#include "actor/supervision.hpp"

namespace dc::actor {

/// One family on the host. Any thread may use what is const, and the mailbox; the rest is for the system's steps.
struct Family {
  /// `states` has one for all, or one for each.
  Family(System& system, std::uint32_t number, std::size_t count, FamilyOptions options, SupervisorNode* supervisor,
         Blueprint blueprint, std::span<const std::byte> states);

  /// Takes up the buffers that the system has now.
  void rebind();
  /// Lets go of the device's memory.
  void release();

  /// Accounts for a message that will never be handled, and tells whoever waits for it.
  void bury(std::span<const Word> slot, AskFailed::Cause cause, const Letter& letter);
  /// The same with a dead letter for it.
  void refuse(std::span<const Word> slot, AskFailed::Cause cause, Reason reason);
  [[nodiscard]] Letter letter_for(std::span<const Word> slot, Reason reason) const;

  // These take effect in `settle`.
  void restart(std::uint32_t actor) { restarts_.push_back(actor); }
  void restart_all() { restarts_all_ = true; }
  /// `how` continues the family's name.
  void stop(std::string_view how);

  [[nodiscard]] bool needs_settling() const;
  /// Between turns: carries out restarts, stops and drops, and returns held mail.
  void settle();
  /// Between turns: the staged mail joins the queues.
  void admit();

  [[nodiscard]] std::vector<StopReport::Leak> unreturned_blocks() const;

  System& system;
  const std::uint32_t number;
  const std::size_t count;
  const FamilyOptions options;
  SupervisorNode* const supervisor;
  Blueprint blueprint;
  Mailbox mailbox;

  Runner runner;
  Holds holds;
  DeviceArray<std::byte> states;
  std::unordered_map<std::uint32_t, Restarts> recent_restarts;
  std::size_t backoffs = 0;     ///< Messages that wait to be tried again.
  bool refuses_timers = false;  ///< Those that handlers set, since they reached the memory cap.
  bool is_paused = false;
  bool is_stopped = false;
  bool has_posts = false;          ///< Some of the staged mail is not from a host thread.
  std::uint64_t admitted_for = 0;  ///< All that was sent before this drain has been admitted.
  // The loop's counts, as far as they have gone into the mailbox's.
  std::uint32_t counted_handled = 0;
  std::uint32_t counted_sent = 0;

 private:
  void set_up_pool();
  void reset_states(std::span<const std::byte> first_states) const;
  void carry_out_restarts();
  void free_blocks_of(const std::function<bool(std::uint32_t actor)>& is_chosen);
  void drop_oldest(std::size_t excess);
  void bury_queued();

  DeviceArray<Hold> holds_on_device_;
  DeviceArray<BlockInfo> block_info_;
  DeviceArray<std::uint32_t> free_blocks_;
  std::vector<std::byte> first_states_;  ///< Only with a supervisor.
  std::vector<std::uint32_t> restarts_;
  bool restarts_all_ = false;
  std::unordered_map<std::uint32_t, std::size_t> stopped_;  ///< Of a family with a pool: the blocks that each left.
  Staged spare_;
};

}  // namespace dc::actor
