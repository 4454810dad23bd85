// What the templates of feeds call. Here a value is only bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "dotcompute/buffer.hpp"
#include "dotcompute/feed/options.hpp"

namespace dc::actor {
class InboxState;
}

namespace dc::feed {

class State;

/// Gives a value's own time.
using TimeOf = std::function<Timespan(const std::byte* value)>;
using Subscriber = std::function<void(const Buffer<std::byte>& values, const BatchInfo& batch)>;

/// Runs a feed's thread, and closes the feed when it goes.
class Owner {
 public:
  Owner(std::size_t value_bytes, FeedOptions options, TimeOf time_of);
  Owner(Owner&& other) noexcept = default;
  Owner& operator=(Owner other) noexcept;
  ~Owner();

  /// Throws if this has been moved from.
  [[nodiscard]] const std::shared_ptr<State>& state() const;

 private:
  std::shared_ptr<State> state_;
};

void push(State& feed, std::span<const std::byte> values);
void flush(State& feed);
void close(State& feed);
FeedStats stats(State& feed);

std::uint64_t subscribe(State& feed, Subscriber subscriber);
void unsubscribe(State& feed, std::uint64_t id);

/// The feed drains the inbox until it closes.
void connect(State& feed, std::shared_ptr<actor::InboxState> inbox);

}  // namespace dc::feed
