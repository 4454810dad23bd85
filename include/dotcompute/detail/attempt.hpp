// Runs a part of a kernel so that a fault in it is a value, and the item goes on.
#pragma once

#include <cstdint>

#include "dotcompute/detail/builtins.hpp"

namespace dc::detail {

/// What an attempt caught, as in `abi::Fault`. In host code, `site` is the address of an `abi::Site`.
struct Caught {
  std::uint64_t site = 0;
  std::uint64_t index = 0;
  std::uint64_t extent = 0;

  /// The `extent` of a fault that is for the budget.
  static constexpr std::uint64_t out_of_steps = UINT64_MAX;
};

Caught attempt_on_host(void (*call)(const void*), const void* body);

/// Runs `body()` and then `done(steps taken)`; or, once `body` faults, `failed(Caught)`. Each turn of a loop is a step,
/// and it is a fault to take more than `budget`. Host code counts none. Attempts do not nest, and hold no barrier.
///
/// As after `longjmp`, a variable that `body` changed has an unspecified value in `failed` unless it is volatile. So
/// has memory that `body` wrote twice, unless with atomics.
template <class Body, class Done, class Failed>
void attempt(std::uint64_t budget, const Body& body, const Done& done, const Failed& failed) {
  if (!dc_on_device()) {
    const Caught caught = attempt_on_host([](const void* run) { (*static_cast<const Body*>(run))(); }, &body);
    caught.site == 0 ? done(std::uint64_t{0}) : failed(caught);
  } else if (dc_attempt(budget)) {
    body();
    done(budget - dc_attempt_end());
  } else {
    failed(Caught{dc_caught(0), dc_caught(1), dc_caught(2)});
  }
}

}  // namespace dc::detail
