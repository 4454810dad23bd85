// The plain values that actors are declared with, and that their states and messages can hold.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dc {

/// `using Messages = dc::Messages<...>` lists what an actor handles. Each type needs an `on`.
template <class... Message>
struct Messages {};

/// `using Blocks = dc::Blocks<...>` lists what an actor may rent from its family's pool.
template <class... Type>
struct Blocks {};

/// A family handles higher priorities first, but a waiting one gets a turn for each 64 messages that pass it.
enum class Priority : std::uint8_t { urgent, high, normal, low };

template <class Message>
class Inbox;

/// Names an actor of type `Receiver`, or a `dc::Inbox`. A handler that sends to a default one fails.
template <class Receiver>
struct Address {
  std::uint32_t index = 0;
  std::uint32_t family = 0;

  explicit operator bool() const { return family != 0; }
  friend bool operator==(const Address&, const Address&) = default;
};

/// A `T` in a family's pool. Only the actor that rented it can use it, and only until it gives it back.
template <class T>
struct Block {
  std::uint32_t index = 0;
  std::uint32_t generation = 0;
  std::uint32_t family = 0;

  explicit operator bool() const { return generation != 0; }
  friend bool operator==(const Block&, const Block&) = default;
};

/// An actor that lists this gets it in place of the reply to an ask that will never be answered.
struct AskFailed {
  enum class Cause : std::uint32_t {  // NOLINT(performance-enum-size): a message has no padding.
    failed,                           ///< The other actor's handler did.
    dropped,                          ///< By flow control or the memory cap.
    stopped,
    deadlock,
  };

  std::uint32_t asked = 0;  ///< The other actor's index.
  Cause cause = Cause::failed;
};

}  // namespace dc
