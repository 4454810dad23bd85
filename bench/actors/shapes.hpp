// The shapes of traffic that each actor runtime is timed on. Those up to `banking` are from the Savina suite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace bench::actors {

enum class Shape : std::uint8_t {
  ring,       ///< One token goes from each actor to the next. With two actors it is ping-pong.
  rally,      ///< Ping-pong between two actors of different types.
  counting,   ///< Actor 0 sends all the messages to actor 1, from one handler.
  fork_join,  ///< The host sends each message by itself, to each actor in turn.
  big,        ///< Each actor pings a random other, and then another once it has the pong.
  banking,    ///< Each message is a transfer. Its account holds its other mail until the other has confirmed.
  scatter,    ///< Each actor starts a token, which goes to a random actor at each hop.
  batch,      ///< The host sends all messages at once, to random actors.
  ask,        ///< The host asks, and waits for the answer before it asks again.
};

struct Load {
  Shape shape;
  std::uint32_t actors;
  std::uint32_t count;  ///< Hops of a token, or pings of an actor; or else messages.
  std::uint32_t live;   ///< Of `ring` and `batch`: only this many of the actors get mail.
};

inline std::uint32_t mix(std::uint32_t x) {
  x = (x ^ (x >> 16U)) * 0x9e3779b1U;
  x = (x ^ (x >> 15U)) * 0x85ebca77U;
  return x ^ (x >> 16U);
}

inline std::uint32_t pick(std::uint32_t random, std::uint32_t count) {
  return static_cast<std::uint32_t>((std::uint64_t{random} * count) >> 32U);
}

/// An account pays only those above it, so that none waits in a cycle.
inline std::uint32_t payer(std::uint32_t transfer, std::uint32_t accounts) {
  return pick(mix(transfer), accounts / 10 * 8);
}
inline std::uint32_t payee(std::uint32_t transfer, std::uint32_t accounts) {
  const std::uint32_t from = payer(transfer, accounts);
  return from + 1 + pick(mix(~transfer), accounts - from - 1);
}

/// Actors that have been spawned for a load.
struct Cast {
  virtual ~Cast() = default;

  /// Sends the load, and waits until all of it has been handled.
  virtual void run() = 0;
  /// What each actor has added up so far.
  virtual std::vector<std::uint64_t> totals() = 0;

  std::vector<double> ask_seconds;  ///< Of the last run's asks.
};

/// Calls `add(actor, value)` for each message that changes a total, in an order in which they could be handled.
void play(const Load& load, const std::function<void(std::uint32_t, std::uint64_t)>& add);

/// `ask(i)` must return what actor 0 has added up once it has been given `i`.
void time_asks(const Load& load, Cast& cast, const std::function<std::uint64_t(std::uint32_t)>& ask);

enum class Scheduler : std::uint8_t { stealing, sharing };

std::unique_ptr<Cast> caf_cast(const Load& load, std::size_t threads, Scheduler scheduler);

}  // namespace bench::actors
