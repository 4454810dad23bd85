#include "race.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "peers/peers.hpp"

namespace bench {
namespace {

constexpr int rounds = 4;
constexpr double turn_seconds = 0.015;
/// Short kernels are timed in batches of about this long.
constexpr double batch_seconds = 0.001;
/// A contender that takes longer than this is far behind, and one timing is enough.
constexpr double slow_seconds = 0.15;
/// A variant that is this far behind another of its name drops out.
constexpr double hopeless_ratio = 1.25;

/// Lets the last contender's threads stop spinning.
void let_cores_settle() {
  stop_openmp_threads();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void take_turn(Contender& contender) {
  let_cores_settle();
  for (double spent = 0; spent < turn_seconds;) {
    const int count = static_cast<int>(std::clamp(batch_seconds / contender.seconds, 1.0, 10'000.0));
    const double seconds = seconds_of([&] { contender.run(count); });
    contender.seconds = std::min(contender.seconds, seconds / count);
    spent += seconds;
  }
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void race(std::vector<Contender>& contenders, const std::function<void(const Contender&)>& before,
          const std::function<void(const Contender&)>& after) {
  for (const Contender& contender : contenders) {
    if (before) before(contender);
    contender.run(1);
    if (after) after(contender);
  }
  for (int round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) {
      const auto beats = [&](const Contender& other) {
        return other.name == contender.name && other.fast_math == contender.fast_math &&
               other.seconds * hopeless_ratio < contender.seconds;
      };
      const bool settled = round >= 1 && contender.seconds > slow_seconds;
      if (!settled && (round < 2 || std::ranges::none_of(contenders, beats))) take_turn(contender);
    }
  }
}

}  // namespace bench
