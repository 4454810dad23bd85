// The members of `dc::ActorSystem`.
#include <fmt/core.h>

#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "actor/system.hpp"
#include "dotcompute/actor/system.hpp"
#include "runtime/process.hpp"

namespace dc {
namespace {

using actor::System;

struct LiveSystems {
  std::mutex mutex;
  std::set<std::shared_ptr<System>> all;
};

/// A system that is a global outlives the drivers, so its thread must have left them before that.
void halt_systems_on_drivers() {
  if (runtime::forked()) return;
  auto& live = runtime::immortal<LiveSystems>();
  const std::lock_guard lock(live.mutex);
  for (const std::shared_ptr<System>& system : live.all) {
    if (system->needs_driver())
      system->halt({ErrorKind::stopped, "the actor system has stopped, since the program is exiting"});
  }
}

void destroy(const std::shared_ptr<System>& system) noexcept {
  if (!system) return;
  // A forked child has none of the threads, and `LiveSystems` keeps it from destroying them.
  if (runtime::forked()) return;
  auto& live = runtime::immortal<LiveSystems>();
  {
    const std::lock_guard lock(live.mutex);
    live.all.erase(system);
  }
  system->shut_down();
}

System& usable(const std::shared_ptr<System>& system) {
  runtime::throw_if_forked();
  if (!system) throw Error(ErrorKind::stopped, "this actor system has been moved from");
  return *system;
}

}  // namespace

ActorSystem::ActorSystem(const Device& device, const SystemOptions& options)
    : system_(std::make_shared<System>(device, options)) {
  runtime::throw_if_forked();
  runtime::before_exit = halt_systems_on_drivers;
  auto& live = runtime::immortal<LiveSystems>();
  const std::lock_guard lock(live.mutex);
  live.all.insert(system_);
}

ActorSystem::ActorSystem(ActorSystem&& other) noexcept = default;

ActorSystem& ActorSystem::operator=(ActorSystem&& other) noexcept {
  destroy(std::exchange(system_, std::exchange(other.system_, nullptr)));
  return *this;
}

ActorSystem::~ActorSystem() { destroy(system_); }

const std::shared_ptr<System>& ActorSystem::system() const { return usable(system_), system_; }

Supervisor ActorSystem::supervisor(SupervisorOptions options) {
  return actor::SupervisorNode::create(system(), std::move(options));
}

void ActorSystem::drain() const { system()->drain(forever); }
bool ActorSystem::drain(Timespan timeout) const { return system()->drain(timeout); }

std::vector<DeadLetter> ActorSystem::dead_letters() const { return system()->letters.read(actor::Letters::Then::keep); }
std::vector<DeadLetter> ActorSystem::take_dead_letters() const {
  return system()->letters.read(actor::Letters::Then::remove);
}
std::uint64_t ActorSystem::dead_letter_count() const { return system()->letters.count(); }

void ActorSystem::pause() const {
  const System::Between between(*system());
  system_->is_paused = true;
}

void ActorSystem::resume() const {
  const System::Between between(*system());
  system_->is_paused = false;
}

std::vector<StopReport> ActorSystem::stop() const {
  const System::Between between(*system());
  system_->refuse_more({ErrorKind::stopped, "the actor system has been stopped"});
  std::vector<actor::Family*> all;
  for (actor::Family& family : system_->families) all.push_back(&family);
  return System::stop(all);
}

std::size_t actor::publish(System& system, std::string_view topic, const MessageType& type, const void* message,
                           Priority priority) {
  if (const char* problem = is_pattern(topic) ? "only a subscription can have '*' or '#'" : topic_problem(topic))
    throw_bad_topic(topic, problem);
  system.throw_if_closed();
  const std::vector<Subscriber> subscribers = system.topics.match(topic, type);
  std::size_t reached = 0;
  std::optional<Error> first_error;
  std::vector<std::uint32_t> ids;
  const auto send = [&](const Subscriber& to) {
    if (to.family != nullptr) {
      if (to.family->mailbox.is_closed()) return;
      to.family->mailbox.send({ids, to.kind, message, type.size_bytes, 0, priority});
    } else if (const std::shared_ptr<InboxState> inbox = system.inboxes.find(to.index)) {
      if (!system.has_room(type.size_bytes))
        throw Error(ErrorKind::out_of_memory, "the system's mail has reached its memory cap; read its inboxes");
      inbox->push(message);
      system.engine.announce();
    }
    reached += ids.size();
  };
  for (auto to = subscribers.begin(); to != subscribers.end(); ++to) {
    ids.push_back(to->index);
    if (to->family != nullptr && to + 1 != subscribers.end() && to[1].family == to->family) continue;
    try {
      send(*to);
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
    ids.clear();
  }
  if (!first_error) return reached;
  throw Error(first_error->kind(), fmt::format("a message on '{}' reached the {} subscribers that had room, of {}: {}",
                                               topic, reached, subscribers.size(), first_error->what()));
}

}  // namespace dc
