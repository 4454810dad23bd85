#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "dotcompute/actor/dead_letter.hpp"
#include "dotcompute/timespan.hpp"

namespace dc {

namespace actor {
struct SupervisorNode;
}

enum class Directive : std::uint8_t {
  resume,    ///< Go on with the state as it was.
  restart,   ///< Go on with the state that it was spawned with. Its blocks are given back, and its mail stays.
  stop,      ///< Its mail becomes dead letters from now on.
  escalate,  ///< Let the parent decide, with this supervisor as the child that failed. Without one, stop.
};

enum class Strategy : std::uint8_t {
  one_for_one,  ///< A directive is for the child that failed: one actor, or all below a supervisor.
  all_for_one,  ///< It is for every family and supervisor below this one.
};

/// A handle from `ActorSystem::supervisor`. A default one stands for none.
class Supervisor {
 public:
  Supervisor() = default;

  explicit operator bool() const { return node_ != nullptr; }

  /// How many times it has restarted a child.
  [[nodiscard]] std::uint64_t restarts() const;

 private:
  friend struct actor::SupervisorNode;

  std::shared_ptr<actor::SupervisorNode> node_;
};

struct SupervisorOptions {
  Supervisor parent{};
  Directive directive = Directive::restart;
  /// If set, it chooses instead of `directive`. The system stands still meanwhile, so it must not wait for it.
  std::function<Directive(const DeadLetter&)> decide{};
  Strategy strategy = Strategy::one_for_one;

  /// A restart past this many within `window` escalates. With `one_for_one` they are counted for each child.
  std::size_t max_restarts = 10;
  Timespan window = std::chrono::minutes(1);

  /// A message that fails is first tried again this many times, while its actor's other mail is held. Each wait is
  /// twice the one before.
  std::size_t retries = 0;
  Timespan backoff = std::chrono::milliseconds(1);
  Timespan max_backoff = std::chrono::seconds(1);
};

}  // namespace dc
