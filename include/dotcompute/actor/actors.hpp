#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "dotcompute/actor/future.hpp"
#include "dotcompute/detail/actor/batches.hpp"
#include "dotcompute/detail/actor/host.hpp"

namespace dc {

/// A message that waits for its time. Dropping this handle does not cancel it.
class Timer {
 public:
  Timer(std::shared_ptr<actor::Family> family, std::uint64_t id) : family_(std::move(family)), id_(id) {}

  /// It sends nothing more once this returns.
  void cancel() const { actor::cancel_timer(*family_, id_); }

 private:
  std::shared_ptr<actor::Family> family_;
  std::uint64_t id_;
};

namespace actor {

template <class R>
concept Ids = std::ranges::input_range<R> && std::integral<std::ranges::range_value_t<R>> &&
              !detail::is_buffer<std::remove_cvref_t<R>>;

/// What a gather of `Reply`s gives.
template <class Reply>
using Gathered = std::conditional_t<std::is_void_v<Reply>, void, std::vector<Reply>>;

}  // namespace actor

/// A handle to a family: actors of one type that share a mailbox. Copies refer to the same one, and any thread may use
/// it. A bad index, or a send once the family has stopped, throws `dc::Error`.
template <class A>
class Actors {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const std::string& name() const { return actor::family_name(*family_); }
  [[nodiscard]] Address<A> address(std::size_t id) const { return {checked(id), actor::family_id(*family_)}; }

  /// Waits if the mailbox is full; see `dc::Overflow`.
  template <class M>
  void tell(std::size_t id, const M& message, Priority priority = Priority::normal) const {
    actor::tell(*family_, one(checked(id), message, priority));
  }

  /// Returns false, and neither sends nor drops anything, if the mailbox is full.
  template <class M>
  [[nodiscard]] bool try_tell(std::size_t id, const M& message, Priority priority = Priority::normal) const {
    return actor::try_tell(*family_, one(checked(id), message, priority));
  }

  /// Sends `messages[i]` to `ids[i]`, in order. With a bad index, none is sent.
  template <actor::Ids Ids, detail::HostRange Range>
  void tell_many(Ids&& ids, const Range& messages, Priority priority = Priority::normal) const {
    actor::tell(*family_, many(checked_ids(std::forward<Ids>(ids)), messages, priority));
  }

  /// The same from buffers, whose data stays on the device. The calling file needs DotCompute's compiler.
  template <std::integral I, class M>
  void tell_many(const Buffer<I>& ids, const Buffer<M>& messages, Priority priority = Priority::normal) const {
    expect_one_each(ids.size(), messages.size());
    if (ids.empty()) return;
    actor::check_batch(*family_, ids, messages, size_);
    actor::tell_on_device(*family_, ids.size(), priority,
                          [&](const actor::Delivery& to) { actor::write_slots<A>(to, ids, messages); });
  }

  /// Sends one message to each of `ids`.
  template <actor::Ids Ids, class M>
  void tell_each(Ids&& ids, const M& message, Priority priority = Priority::normal) const {
    actor::tell(*family_, same(checked_ids(std::forward<Ids>(ids)), message, priority));
  }
  template <class M>
  void tell_all(const M& message, Priority priority = Priority::normal) const {
    actor::tell(*family_, same(all_ids(), message, priority));
  }

  /// The future gives what the handler returns.
  template <class M>
  Future<actor::ReplyTo<A, M>> ask(std::size_t id, const M& message, const AskOptions& options = {}) const {
    return Future<actor::ReplyTo<A, M>>(send_ask<M>(one(checked(id), message, options.priority), options));
  }

  /// These gather the replies in the order of the ids. If one fails, so does the future.
  template <actor::Ids Ids, detail::HostRange Range>
  auto ask_many(Ids&& ids, const Range& messages, const AskOptions& options = {}) const {
    using M = std::ranges::range_value_t<Range>;
    return gather<M>(many(checked_ids(std::forward<Ids>(ids)), messages, options.priority), options);
  }
  template <actor::Ids Ids, class M>
  auto ask_each(Ids&& ids, const M& message, const AskOptions& options = {}) const {
    return gather<M>(same(checked_ids(std::forward<Ids>(ids)), message, options.priority), options);
  }
  template <class M>
  auto ask_all(const M& message, const AskOptions& options = {}) const {
    return gather<M>(same(all_ids(), message, options.priority), options);
  }

  template <class M>
  Timer tell_after(Timespan delay, std::size_t id, const M& message,  // NOLINT(*-nodiscard)
                   Priority priority = Priority::normal) const {
    return {family_, actor::tell_later(*family_, one(checked(id), message, priority), delay, actor::Repeat::once)};
  }
  /// The first is sent after one period. Ticks that the system was too busy to send are skipped.
  template <class M>
  Timer tell_every(Timespan period, std::size_t id, const M& message,  // NOLINT(*-nodiscard)
                   Priority priority = Priority::normal) const {
    return {family_, actor::tell_later(*family_, one(checked(id), message, priority), period, actor::Repeat::always)};
  }

  /// The actor gets each `M` that is published on a topic that matches.
  template <class M>
  void subscribe(std::size_t id, std::string_view pattern) const {
    actor::change_subscription(*family_, actor::Change::subscribe, checked(id), actor::kind_of<A, M>(), pattern);
  }
  template <class M>
  void unsubscribe(std::size_t id, std::string_view pattern) const {
    actor::change_subscription(*family_, actor::Change::unsubscribe, checked(id), actor::kind_of<A, M>(), pattern);
  }

  /// Copies from between two handlers. They do not wait for queued mail; `ActorSystem::drain` does.
  [[nodiscard]] std::vector<A> states() const { return read(0, size_); }
  [[nodiscard]] A state(std::size_t id) const { return read(checked(id), 1).front(); }

  // Neither of these stops the actors.
  [[nodiscard]] ActorStats stats() const { return actor::stats(*family_); }
  [[nodiscard]] Latency latency() const { return actor::latency(*family_); }

  /// No handler runs from when this returns until `resume`. Mail still arrives.
  void pause() const { actor::set_paused(*family_, true); }
  void resume() const { actor::set_paused(*family_, false); }
  /// For good. Queued mail becomes dead letters; the states can still be read.
  StopReport stop() const { return actor::stop(*family_); }  // NOLINT(modernize-use-nodiscard)

 private:
  friend class ActorSystem;

  Actors(std::shared_ptr<actor::Family> family, std::size_t size) : family_(std::move(family)), size_(size) {}

  [[nodiscard]] std::uint32_t checked(std::size_t id) const {
    if (id >= size_) actor::throw_bad_actor(*family_, id);
    return static_cast<std::uint32_t>(id);
  }

  template <class Ids>
  [[nodiscard]] std::vector<std::uint32_t> checked_ids(Ids&& ids) const {  // NOLINT(*-missing-std-forward): only read.
    std::vector<std::uint32_t> all;
    if constexpr (std::ranges::sized_range<Ids>) all.reserve(std::ranges::size(ids));
    for (const auto id : ids) all.push_back(checked(static_cast<std::size_t>(id)));
    return all;
  }

  [[nodiscard]] std::vector<std::uint32_t> all_ids() const {
    std::vector<std::uint32_t> all(size_);
    std::iota(all.begin(), all.end(), 0U);
    return all;
  }

  static void expect_one_each(std::size_t ids, std::size_t messages) {
    if (ids != messages) actor::throw_uneven_batch(ids, messages);
  }

  // A batch points into its arguments, so it lasts only for the expression that makes it.

  template <class M>
  static actor::Batch same(std::span<const std::uint32_t> ids, const M& message, Priority priority) {
    return {ids, actor::kind_of<A, M>(), &message, actor::message_type<M>.size_bytes, 0, priority};
  }
  template <class M>
  static actor::Batch one(const std::uint32_t& id, const M& message, Priority priority) {
    return same({&id, 1}, message, priority);
  }
  template <class Range, class M = std::ranges::range_value_t<Range>>
  static actor::Batch many(std::span<const std::uint32_t> ids, const Range& messages, Priority priority) {
    expect_one_each(ids.size(), std::ranges::size(messages));
    return {ids,     actor::kind_of<A, M>(), std::ranges::data(messages), actor::message_type<M>.size_bytes, sizeof(M),
            priority};
  }

  template <class M>
  [[nodiscard]] std::shared_ptr<actor::Reply> send_ask(const actor::Batch& batch, const AskOptions& options) const {
    std::size_t reply_bytes = 0;
    if constexpr (!std::is_void_v<actor::ReplyTo<A, M>>)
      reply_bytes = actor::message_type<actor::ReplyTo<A, M>>.size_bytes;
    return actor::ask(*family_, batch, reply_bytes, options.timeout);
  }
  template <class M>
  [[nodiscard]] auto gather(const actor::Batch& batch, const AskOptions& options) const {
    return Future<actor::Gathered<actor::ReplyTo<A, M>>>(send_ask<M>(batch, options));
  }

  [[nodiscard]] std::vector<A> read(std::size_t first, std::size_t count) const {
    std::vector<A> copy;
    actor::read_states(*family_, first, count, [&](const void* states) {
      copy = std::vector<A>(static_cast<const A*>(states), static_cast<const A*>(states) + count);
    });
    return copy;
  }

  std::shared_ptr<actor::Family> family_;
  std::size_t size_;
};

}  // namespace dc
