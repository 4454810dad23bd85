#pragma once

#include "ir/ir.hpp"

namespace dc::passes {

/// Writes `barrier_arrive` and `barrier_sync` with group memory and whole barriers, and so defines them.
///
/// Each call is one arrival at the barrier with its id. Each run of `count` arrivals completes it once, and a
/// `barrier_sync` waits until the run that it is in is complete. What those items wrote before they arrived is then
/// visible to it. Any other group op waits for all items that are still running, those at a named barrier too. If
/// items wait and none can go on, those at a named barrier fault.
///
/// In a kernel that has subgroup ops, a subgroup must stay together, so it faults unless it calls as a whole.
ir::Function lower_named_barriers(const ir::Function& fn);

/// Whether a GPU's own named barriers can run the kernel after `converge`. They wait for ever for an item that has
/// ended, so each call must have waived its checks and nothing may fault. In a kernel with group ops, the whole group
/// walks together through each construct that holds a meeting, so none may lie around or between named barriers.
bool suits_hardware_barriers(const ir::Function& fn);

/// The text of the fault of a barrier that cannot complete.
std::string deadlock_reason(std::uint32_t id, std::uint32_t items);

}  // namespace dc::passes
