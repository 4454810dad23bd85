#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcompute/actor/messages.hpp"
#include "dotcompute/actor/topic.hpp"
#include "dotcompute/detail/actor/outbox.hpp"
#include "dotcompute/detail/actor/pool.hpp"
#include "dotcompute/timespan.hpp"

namespace dc {

namespace actor {
template <class A>
class Server;
}

/// What a handler can do besides changing its state. It all takes effect when the handler returns, or not at all, and
/// none of it waits. Wherever an address is taken, so is an index into this actor's own family.
template <class A>
class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] std::size_t id() const { return id_; }
  [[nodiscard]] std::size_t family_size() const { return arguments_.states.size(); }
  [[nodiscard]] Address<A> self() const { return {id_, family_}; }
  [[nodiscard]] Address<A> address(detail::Index id) const {
    detail::check_index(id, family_size(), "an actor's index");
    return {static_cast<std::uint32_t>(id.value), family_};
  }

  /// The value that the family was spawned with.
  [[nodiscard]] const actor::SharedOf<A>& shared() const { return arguments_.shared; }

  template <class M>
  void tell(detail::Index to, const M& message, Priority priority = Priority::normal) {
    send(address(to), message, priority, actor::Errand::none);
  }
  template <class B, class M>
  void tell(Address<B> to, const M& message, Priority priority = Priority::normal) {
    send(checked(to), message, priority, actor::Errand::none);
  }
  template <class M>
  void tell(Address<Inbox<M>> to, const std::type_identity_t<M>& message) {
    check_system(to.family);
    constexpr actor::Word key = actor::message_type<M>.key;
    outbox_.report(actor::ReportHead{.report = actor::Report::output}, actor::Word{key}, actor::Word{to.index},
                   message);
  }

  /// What the other handler returns comes back as a message, so this actor must list its type.
  template <class M>
  void ask(detail::Index to, const M& message, Priority priority = Priority::normal) {
    send_ask(address(to), message, priority, false);
  }
  template <class B, class M>
  void ask(Address<B> to, const M& message, Priority priority = Priority::normal) {
    send_ask(checked(to), message, priority, false);
  }

  /// The same, but this actor's other mail is held until it has handled the reply, or the ask has failed.
  template <class M>
  void ask_and_hold(detail::Index to, const M& message, Priority priority = Priority::normal) {
    send_ask(address(to), message, priority, true);
  }
  template <class B, class M>
  void ask_and_hold(Address<B> to, const M& message, Priority priority = Priority::normal) {
    send_ask(checked(to), message, priority, true);
  }

  /// Sends the message once `delay` has passed.
  template <class M>
  void tell_after(Timespan delay, detail::Index to, const M& message, Priority priority = Priority::normal) {
    tell_after(delay, address(to), message, priority);
  }
  template <class B, class M>
  void tell_after(Timespan delay, Address<B> to, const M& message, Priority priority = Priority::normal) {
    outbox_.report(actor::ReportHead{.report = actor::Report::timer, .priority = static_cast<std::uint8_t>(priority)},
                   delay.count(), actor::Word{actor::number_of(checked(to).family)},
                   actor::Header::of(to.index, actor::kind_of<B, M>()), message);
  }

  /// Sends a copy to each actor and inbox that has subscribed to this type with a pattern that matches.
  template <class M>
  void publish(const Topic& topic, const M& message, Priority priority = Priority::normal) {
    if (topic.empty() || topic.is_pattern()) fail("cannot publish on an empty topic, or on one with '*' or '#'");
    constexpr actor::Word key = actor::message_type<M>.key;
    outbox_.report(actor::ReportHead{.report = actor::Report::publish, .priority = static_cast<std::uint8_t>(priority)},
                   actor::Word{key}, topic, message);
  }
  template <class M>
  void subscribe(const Topic& pattern) {
    change_subscription<M>(actor::Report::subscribe, pattern);
  }
  template <class M>
  void unsubscribe(const Topic& pattern) {
    change_subscription<M>(actor::Report::unsubscribe, pattern);
  }

  /// Takes a block from the family's pool. The handler fails if there is none.
  template <class T>
  [[nodiscard]] Block<T> rent(const T& value = T()) {
    return pool_.rent(self(), outbox_, value);
  }
  /// A copy of its value.
  template <class T>
  [[nodiscard]] T read(Block<T> block) const {
    return pool_.read(self(), block);
  }
  template <class T>
  void write(Block<T> block, const std::type_identity_t<T>& value) {
    pool_.write(self(), block, value);
  }
  template <class T>
  void give_back(Block<T> block) {
    pool_.give_back(self(), block);
  }

  /// Makes this the actor's last message. Later ones become dead letters.
  void stop() {
    if (hold_ == actor::Hold::waiting) fail("a handler cannot both hold its mail for a reply and stop");
    hold_ = actor::Hold::stopped;
  }

 private:
  friend class actor::Server<A>;

  Context(const actor::Arguments<A>& arguments, actor::Outbox& outbox, actor::Pool<A>& pool, std::uint32_t family,
          std::uint32_t id)
      : arguments_(arguments), outbox_(outbox), pool_(pool), family_(family), id_(id) {}

  void check_system(std::uint32_t family) const {
    if ((family ^ family_) >> 16U != 0) fail("an address is empty, or is from another actor system");
  }

  template <class B>
  [[nodiscard]] Address<B> checked(Address<B> to) const {
    check_system(to.family);
    const actor::Queue& queue =
        arguments_.memory.queues[actor::queue_of(actor::number_of(to.family), Priority::normal)];
    if (to.index >= queue.actors || queue.words != actor::slot_words<B>()) fail("an address names no actor");
    return to;
  }

  template <class B, class M>
  actor::Word send(Address<B> to, const M& message, Priority priority, actor::Errand errand) {
    return post(actor::number_of(to.family), actor::slot_words<B>(),
                actor::Header::of(to.index, actor::kind_of<B, M>(), errand), message, priority);
  }

  template <class M>
  actor::Word post(std::uint32_t number, std::uint32_t slot_words, actor::Header header, const M& message,
                   Priority priority) {
    sent_abroad_ |= number != actor::number_of(family_);
    sent_out_of_turn_ |= priority != Priority::normal;
    return outbox_.send(actor::queue_of(number, priority), slot_words, header, message);
  }

  template <class B, class M>
  void send_ask(Address<B> to, const M& message, Priority priority, bool waits) {
    using Reply = actor::ReplyTo<B, M>;
    static_assert(!std::is_void_v<Reply>, "the handler that is asked returns nothing; return a reply, or use tell");
    constexpr std::uint32_t reply_kind = actor::find_kind<Reply>(typename A::Messages{});
    static_assert(reply_kind != 0, "the reply comes as a message, so add its type to the asker's dc::Messages<...>");
    if (waits && hold_ != actor::Hold::none)
      fail("a handler can hold its mail for one ask, and not once it has stopped");
    if (waits) hold_ = actor::Hold::waiting;
    const actor::Word slot = send(to, message, priority, actor::Errand::actor_ask);
    outbox_.put(slot + actor::slot_words<B>() - 1,
                actor::Asker{id_, static_cast<std::uint16_t>(actor::number_of(family_)), reply_kind, waits});
  }

  template <class M>
  void change_subscription(actor::Report change, const Topic& pattern) {
    if (pattern.empty()) fail("a pattern is empty");
    outbox_.report(actor::ReportHead{.report = change}, actor::Header::of(id_, actor::kind_of<A, M>()), pattern);
  }

  const actor::Arguments<A>& arguments_;
  actor::Outbox& outbox_;
  actor::Pool<A>& pool_;
  std::uint32_t family_;
  std::uint32_t id_;
  actor::Hold hold_ = actor::Hold::none;
  bool sent_abroad_ = false;
  bool sent_out_of_turn_ = false;
};

}  // namespace dc
