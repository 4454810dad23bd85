#include "runtime/host_backend.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "runtime/cooperative_job.hpp"

namespace dc::runtime {
namespace {

class ZeroJob final : public Job {
 public:
  ZeroJob(std::byte* data, std::size_t size_bytes) : data_(data), size_bytes_(size_bytes) {
    units = divide_up(size_bytes, unit_bytes);
    tiny = units <= 2;
  }

  void run(std::uint64_t begin, std::uint64_t end) noexcept override {
    std::memset(data_ + (begin * unit_bytes), 0, std::min(end * unit_bytes, size_bytes_) - (begin * unit_bytes));
  }

 private:
  static constexpr std::size_t unit_bytes = std::size_t{64} << 10U;

  std::byte* data_;
  std::size_t size_bytes_;
};

struct ClockJob final : Job {
  ClockJob() { tiny = true; }
  void run(std::uint64_t /*begin*/, std::uint64_t /*end*/) noexcept override {
    time = std::chrono::steady_clock::now();
  }

  std::chrono::steady_clock::time_point time;
};

class HostMarker final : public Marker {
 public:
  HostMarker(Workers& workers, Timing timing) : workers_(workers) {
    if (timing == Timing::on) {
      clock_ = std::make_shared<ClockJob>();
      deferred_ = workers.submit(clock_) == Progress::deferred;
    }
    count_ = workers.submitted();
  }

  bool done() override {
    if (deferred_) wait();  // No other thread would run it.
    return workers_.done(count_);
  }
  void wait() override { workers_.wait(count_); }

  double seconds_since(Marker& start) override {
    return std::chrono::duration<double>(clock_->time - static_cast<HostMarker&>(start).clock_->time).count();
  }

 private:
  Workers& workers_;
  std::shared_ptr<ClockJob> clock_;
  bool deferred_ = false;
  std::uint64_t count_ = 0;
};

std::byte* address(MemoryRange range) { return static_cast<std::byte*>(range.memory) + range.offset_bytes; }

class HostQueue final : public Queue {
 public:
  HostQueue(const HostBackend& backend, Workers& workers) : backend_(backend), workers_(workers) {}

  Progress launch(const Request& request) override {
    while (jobs_.size() <= request.slot) jobs_.push_back(backend_.create_job());
    job(request.slot).assign(request);
    const bool together = (request.image->flags & abi::cooperative) != 0 && job(request.slot).units > 1;
    return submit(together ? std::make_shared<CooperativeJob>(job(request.slot)) : jobs_[request.slot]);
  }

  Progress zero(MemoryRange target) override {
    return submit(std::make_shared<ZeroJob>(address(target), target.size_bytes));
  }

  void upload(MemoryRange target, const std::byte* source) override {
    finish();
    std::memcpy(address(target), source, target.size_bytes);
  }

  void download(std::byte* target, MemoryRange source) override {
    finish();
    std::memcpy(target, address(source), source.size_bytes);
  }

  std::unique_ptr<Marker> mark(Timing timing) override { return std::make_unique<HostMarker>(workers_, timing); }
  void wait_for(Marker& /*marker*/) override { last_ = workers_.submitted(); }
  void finish() override { workers_.wait(last_); }

  std::optional<Fault> collect(std::uint32_t slot, const abi::KernelImage& /*image*/) override {
    std::optional<Fault> fault = job(slot).take_fault();
    if (!std::exchange(job(slot).lacked_threads, false)) return fault;
    return Fault{.reason = "the host could not start a thread for each group; use fewer groups", .file = {}};
  }

  Progress submit(const std::shared_ptr<Job>& job) {
    const Progress progress = workers_.submit(job);
    last_.store(workers_.submitted(), std::memory_order_release);
    return progress;
  }

 private:
  LaunchJob& job(std::uint32_t slot) { return static_cast<LaunchJob&>(*jobs_[slot]); }

  const HostBackend& backend_;
  Workers& workers_;
  std::vector<std::shared_ptr<Job>> jobs_;  ///< A `LaunchJob` for each slot.
  std::atomic<std::uint64_t> last_{0};
};

}  // namespace

void LaunchJob::assign(const Request& request) {
  image = request.image;
  std::byte* block = block_.reserve(image->argument_bytes);
  std::memcpy(block, request.launch.arguments, image->argument_bytes);
  roots_.resize(request.roots.size());
  std::ranges::transform(request.roots, roots_.begin(), address);
  launch = request.launch;
  launch.arguments = block;
  launch.roots = roots_.data();
  data = {block, roots_.data()};
  plan(request, block);
}

std::unique_ptr<Queue> HostBackend::create_queue() { return std::make_unique<HostQueue>(*this, workers_); }

Progress submit(Queue& queue, const std::shared_ptr<Job>& job) { return static_cast<HostQueue&>(queue).submit(job); }

DeviceInfo host_device_info() {
  constexpr std::size_t group_items = 1024;
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  return {.memory_bytes = host_memory_bytes(),
          .limits = {.group_items = group_items,
                     .group_size = {group_items, group_items, group_items},
                     .group_memory_bytes = mebibyte,
                     .private_memory_bytes = mebibyte,
                     .buffer_bytes = host_memory_bytes()},
          .capabilities = {.f64 = true, .atomics_64 = true, .host_memory = true, .clock = true}};
}

}  // namespace dc::runtime
