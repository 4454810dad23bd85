// The reference semantics of the IR. Every backend is held to it.
#pragma once

#include "ir/ir.hpp"

namespace dc::ir {

/// Runs a box of a kernel's launch on the calling thread, and returns the first fault, or one whose `site` is 0.
/// `subgroup_size` is a power of two up to 64. It runs no PTX, and named barriers must have been lowered.
///
/// What no correct compiler would let happen throws `std::logic_error`: an access that is out of range or misaligned
/// although no check caught it, a `no_wrap` op that wraps, and, in a kernel with phases, a barrier that an item misses.
abi::Fault interpret(const Function& kernel, const abi::Launch& launch, const abi::Box& box,
                     std::uint32_t subgroup_size = 1);

/// Runs a helper that returns a value. Only a guard needs `launch` and `box`.
std::uint64_t interpret_helper(const Function& helper, std::span<const std::uint64_t> arguments,
                               const abi::Launch& launch = {}, const abi::Box& box = {});

}  // namespace dc::ir
