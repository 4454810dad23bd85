// Lets actors push to a feed.
#pragma once

#include "dotcompute/actor.hpp"  // IWYU pragma: export
#include "dotcompute/feed.hpp"   // IWYU pragma: export

namespace dc {

/// The address of a new inbox, whose messages the feed takes as pushes that have no timeout. `flush` and `close` cover
/// all that it has received, so drain the system first. Once the feed is closed, messages to it become dead letters.
template <class T>
Address<Inbox<T>> connect(const ActorSystem& system, const Feed<T>& target) {
  const Inbox<T> inbox(system);
  feed::connect(target.state(), inbox.state_);
  return inbox.address();
}

}  // namespace dc
