#include "runtime/cooperative_job.hpp"

#include <barrier>
#include <system_error>
#include <thread>
#include <vector>

#include "dotcompute/detail/builtins.hpp"

namespace dc::runtime {
namespace {

thread_local std::barrier<>* groups = nullptr;

}  // namespace

void CooperativeJob::run(std::uint64_t /*begin*/, std::uint64_t /*end*/) noexcept {
  std::barrier<> barrier(static_cast<std::ptrdiff_t>(launch_.units));
  const auto run_group = [&](std::uint64_t group) {
    groups = &barrier;
    launch_.run(group, group + 1);
    groups = nullptr;
    barrier.arrive_and_drop();
  };
  std::vector<std::jthread> threads;
  for (std::uint64_t group = 1; group < launch_.units; ++group) {
    try {
      threads.emplace_back(run_group, group);  // It inherits this thread's floating-point mode.
    } catch (const std::system_error&) {
      launch_.lacked_threads = true;
      barrier.arrive_and_drop();
    }
  }
  run_group(0);
}

}  // namespace dc::runtime

extern "C" void dc_meet_groups() noexcept {
  if (dc::runtime::groups != nullptr) dc::runtime::groups->arrive_and_wait();
}
