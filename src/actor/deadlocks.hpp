#pragma once

#include <deque>

#include "actor/family.hpp"

namespace dc::actor {

/// Finds each cycle of actors that hold their mail for one another's replies, and fails one of its asks.
void break_deadlocks(std::deque<Family>& families);

}  // namespace dc::actor
