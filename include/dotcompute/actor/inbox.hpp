#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "dotcompute/actor/system.hpp"
#include "dotcompute/detail/actor/host.hpp"

namespace dc {

template <class T>
class Feed;

/// A stream of `M` from actors to the host. Copies refer to the same one; once they are all gone, what is sent to it
/// becomes dead letters.
template <class M>
class Inbox {
 public:
  explicit Inbox(const ActorSystem& system) : state_(actor::open_inbox(system.system(), actor::message_type<M>)) {}

  [[nodiscard]] Address<Inbox> address() const {
    const Address<void> own = actor::address_of(*state_);
    return {own.index, own.family};
  }

  [[nodiscard]] std::size_t size() const { return actor::size_of(*state_); }

  /// Waits for the next message. Throws `dc::Error` if there is none and the system has stopped.
  [[nodiscard]] M receive() const { return *receive(forever); }
  /// Empty if none came in time.
  [[nodiscard]] std::optional<M> receive(Timespan timeout) const {
    std::optional<M> message;
    actor::receive(*state_, 1, timeout,
                   [&](const std::byte* bytes, std::size_t) { message.emplace(actor::from_bytes<M>(bytes)); });
    return message;
  }
  [[nodiscard]] std::optional<M> try_receive() const { return receive({}); }

  /// All that is there now, which may be nothing.
  [[nodiscard]] std::vector<M> take_all() const {
    std::vector<M> messages;
    actor::receive(*state_, SIZE_MAX, {}, [&](const std::byte* bytes, std::size_t count) {
      messages = actor::vector_from_bytes<M>(bytes, count);
    });
    return messages;
  }

  /// Also receives each `M` that is published on a topic that matches.
  void subscribe(std::string_view pattern) const {
    static_assert(detail::has_plugin<M>,
                  "a handler knows a type by the name that DotCompute's compiler gives it, so subscribe an inbox in a "
                  "file that dotcompute-c++ builds");
    actor::change_subscription(*state_, actor::Change::subscribe, pattern);
  }
  void unsubscribe(std::string_view pattern) const {
    actor::change_subscription(*state_, actor::Change::unsubscribe, pattern);
  }

 private:
  template <class T>
  friend Address<Inbox<T>> connect(const ActorSystem& system, const Feed<T>& target);

  std::shared_ptr<actor::InboxState> state_;
};

}  // namespace dc
