// The compiled half of the actor classes, which knows bytes but no types. Any thread may call these.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dotcompute/actor/options.hpp"
#include "dotcompute/actor/telemetry.hpp"
#include "dotcompute/detail/actor/kernels.hpp"
#include "dotcompute/stream.hpp"

namespace dc::actor {

class System;
struct Family;
class Reply;
class InboxState;

/// All that the runtime needs of an actor's type.
struct Blueprint {
  std::shared_ptr<Memory> arguments;  ///< The start of an `Arguments`.
  detail::Region states;
  Kernels kernels;
  std::span<const MessageType> messages;
  std::uint32_t slot_words;
  std::uint32_t ask_failed_kind;  ///< 0 if the actor does not list it.
  std::size_t state_bytes;
  std::size_t shared_offset;
  bool rents_blocks;
};

/// `make` gives the blueprint of a family with this many blocks. `states` has one for all, or one for each.
std::shared_ptr<Family> spawn(const std::shared_ptr<System>& system, std::size_t count, FamilyOptions options,
                              std::span<const std::byte> states,
                              const std::function<Blueprint(std::size_t blocks)>& make);

std::uint32_t family_id(const Family& family);
const std::string& family_name(const Family& family);
[[noreturn]] void throw_bad_actor(const Family& family, std::size_t id);
[[noreturn]] void throw_uneven_batch(std::size_t ids, std::size_t messages);

/// Messages of one kind, for actors that exist.
struct Batch {
  std::span<const std::uint32_t> ids;
  std::uint32_t kind;
  const void* messages;
  std::size_t message_bytes;
  std::size_t stride_bytes;  ///< 0 sends one message to all.
  Priority priority;
};

void tell(Family& family, const Batch& batch);
bool try_tell(Family& family, const Batch& batch);
std::shared_ptr<Reply> ask(Family& family, const Batch& batch, std::size_t reply_bytes,
                           std::chrono::nanoseconds timeout);

/// Where a kernel is to write some messages of a batch: the slots of `queue` from its tail on.
struct Delivery {
  Stream stream;
  Buffer<Word> heap;
  Queue queue;
  std::size_t first;
  std::size_t count;
};

/// Calls `write` as room appears, until all `count` are sent.
void tell_on_device(Family& family, std::size_t count, Priority priority,
                    const std::function<void(const Delivery&)>& write);
Stream side_stream(const Family& family);

enum class Repeat : std::uint8_t { once, always };
/// Returns what `cancel_timer` takes.
std::uint64_t tell_later(Family& family, const Batch& batch, std::chrono::nanoseconds delay, Repeat repeat);
void cancel_timer(Family& family, std::uint64_t timer);

enum class Change : std::uint8_t { subscribe, unsubscribe };
void change_subscription(Family& family, Change change, std::uint32_t id, std::uint32_t kind, std::string_view pattern);
std::size_t publish(System& system, std::string_view topic, const MessageType& type, const void* message,
                    Priority priority);

/// Calls `read` with `count` states from `first` on, between two turns.
void read_states(Family& family, std::size_t first, std::size_t count, const std::function<void(const void*)>& read);
ActorStats stats(const Family& family);
Latency latency(const Family& family);
void set_paused(Family& family, bool paused);
StopReport stop(Family& family);

bool wait(Reply& reply, std::chrono::nanoseconds timeout);
/// Waits. Throws the reply's error, or gives the bytes of each answer in the order of the batch.
const std::byte* answers(Reply& reply);
std::size_t answer_count(const Reply& reply);
/// Has the system's callback thread call `then`; or returns false if the reply is there already.
bool call_when_ready(Reply& reply, std::function<void()> then);

std::shared_ptr<InboxState> open_inbox(const std::shared_ptr<System>& system, const MessageType& type);
Address<void> address_of(const InboxState& inbox);
std::size_t size_of(const InboxState& inbox);
/// Waits for a message, and then calls `take` with up to `most` of them. Returns false if none came in time.
bool receive(InboxState& inbox, std::size_t most, std::chrono::nanoseconds timeout,
             const std::function<void(const std::byte*, std::size_t count)>& take);
void change_subscription(InboxState& inbox, Change change, std::string_view pattern);

template <class T>
std::vector<T> vector_from_bytes(const std::byte* bytes, std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(from_bytes<T>(bytes + (i * message_type<T>.size_bytes)));
  return values;
}

}  // namespace dc::actor
