#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace dc {

/// What tuning tried for one kernel, or for one of the user's parameters.
struct Tuning {
  struct Candidate {
    std::string name;       ///< Such as "default" or "lanes 32, unroll 2".
    double seconds = 0;     ///< For one run; 0 if it was skipped, or not timed because the result was known.
    std::string skipped{};  ///< The reason, if it was.
  };

  std::string name;
  std::vector<Candidate> candidates{};
  std::size_t best = 0;    ///< An index into `candidates`.
  bool was_known = false;  ///< An earlier result was taken, and nothing ran.
};

template <class T>
struct Tuned {
  T best;
  Tuning report;
};

}  // namespace dc
