#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/host_backend.hpp"

namespace dc::cpu {

/// Runs a kernel's machine code on boxes of its extent. A unit is a stretch of one row, or a whole row where there are
/// plenty, and a run of units becomes as few boxes as it can.
class KernelJob final : public runtime::LaunchJob {
 public:
  KernelJob(abi::Isa isa, std::size_t threads) : isa_(isa), threads_(threads) {}

  void run(std::uint64_t begin, std::uint64_t end) noexcept override;
  std::optional<runtime::Fault> take_fault() override;

 private:
  enum class State : std::uint8_t { fine, faulted, out_of_memory };

  void plan(const runtime::Request& request, std::byte* block) override;
  /// The largest box that starts at unit `begin` and stops short of unit `end`. Advances `begin` past it.
  abi::Box next_box(std::uint64_t& begin, std::uint64_t end) const;
  /// Returns whether this is the launch's first failure.
  bool fail(State state);

  abi::Isa isa_;
  std::size_t threads_;

  const abi::CpuCode* code_ = nullptr;
  bool may_be_fast_ = false;
  bool all_fast_ = false;  ///< The guard holds for the whole launch, and so for each box.
  std::size_t scratch_bytes_ = 0;
  std::uint64_t unit_width_ = 0;
  std::uint64_t units_per_row_ = 0;

  std::atomic<State> state_{State::fine};
  abi::Fault fault_{};
};

}  // namespace dc::cpu
