#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace bench {

/// One way to run a problem. Several with one name, such as ISPC's targets, count as their quickest.
struct Contender {
  std::string name;
  std::string variant;
  bool fast_math = false;
  /// Runs the kernel `count` times, and waits for the last.
  std::function<void(int count)> run;
  /// Leaves the results in the problem's arrays, if `run` does not.
  std::function<void()> fetch{};
  /// Takes the results' starting values from the problem's arrays, if `run` works in a copy.
  std::function<void()> load{};
  bool has_results = true;
  double seconds = std::numeric_limits<double>::infinity();
};

double seconds_of(const std::function<void()>& work);

/// Times each contender at its best. They take turns, so that a noisy moment does not fall on one alone. Each first
/// runs once untimed, between `before` and `after`.
void race(std::vector<Contender>& contenders, const std::function<void(const Contender&)>& before = {},
          const std::function<void(const Contender&)>& after = {});

}  // namespace bench
