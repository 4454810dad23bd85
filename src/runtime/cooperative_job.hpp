#pragma once

#include "runtime/host_backend.hpp"

namespace dc::runtime {

/// Runs each group of a launch on a thread of its own, so that they can wait for each other. Workers cannot promise
/// that: they take units from one another, and may be asleep.
class CooperativeJob final : public Job {
 public:
  /// Each of the launch's units is one group.
  explicit CooperativeJob(LaunchJob& launch) : launch_(launch) {}

  void run(std::uint64_t begin, std::uint64_t end) noexcept override;

 private:
  LaunchJob& launch_;
};

}  // namespace dc::runtime
