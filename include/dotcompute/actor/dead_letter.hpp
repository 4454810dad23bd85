#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "dotcompute/detail/actor/traits.hpp"

namespace dc {

namespace actor {
[[noreturn]] void throw_other_message(const MessageType& held, const MessageType& wanted);
}

/// A message whose handler failed, or that could not be delivered.
struct DeadLetter {
  std::string family;  ///< Empty for an inbox.
  std::size_t actor = 0;
  std::string reason;
  std::string file;  ///< Where the handler failed, if it did and that is known.
  std::uint64_t line = 0;
  std::chrono::system_clock::time_point time;

  template <class M>
  [[nodiscard]] bool holds() const {
    return type == actor::message_type<M>;
  }

  /// Throws `dc::Error` if it is of another type.
  template <class M>
  [[nodiscard]] M message() const {
    if (!holds<M>()) actor::throw_other_message(type, actor::message_type<M>);
    return actor::from_bytes<M>(bytes.data());
  }

  actor::MessageType type{};
  std::string bytes;
};

}  // namespace dc
