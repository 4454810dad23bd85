#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dotcompute/actor/messages.hpp"
#include "dotcompute/actor/supervisor.hpp"
#include "dotcompute/overflow.hpp"

namespace dc {

/// When a family's actors run at the same time.
enum class Parallel : std::uint8_t { when_faster, never, always };

struct FamilyOptions {
  std::string name{};  ///< No other running family of the system may have it.

  /// The messages that the whole family may have queued. 0 is 65,536, or four for each actor if that is more.
  std::size_t mailbox = 0;
  Overflow overflow = Overflow::block;  ///< For the host's sends. A handler's always goes through.
  std::size_t max_mailbox = 0;          ///< 0 is sixteen times `mailbox`.
  Timespan send_timeout = std::chrono::seconds(60);

  /// Without one, a failed message becomes a dead letter and its actor goes on.
  Supervisor supervisor{};
  /// The turns that one handler's loops may take in all.
  std::uint64_t step_budget = 100'000'000;

  /// The size of the pool, if the actor lists `Blocks`. 0 is 1,024, or one for each actor if that is more.
  std::size_t blocks = 0;

  Parallel parallel = Parallel::when_faster;

  /// One in this many of the host's messages is timed; 0 for none.
  std::size_t sample_every = 256;
  /// The upper bounds of `Latency::buckets`, rising. Empty is the powers of ten from 1 us to 1 s.
  std::vector<std::chrono::nanoseconds> latency_buckets{};
};

struct AskOptions {
  /// The future fails if there is no answer by then. The message is handled all the same.
  Timespan timeout = forever;
  Priority priority = Priority::normal;
};

struct SystemOptions {
  /// For mail of all kinds. 0 is 1 GiB; on a GPU an eighth of its memory, if that is more; on `sim` 256 MiB.
  std::size_t memory_cap_bytes = 0;
  /// How many of the newest are kept.
  std::size_t dead_letters = 65'536;
  /// Whether the loop stays on the device between messages. By default it does on a GPU with
  /// `Capabilities::resident_kernels`. On `sim`, true runs that loop on host threads.
  std::optional<bool> resident{};
};

}  // namespace dc
