// The calls that `dc::Actors` makes.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "actor/reply.hpp"
#include "actor/system.hpp"
#include "runtime/process.hpp"

namespace dc::actor {
namespace {

/// Indices have 32 bits, and one more than an index must fit too.
constexpr std::size_t most_actors = std::size_t{1} << 31U;
constexpr std::size_t most_blocks = std::size_t{1} << 29U;

void complete(FamilyOptions& options, std::size_t count, const System& system) {
  const auto require = [&](bool holds, ErrorKind kind, const std::string& problem) {
    if (!holds) throw Error(kind, fmt::format("cannot spawn '{}': {}", options.name, problem));
  };
  const auto is_taken = [&](const Family& other) { return other.options.name == options.name && !other.is_stopped; };
  for (std::size_t number = system.families.size() + 1; options.name.empty(); ++number) {
    options.name = fmt::format("family {}", number);
    if (std::ranges::any_of(system.families, is_taken)) options.name.clear();
  }
  require(std::ranges::none_of(system.families, is_taken), ErrorKind::invalid_argument,
          "the system has a family of that name; choose another");
  require(system.families.size() < most_families, ErrorKind::limit,
          fmt::format("a system can have {} families; put actors of one type in one", most_families));
  require(count <= most_actors, ErrorKind::limit,
          fmt::format("{} actors are more than the limit of {}", count, most_actors));

  if (options.mailbox == 0) options.mailbox = std::max<std::size_t>(65'536, 4 * count);
  options.mailbox = std::min(options.mailbox, SIZE_MAX / 32);
  if (options.max_mailbox == 0) options.max_mailbox = 16 * options.mailbox;
  require(options.max_mailbox >= options.mailbox, ErrorKind::invalid_argument,
          fmt::format("its max_mailbox of {} is less than its mailbox of {}", options.max_mailbox, options.mailbox));
  if (options.blocks == 0) options.blocks = std::clamp<std::size_t>(count, 1024, most_blocks);
  require(options.blocks <= most_blocks, ErrorKind::limit,
          fmt::format("{} blocks are more than the limit of {}", options.blocks, most_blocks));
  require(options.step_budget != 0, ErrorKind::invalid_argument, "its step_budget is 0; make it at least 1");
}

}  // namespace

std::shared_ptr<Family> spawn(const std::shared_ptr<System>& system, std::size_t count, FamilyOptions options,
                              std::span<const std::byte> states, const std::function<Blueprint(std::size_t)>& make) {
  const System::Between between(*system);
  system->throw_if_closed();
  complete(options, count, *system);
  // The handle would keep the system that holds it alive.
  SupervisorNode* const supervisor = SupervisorNode::of(std::exchange(options.supervisor, {}), *system);
  Blueprint blueprint = make(options.blocks);
  return {system, &system->spawn(count, std::move(options), supervisor, std::move(blueprint), states)};
}

std::uint32_t family_id(const Family& family) { return family.system.family_id(family.number); }
const std::string& family_name(const Family& family) { return family.options.name; }

void throw_bad_actor(const Family& family, std::size_t id) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("there is no actor {} in '{}', which has {}", static_cast<std::ptrdiff_t>(id),
                          family.options.name, family.count));
}

void throw_uneven_batch(std::size_t ids, std::size_t messages) {
  throw Error(ErrorKind::invalid_argument,
              fmt::format("a batch has {} ids but {} messages; give one for each, or use tell_each or ask_each", ids,
                          messages));
}

void tell(Family& family, const Batch& batch) { family.mailbox.send(batch); }
bool try_tell(Family& family, const Batch& batch) { return family.mailbox.try_send(batch); }

std::shared_ptr<Reply> ask(Family& family, const Batch& batch, std::size_t reply_bytes, Duration timeout) {
  runtime::throw_if_forked();
  auto reply = std::make_shared<Reply>(family.system.shared_from_this(), batch.ids, reply_bytes);
  const Time deadline = reply->set_timeout(timeout, family.options.name);
  family.mailbox.send(batch, reply, deadline);
  return reply;
}

Stream side_stream(const Family& family) { return family.system.side_stream(); }

void tell_on_device(Family& family, std::size_t count, Priority priority,
                    const std::function<void(const Delivery&)>& write) {
  System& system = family.system;
  family.mailbox.reserve(count, [&](std::size_t first, std::size_t part) {
    const System::Between between(system);
    const std::uint32_t queue = queue_of(family.number, priority);
    try {
      family.admit();  // The caller's earlier mail comes first.
      system.store().make_room(queue, part);
      write({system.site().stream, system.store().heap(), system.store()[queue], first, part});
      system.site().stream.wait();
    } catch (...) {
      family.mailbox.count({.dropped = part});
      throw;
    }
    system.store().extend(queue, part);
  });
}

std::uint64_t tell_later(Family& family, const Batch& batch, Duration delay, Repeat repeat) {
  if (repeat == Repeat::always && delay <= Duration::zero())
    throw Error(ErrorKind::invalid_argument, "tell_every needs a period that is more than 0");
  family.system.throw_if_closed();
  family.mailbox.throw_if_closed();
  auto send = [&family, priority = batch.priority, header = Header::of(batch.ids[0], batch.kind),
               message = std::string(static_cast<const char*>(batch.messages), batch.message_bytes)] {
    family.system.post(family, priority, header, message.data());
    return !family.is_stopped;
  };
  const std::uint64_t timer =
      family.system.timers.add(from_now(delay), std::move(send), repeat == Repeat::always ? delay : Duration::zero());
  family.system.engine.signal();
  return timer;
}

void cancel_timer(Family& family, std::uint64_t timer) {
  runtime::throw_if_forked();
  family.system.timers.cancel(timer);
}

void change_subscription(Family& family, Change change, std::uint32_t id, std::uint32_t kind,
                         std::string_view pattern) {
  runtime::throw_if_forked();
  family.system.topics.change(change, pattern, {&family, id, kind, family.blueprint.messages[kind - 1]});
}

void read_states(Family& family, std::size_t first, std::size_t count, const std::function<void(const void*)>& read) {
  const System::Between between(family.system);
  family.settle();
  const std::size_t bytes = family.blueprint.state_bytes;
  family.states.open<HostAccess::read>(first * bytes, count * bytes,
                                       [&](std::span<const std::byte> states) { read(states.data()); });
}

ActorStats stats(const Family& family) { return family.mailbox.stats(); }
Latency latency(const Family& family) { return family.mailbox.latency(); }

void set_paused(Family& family, bool paused) {
  const System::Between between(family.system);
  family.is_paused = paused;
}

StopReport stop(Family& family) {
  const System::Between between(family.system);
  return System::stop(std::array{&family}).front();
}

}  // namespace dc::actor
