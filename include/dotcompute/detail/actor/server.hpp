// Handles one message as a transaction.
#pragma once

#include <array>
#include <cstdint>

#include "dotcompute/actor/context.hpp"
#include "dotcompute/detail/attempt.hpp"

namespace dc::actor {

/// One worker. No other may serve an actor while it does.
template <class A>
class Server {
 public:
  static constexpr std::uint32_t words = slot_words<A>();

  Server(const Arguments<A>& arguments, Crew crew, Stretches* stretches = nullptr)
      : outbox(arguments.memory, crew, stretches),
        arguments_(arguments),
        pool_(arguments),
        family_(control().family),
        step_budget_(control().step_budget),
        has_holds_(atomic_load(control().has_holds) != 0) {}

  [[nodiscard]] const Memory& memory() const { return arguments_.memory; }
  [[nodiscard]] Control& control() const { return memory().control[0]; }
  /// The family's queues, by priority.
  [[nodiscard]] Queue* queues() const { return &memory().queues[queue_of(number_of(family_), Priority::urgent)]; }

  /// Says that this message will be served soon.
  void expect(Header header) const {
    if (dc_on_device()) dc_prefetch(arguments_.states.data() + header.actor());
  }

  /// Serves the slot at `at`, which starts with `header`. Returns false if that must wait for the host.
  bool serve(Header header, Word at, std::uint32_t priority) {
    ++work;
    if (header.kind() == 0) return true;
    const Hold hold = has_holds_ ? memory().holds[header.actor()] : Hold::none;
    const auto bits = static_cast<std::uint8_t>(priority);
    if (hold != Hold::none && !passes(header, hold)) {
      const Hold next = hold == Hold::expecting ? Hold::waiting : hold;
      if (!hand_over({.report = Report::held, .priority = bits, .hold = next}, at)) return false;
      return set_hold(header.actor(), next), true;
    }

    // The handler works on a copy, whose bounds are its own.
    A state(arguments_.states[header.actor()]);
    Context<A> context(arguments_, outbox, pool_, family_, header.actor());
    bool served = true;
    Hold next = Hold::none;
    detail::attempt(
        step_budget_, [&] { run(state, context, header, at, typename A::Messages{}); },
        [&](std::uint64_t steps) { commit(state, context, steps), next = context.hold_; },
        [&](const detail::Caught& caught) {
          next = control().supervised != 0 ? Hold::failed : Hold::none;
          served = give_up({.priority = bits, .hold = next}, at, caught);
        });
    if (served && (next != Hold::none || hold == Hold::expecting)) {
      const bool has_no_backlog = next == Hold::waiting && hold != Hold::backlog;
      set_hold(header.actor(), has_no_backlog ? Hold::expecting : next);
    }
    return served;
  }

  /// Adds what was done to the family's counts.
  void finish() {
    outbox.finish();
    if (work == 0) return;
    add(control().handled, std::exchange(handled_, 0));
    add(control().work, std::exchange(work, 0));
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): the loop that drives this reads and resets them.
  Outbox outbox;
  std::uint32_t work = 0;         ///< One for each message, and for each eight steps of a handler's loops.
  bool needs_host = false;        ///< The turn should end.
  bool is_blocked = false;        ///< A message is waiting for the host.
  bool sent_abroad = false;       ///< To another family.
  bool sent_out_of_turn = false;  ///< With another priority than normal.
                                  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  static bool passes(Header header, Hold hold) {
    return (hold == Hold::backlog && header.is_returned()) ||
           (hold == Hold::expecting && header.errand() == Errand::wake);
  }

  void add(std::uint32_t& total, std::uint32_t amount) const {
    outbox.is_alone() ? total += amount : atomic_add(total, amount);
  }

  template <class T>
  [[nodiscard]] T read(Word at) const {
    std::array<Word, words_of<T>> copy;
    for (std::size_t i = 0; i < copy.size(); ++i) copy[i] = memory().heap[at + i];
    return from_bytes<T>(copy.data());
  }

  template <class... M>
  void run(A& state, Context<A>& context, Header header, Word at, Messages<M...> /*list*/) {
    bool answered = false;
    const auto run_if = [&]<class One>(std::type_identity<One>) {
      // With one kind there is nothing to choose.
      if (sizeof...(M) != 1 && header.kind() != kind_of<A, One>()) return false;
      answered = run_one<One>(state, context, header, at);
      return true;
    };
    if (!(... || run_if(std::type_identity<M>()))) fail("a message is of a kind that its actor does not have");
    if (header.bits >> 40U == 0 && context.hold_ != Hold::stopped) return;
    if (!answered && (header.errand() == Errand::timed || header.errand() == Errand::host_ask))
      outbox.report(ReportHead{.report = Report::answer}, header);
    if (header.is_returned() || context.hold_ == Hold::stopped)
      outbox.report(ReportHead{.report = Report::passed, .hold = context.hold_}, header);
  }

  /// Returns whether it sent a reply.
  template <class M>
  bool run_one(A& state, Context<A>& context, Header header, Word at) {
    M message = read<M>(at + 1);
    if constexpr (std::is_void_v<ReplyTo<A, M>>) {
      call_handler(state, message, context);
      return false;
    } else {
      const auto reply = call_handler(state, message, context);
      static_assert(message_words<ReplyTo<A, M>>() <= most_message_bytes);
      if (header.errand() == Errand::host_ask)
        return outbox.report(ReportHead{.report = Report::answer}, header, reply), true;
      if (header.errand() != Errand::actor_ask) return false;
      const auto asker = read<Asker>(at + words - 1);
      context.post(asker.family, memory().queues[queue_of(asker.family, Priority::normal)].words,
                   Header::of(asker.actor, asker.reply_kind, asker.waits ? Errand::wake : Errand::none), reply,
                   Priority::normal);
      return true;
    }
  }

  void commit(const A& state, const Context<A>& context, std::uint64_t steps) {
    ::new (static_cast<void*>(&arguments_.states[context.id_])) A(state);
    outbox.commit();
    pool_.commit();
    ++handled_;
    work += static_cast<std::uint32_t>(std::min<std::uint64_t>(steps / 8, 1U << 20U));
    sent_abroad |= context.sent_abroad_;
    sent_out_of_turn |= context.sent_out_of_turn_;
  }

  bool give_up(ReportHead head, Word at, const detail::Caught& caught) {
    const std::uint32_t blocked = outbox.roll_back();
    pool_.roll_back();
    // Only a spent budget says how long it ran.
    if (blocked == 0) work += control().quota / (caught.extent == detail::Caught::out_of_steps ? 1 : 256);
    if (blocked != 0 && !is_final(blocked)) return wait_for_host(blocked);
    head.report = Report::failed;
    head.blocked = static_cast<std::uint16_t>(blocked);
    needs_host |= head.hold != Hold::none;
    return hand_over(head, at, caught);
  }

  /// Whether a handler that found no room would fare no better on another try.
  [[nodiscard]] bool is_final(std::uint32_t blocked) const {
    if (blocked == blocked_by_pool) return false;
    const Queue& queue = memory().queues[blocked - 1];
    return queue.is_fixed && (outbox.is_alone() || queue.room == 0);
  }

  /// Reports `parts` and then the slot.
  template <class... Parts>
  bool hand_over(ReportHead head, Word at, const Parts&... parts) {
    constexpr std::uint32_t before = (ReportHead::own_words + ... + words_of<Parts>);
    head.words = before + words;
    std::uint32_t position = 0;
    if (!outbox.take(report_queue, head.words, position)) return wait_for_host(report_queue + 1);
    const Word report = memory().queues[report_queue].base + position;
    outbox.put(report, head, Word{}, parts...);
    for (std::uint32_t i = 0; i < words; ++i) memory().heap[report + before + i] = memory().heap[at + i];
    return true;
  }

  bool wait_for_host(std::uint32_t blocked) {
    atomic_store(control().blocked, blocked);
    needs_host = is_blocked = true;
    return false;
  }

  void set_hold(std::uint32_t actor, Hold why) {
    memory().holds[actor] = why;
    if (!std::exchange(has_holds_, true)) atomic_store(control().has_holds, 1);
  }

  const Arguments<A>& arguments_;
  Pool<A> pool_;
  std::uint32_t family_;
  std::uint64_t step_budget_;
  bool has_holds_;
  std::uint32_t handled_ = 0;
};

}  // namespace dc::actor
