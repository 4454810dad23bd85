#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "actor/callbacks.hpp"
#include "actor/engine.hpp"
#include "actor/family.hpp"
#include "actor/inbox.hpp"
#include "actor/letters.hpp"
#include "actor/residency.hpp"
#include "actor/timers.hpp"
#include "actor/topics.hpp"
#include "dotcompute/device.hpp"

namespace dc::actor {

/// What a `dc::ActorSystem` refers to. It advances in steps. In each, the host sees to the queues, one family takes a
/// turn on the device, and the host reads what that reported.
class System : public std::enable_shared_from_this<System> {
 public:
  System(Device device, const SystemOptions& options);

  /// While it lives no step runs and no family is resident, so its owner may do what a step may.
  class Between {
   public:
    explicit Between(System& system);

   private:
    Engine::Between engine_;
  };

  // For any thread.

  bool drain(Duration timeout);
  /// Stops for good without running another handler. `halt` does the same but for the callbacks, and frees nothing.
  void shut_down();
  void halt(const Error& why);
  [[noreturn]] void throw_closed() const;
  void throw_if_closed() const;
  /// Spawning, publishing and receiving throw this from now on.
  void refuse_more(const Error& why);
  [[nodiscard]] bool needs_driver() const { return is_open_ && !site_->device.capabilities.host_memory; }
  /// For kernels that may run beside the system's own.
  [[nodiscard]] Stream side_stream() const { return device_; }
  [[nodiscard]] std::uint32_t family_id(std::uint32_t number) const { return tag_ | number; }
  void release_bytes(std::size_t bytes);
  /// Whether the host may keep this much more.
  [[nodiscard]] bool has_room(std::size_t bytes) const { return mail_bytes_ + host_bytes + bytes <= cap_bytes_; }

  // For a step, or a thread that is `Between`.

  Family& spawn(std::size_t count, FamilyOptions options, SupervisorNode* supervisor, Blueprint blueprint,
                std::span<const std::byte> states);
  [[nodiscard]] const Site& site() const { return *site_; }
  [[nodiscard]] MailStore& store() { return *store_; }
  [[nodiscard]] Time step_time() const { return step_time_; }
  /// Stops some families, and says what they leave.
  static std::vector<StopReport> stop(std::span<Family* const> stopping);

  /// Sends a message that a handler or a timer has caused.
  void post(Family& family, Priority priority, Header header, const void* message);
  void tell_of_failure(const Asker& asker, const AskFailed& failure);

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): the parts that a system's classes share.
  Engine engine{[this] { return step(); }};
  Callbacks callbacks;
  Timers timers;
  Topics topics;
  Inboxes inboxes;
  Letters letters;

  // Each send reads this line, so it holds what seldom changes.
  alignas(64) std::atomic<bool> is_closed{false};
  std::atomic<bool> is_crowded{false};              ///< Mail takes half of the cap, so the host's senders wait.
  alignas(64) std::atomic<bool> wants_room{false};  ///< A sender may be waiting.
  std::atomic<bool> has_news{false};                ///< Another thread may be waiting for what this step has done.
  std::atomic<std::size_t> host_bytes{0};           ///< In inboxes, and in handlers' timers.

  // For a step.
  std::deque<Family> families;
  std::deque<SupervisorNode> supervisors;
  bool is_paused = false;
  bool is_shut_down = false;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  // system.cpp
  void open_device();
  Time step();
  bool advance(std::uint64_t drain);
  bool tend_resident(std::uint64_t drain);
  void end_residency();
  bool see_to_queues(std::uint64_t drain);
  bool holds_back(Family& family, std::uint64_t drain);
  Family* next_runnable();
  bool take_turns();
  void finish_turn(Family& family);
  [[nodiscard]] bool is_runnable(Family& family);
  void look_for_deadlocks(bool is_busy);
  void note_rest(std::uint64_t drain);
  void weigh_mail();
  void close(const Error& why);

  // reports.cpp
  void count(Family& family, std::uint32_t handled, std::uint32_t sent);
  /// Returns whether there was any but gaps.
  bool read_reports(Family& family, std::span<const Word> reports);
  void read_report(Family& family, ReportHead head, std::span<const Word> body);
  void deliver_answers(Family& family);
  void read_failure(Family& family, ReportHead head, std::span<const Word> body);
  void read_held(Family& family, ReportHead head, std::span<const Word> slot);
  void read_timer(ReportHead head, std::span<const Word> body);
  void output(std::uint32_t index, const MessageType& type, const void* message);
  /// Something was refused for the memory cap: a message for the queue `full`, by a handler of the queue `source`.
  void overflow(std::uint32_t full, std::uint32_t source) { overflowed_.emplace(full, source); }
  void overflow_on_host() { overflow(report_queue, report_queue); }

  Device device_;
  SystemOptions options_;
  std::uint32_t tag_;
  std::atomic<std::size_t> cap_bytes_{SIZE_MAX};
  std::atomic<std::size_t> mail_bytes_{0};

  // The device is left alone until the first spawn, so that a system can be a global.
  std::atomic<bool> is_open_{false};
  std::optional<Site> site_;
  std::optional<MailStore> store_;
  std::optional<Residency> residency_;
  Residency::Listener listener_;
  Staged for_port_;
  std::vector<Answer> answers_;

  Time step_time_{};
  std::size_t next_family_ = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> overflowed_;
  std::vector<std::uint32_t> timer_storms_;  ///< Queues to seal.
  bool may_be_deadlocked_ = false;
  Time next_deadlock_search_{};
  Time shrink_time_ = never;

  // A drain takes the next number, and is over once the system has been at rest with all its mail admitted.
  std::atomic<std::uint64_t> drains_asked_{0};
  std::atomic<std::uint64_t> drains_done_{0};
  std::atomic<int> drainers_{0};
  std::uint64_t least_backlog_ = UINT64_MAX;
  Time backlog_fell_{};

  mutable std::mutex errors_;
  std::optional<Error> closed_by_;
  std::atomic<bool> has_unseen_overflow_{false};
  std::atomic<const Family*> paused_with_mail_{nullptr};
};

}  // namespace dc::actor
