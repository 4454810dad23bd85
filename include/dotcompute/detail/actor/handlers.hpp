// Which `on` a message goes to. C++ compares only overloads with the same number of arguments, so this chooses between
// the best with a context and the best without.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace dc {

template <class Actor>
class Context;

namespace actor {

enum class Fit : std::uint8_t { none, by_conversion, by_template, exact };

template <class A, class Result, class... P>
concept Declares = requires { static_cast<Result (A::*)(P...)>(&A::on); } || requires {
  static_cast<Result (A::*)(P...) const>(&A::on);
} || requires { static_cast<Result (*)(P...)>(&A::on); };

template <class A, class Result, class M, class... C>
concept DeclaresFor =
    Declares<A, Result, M, C...> || Declares<A, Result, const M&, C...> || Declares<A, Result, M&, C...>;

/// `C` is the context, or nothing.
template <class A, class M, class... C>
consteval Fit fit() {
  if constexpr (requires(A& actor, M& message, C&... context) { actor.on(message, context...); }) {
    using Result = decltype(std::declval<A&>().on(std::declval<M&>(), std::declval<C&>()...));
    if constexpr (requires(A& actor, M& message, C&... context) { actor.template on<>(message, context...); }) {
      return Fit::by_template;
    } else if constexpr (DeclaresFor<A, Result, M, C&...> || DeclaresFor<A, Result, M, const C&...>) {
      return Fit::exact;
    }
    return std::is_class_v<M> ? Fit::by_conversion : Fit::none;  // A number could lose its value.
  }
  return Fit::none;
}

template <class A, class M>
inline constexpr bool has_handler = fit<A, M>() != Fit::none || fit<A, M, Context<A>>() != Fit::none;

template <class A, class M>
inline constexpr bool has_one_best_handler =
    !has_handler<A, M> || fit<A, M>() == Fit::exact || fit<A, M>() != fit<A, M, Context<A>>();

template <class A, class M>
auto call_handler(A& actor, M& message, Context<A>& context) {
  static_assert(has_handler<A, M>,
                "the actor lists a message that it has no handler for; add a public on(Message), or on(Message, "
                "dc::Context<Actor>&) with a reference to its own context");
  static_assert(has_one_best_handler<A, M>,
                "a handler with a context and one without fit this message equally well; give it one of its own");
  if constexpr (fit<A, M>() > fit<A, M, Context<A>>()) {
    return actor.on(message);
  } else if constexpr (has_handler<A, M>) {
    return actor.on(message, context);
  }
}

/// What an ask with this message gives.
template <class A, class M>
using ReplyTo = decltype(call_handler(std::declval<A&>(), std::declval<M&>(), std::declval<Context<A>&>()));

}  // namespace actor
}  // namespace dc
