#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "dotcompute/actor/actors.hpp"
#include "dotcompute/actor/dead_letter.hpp"
#include "dotcompute/actor/options.hpp"
#include "dotcompute/detail/actor/host.hpp"
#include "dotcompute/device.hpp"

namespace dc {

namespace actor {

template <class... M>
inline constexpr std::array<MessageType, sizeof...(M)> message_types{message_type<M>...};

template <class... M>
constexpr std::span<const MessageType> types_of(Messages<M...> /*list*/) {
  return message_types<M...>;
}

template <class A>
Blueprint blueprint(std::size_t count, std::size_t blocks, const SharedOf<A>& shared) {
  static_assert(requires { typename A::Messages; }, "an actor lists its messages: using Messages = dc::Messages<...>;");
  static_assert(sizeof(A) <= most_state_bytes,
                "an actor's state can have 64 KiB at most; keep the rest in blocks, or in the family's Shared");
  const std::shared_ptr<Arguments<A>> block(
      new Arguments<A>{{}, Buffer<A>(count), Buffer<CellOf<A>>(RentsBlocks<A> ? 2 * blocks : 0), shared});
  const auto offset = reinterpret_cast<const char*>(&block->shared) - reinterpret_cast<const char*>(block.get());
  return {.arguments = {block, &block->memory},
          .states = {block->states.handle().storage, 0, count * sizeof(A)},
          .kernels = kernels_of<A>(),
          .messages = types_of(typename A::Messages{}),
          .slot_words = slot_words<A>(),
          .ask_failed_kind = find_kind<AskFailed>(typename A::Messages{}),
          .state_bytes = sizeof(A),
          .shared_offset = static_cast<std::size_t>(offset),
          .rents_blocks = RentsBlocks<A>};
}

}  // namespace actor

/// Families of actors on one device, which can send to each other. Any thread may use it, and it may be a global.
class ActorSystem {
 public:
  explicit ActorSystem(const Device& device, const SystemOptions& options = {});
  ActorSystem(const ActorSystem&) = delete;
  ActorSystem& operator=(const ActorSystem&) = delete;
  ActorSystem(ActorSystem&& other) noexcept;
  ActorSystem& operator=(ActorSystem&& other) noexcept;
  /// Stops without draining, and fails the asks that are pending.
  ~ActorSystem();

  /// Makes `count` value-initialised actors. The family has its own copy of `shared` and of the buffers in that. The
  /// calling file needs DotCompute's compiler.
  template <class A, detail::Integer I>
  Actors<A> spawn(I count, FamilyOptions options = {}, const actor::SharedOf<A>& shared = {}) {
    const A first = A();
    return create(detail::to_size(count), std::span<const A>(&first, 1), std::move(options), shared);
  }

  /// Makes an actor of each state.
  template <class A = void, std::ranges::input_range Range,
            class Actor = std::conditional_t<std::is_void_v<A>, std::ranges::range_value_t<Range>, A>>
  Actors<Actor> spawn(Range&& states, FamilyOptions options = {},  // NOLINT(*-missing-std-forward): only read.
                      const actor::SharedOf<Actor>& shared = {}) {
    if constexpr (detail::is_buffer<std::remove_cvref_t<Range>>) {
      return spawn<Actor>(states.read(), std::move(options), shared);
    } else if constexpr (detail::HostRangeOf<Range, Actor>) {
      return create(std::ranges::size(states), std::span<const Actor>(states), std::move(options), shared);
    } else {
      std::vector<Actor> copy;
      for (const auto& state : states) copy.push_back(state);
      return spawn<Actor>(copy, std::move(options), shared);
    }
  }

  [[nodiscard]] Supervisor supervisor(SupervisorOptions options = {});

  template <class M>
  [[nodiscard]] Inbox<M> inbox() const {
    return Inbox<M>(*this);
  }

  /// Sends a copy to each actor and inbox that has subscribed to this type with a pattern that matches, as `tell`
  /// would. Returns how many there were.
  template <class M>
  std::size_t publish(std::string_view topic, const M& message,  // NOLINT(modernize-use-nodiscard)
                      Priority priority = Priority::normal) const {
    return actor::publish(*system(), topic, actor::message_type<M>, &message, priority);
  }

  /// Waits for every send that returned before it, for all that those cause, and for their callbacks; but not for
  /// timers that are yet to come. Throws `dc::Error` if mail has reached the memory cap, or waits in a paused family.
  void drain() const;
  /// Returns false if that takes too long.
  [[nodiscard]] bool drain(Timespan timeout) const;

  /// The newest, oldest first. `take_dead_letters` also removes them.
  [[nodiscard]] std::vector<DeadLetter> dead_letters() const;
  [[nodiscard]] std::vector<DeadLetter> take_dead_letters() const;
  /// Since the system began, kept or not.
  [[nodiscard]] std::uint64_t dead_letter_count() const;

  // As those of `Actors`, for every family. One that was paused by itself stays so after `resume`.
  void pause() const;
  void resume() const;
  std::vector<StopReport> stop() const;  // NOLINT(modernize-use-nodiscard)

 private:
  template <class M>
  friend class Inbox;

  template <class A>
  Actors<A> create(std::size_t count, std::span<const A> states, FamilyOptions options,
                   const actor::SharedOf<A>& shared) {
    static_assert(
        detail::PlainBytes<A>,
        "an actor's state moves as bytes, so it must be plain data; use std::array, dc::Address and dc::Block");
    const auto make = [&](std::size_t blocks) { return actor::blueprint<A>(count, blocks, shared); };
    return {actor::spawn(system(), count, std::move(options), std::as_bytes(states), make), count};
  }

  /// Throws if this has been moved from.
  [[nodiscard]] const std::shared_ptr<actor::System>& system() const;

  std::shared_ptr<actor::System> system_;
};

}  // namespace dc
