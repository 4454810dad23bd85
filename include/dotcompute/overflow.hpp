#pragma once

#include <cstdint>

namespace dc {

/// What a sender does when a family's mailbox or a feed's queue is full.
enum class Overflow : std::uint8_t {
  block,        ///< Waits, and throws after a timeout.
  drop_oldest,  ///< The oldest makes way; in a mailbox, the oldest of the lowest priority.
  drop_newest,
  expand,  ///< A mailbox doubles, up to `max_mailbox`; then it blocks. Not for feeds.
};

}  // namespace dc
