#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "actor/holds.hpp"
#include "actor/letters.hpp"
#include "actor/time.hpp"
#include "dotcompute/actor/supervisor.hpp"

namespace dc::actor {

class System;
struct Family;

/// The times of a child's recent restarts, oldest first.
using Restarts = std::vector<Time>;

/// It is used only in its system's steps, or between them.
struct SupervisorNode {
  /// Throws if the options are not valid.
  static Supervisor create(const std::shared_ptr<System>& system, SupervisorOptions options);
  /// Null for none. Throws if it is from another system.
  static SupervisorNode* of(const Supervisor& supervisor, const System& system);

  const System* system = nullptr;
  SupervisorOptions options{};  ///< But for `parent`.
  SupervisorNode* parent = nullptr;
  std::vector<SupervisorNode*> children{};
  std::vector<Family*> families{};
  Restarts own_restarts{};  ///< By its parent.
  Restarts all_restarts{};  ///< Of all its children at once.
  std::atomic<std::uint64_t> restart_count{0};
};

/// Has the message tried again later, unless the family's supervisor has run out of retries.
bool retry(Family& family, Holds::Held& held, Mail mail);

/// Lets the family's supervisors decide about an actor whose message has failed for good.
void supervise(Family& family, const Letter& letter);

}  // namespace dc::actor
