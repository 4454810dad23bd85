// What the devices that run on the host's own threads share. All streams of one feed a single line of jobs, since each
// job uses every thread anyway.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/workers.hpp"

namespace dc::runtime {

/// A launch as a job. Each slot of a queue has one, which is used again and again.
class LaunchJob : public Job {
 public:
  /// Copies what the launch needs out of `request`, and sets the job's units.
  void assign(const Request& request);

  /// Leaves the job without a fault.
  virtual std::optional<Fault> take_fault() = 0;

  bool lacked_threads = false;  ///< Some groups of a cooperative launch did not run.

 protected:
  /// `block` is the job's own copy of the arguments.
  virtual void plan(const Request& request, std::byte* block) = 0;

  const abi::KernelImage* image{};
  abi::Launch launch{};  ///< Complete, with `roots` and `arguments`, but for `print`.

 private:
  AlignedBytes block_;
  std::vector<void*> roots_;
};

class HostBackend : public Backend {
 public:
  /// It runs on `info.compute_units` threads.
  explicit HostBackend(const DeviceInfo& info) : Backend(info), workers_(info.compute_units) {}

  std::unique_ptr<Queue> create_queue() final;
  [[nodiscard]] virtual std::shared_ptr<LaunchJob> create_job() const = 0;
  /// `Workers::submit` needs the runtime's lock.
  [[nodiscard]] Workers& workers() { return workers_; }

 private:
  Workers workers_;
};

/// Puts a job on a queue that a `HostBackend` made.
Progress submit(Queue& queue, const std::shared_ptr<Job>& job);

/// The limits and capabilities that they all have.
DeviceInfo host_device_info();

}  // namespace dc::runtime
