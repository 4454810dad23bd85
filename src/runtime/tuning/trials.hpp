// Timing launches without touching the user's data.
#pragma once

#include <functional>

#include "dotcompute/detail/counted.hpp"
#include "dotcompute/tuning.hpp"
#include "runtime/storage.hpp"

namespace dc::runtime {

/// Stands in for the buffers that some launches write. Those that they only read need no copy.
class Copies {
 public:
  /// Throws any fault that those buffers come from, as a read would.
  explicit Copies(std::span<const Access> accesses);

  /// The copy, or else the storage itself.
  [[nodiscard]] detail::Storage* of(detail::Storage* storage) const;
  /// Whether a run changes what the next one would read.
  [[nodiscard]] bool wears() const { return !updated_.empty(); }
  /// Undoes that, and brings the bytes to the timeline's device.
  void refresh(Timeline& timeline) const;
  /// Makes the bytes that are only written zeros.
  void clear() const;
  /// A hash of all that is written.
  [[nodiscard]] std::uint64_t digest() const;

 private:
  void copy(const Access& access) const;

  std::map<detail::Storage*, detail::Counted<detail::Storage>> copies_;
  std::vector<Access> updated_;
  std::vector<detail::Region> written_;  ///< In the copies.
};

/// Times ways of doing some work, on one timeline.
class Trials {
 public:
  /// Makes one run. It works on the copies.
  using Run = std::function<void()>;

  Trials(Timeline& timeline, const Copies& copies) : timeline_(timeline), copies_(copies) {}

  /// Runs it once on the copies as they are. Returns the seconds that it took, or throws its fault.
  double watch(const Run& run) const;  // NOLINT(modernize-use-nodiscard)
  /// The same on fresh copies.
  void try_out(const Run& run) const;
  /// The least seconds a run of each. They take turns, so that a noisy moment does not fall on one alone.
  [[nodiscard]] std::vector<double> race(std::span<const Run> runs) const;

 private:
  [[nodiscard]] double time(const Run& run, std::size_t count) const;

  Timeline& timeline_;
  const Copies& copies_;
};

/// Runs `attempt`, and returns false with the reason in `candidate` if it throws an error that is the candidate's own.
bool passes(Tuning::Candidate& candidate, const std::function<void()>& attempt);

}  // namespace dc::runtime
